"""Reports as one self-contained HTML file. Whatever is not marked as Html is escaped."""

import base64
import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from retint.core.arrays import Pixels
from retint.core.errors import UsageError
from retint.core.files import PathLike, whole_file
from retint.io.embedded import encode
from retint.io.outputs import guard_output

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1e1e1e; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; font-size: 1.1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem 1.25rem .25rem 0; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
.row { display: grid; grid-template-columns: repeat(auto-fill, minmax(var(--least), 1fr)); gap: .75rem; margin: 1rem 0 }
figure { margin: 0 } img { width: 100% } figcaption { color: #666; font-size: .85rem }
"""


class Html(str):
    """Markup that is already safe."""


def tag(name: str, *children: object) -> Html:
    return Html(f"<{name}>{''.join(map(_escaped, children))}</{name}>")


def table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("table", tag("tr", *(tag("th", cell) for cell in head)), *lines)


def gallery(pictures: dict[str, Pixels], least_width: int = 240) -> Html:
    """uint8 sRGB or grey pictures side by side, by caption."""
    figures = []
    for caption, pixels in pictures.items():
        webp = encode(pixels, "webp")
        image = f'<img alt="{_escaped(caption)}" src="data:image/webp;base64,{base64.b64encode(webp).decode()}">'
        figures.append(tag("figure", Html(image), tag("figcaption", caption)))
    return Html(f'<div class="row" style="--least: {least_width}px">{"".join(figures)}</div>')


def check_report_suffix(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{path}: this report is a web page. End its name with .html.")


class Report(ABC):
    title: str
    reads: tuple[Path, ...]
    """The files that it was made from, which `save` never replaces."""

    @abstractmethod
    def body(self) -> list[Html]: ...

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        check_report_suffix(path)
        with whole_file(guard_output(path, reads=self.reads, overwrite=overwrite)) as partial:
            partial.write_text(self._page(), "utf-8", "replace")

    def _page(self) -> str:
        head = Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">')
        parts = (
            head,
            tag("title", self.title),
            tag("style", Html(_STYLE)),
            tag("h1", self.title),
            *self.body(),
        )
        return '<!doctype html><html lang="en">' + "\n".join(parts)

    def _repr_html_(self) -> str:
        """In a frame, which keeps the page's style out of the notebook."""
        style = "width: 100%; height: 40rem; border: 0; background: white"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self._page())}"></iframe>'


def _escaped(child: object) -> str:
    return child if isinstance(child, Html) else html.escape(str(child))
