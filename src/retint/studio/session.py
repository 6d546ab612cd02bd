"""All that one run of the studio holds, and the steps that its tabs share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import Depends, Request

import retint
from retint import Colorizer, ColorMap, Notice, Picture, Progress, listening
from retint.core.arrays import Pixels
from retint.studio.downloads import Downloads
from retint.studio.files import Files
from retint.studio.messages import page_text
from retint.studio.pictures import small_copy, still_of
from retint.studio.result_cache import ResultCache
from retint.studio.workspace import Upload, Workspace

Model = TypeVar("Model", Colorizer, ColorMap)
Answer: TypeAlias = dict[str, Any]

EVERY_PHOTO = 5000
"""How many small results, such as thumbnails, the cache keeps."""


class Session:
    def __init__(self, folder: Path, seed: int) -> None:
        self.files, self.cache, self.seed = Files(folder), ResultCache(), seed
        self.workspace, self.downloads = Workspace(self.files), Downloads(self.files)
        self.progress: dict[str, Progress] = {}
        """By the part of the page that waits for it."""

    @contextmanager
    def reporting(self, part: str) -> Iterator[list[str]]:
        """Let a part of the page see the progress of the block. Yields the list that its notices go into."""
        notices: list[str] = []

        def listen(event: Progress | Notice) -> None:
            if isinstance(event, Progress):
                self.progress[part] = event
            elif event.kind == "wait":
                self.progress[part] = Progress(page_text(event.text, self.files), 0, 0)
            elif (text := page_text(event.text, self.files)) not in notices:
                notices.append(text)

        try:
            with listening(listen):
                yield notices
        finally:
            self.progress.pop(part, None)

    def still(self, upload: Upload) -> Picture:
        return self.cache.get("still", upload.id, lambda: still_of(upload.path), keep=3)

    def small(self, upload: Upload, side: int) -> Pixels:
        """An upload as uint8 sRGB. Sizes are kept apart, so that thumbnails never displace a preview."""
        return self.cache.get(f"copy {side}", upload.id, lambda: small_copy(self.still(upload), side), keep=3)

    def model(self, upload: Upload, kind: type[Model]) -> Model:
        model = self.cache.get("model", upload.id, lambda: retint.load(upload.path), keep=3)
        assert isinstance(model, kind)  # a slot takes only its own kind
        return model


async def _session_of(request: Request) -> Session:
    session: Session = request.app.state.session
    return session


CurrentSession: TypeAlias = Annotated[Session, Depends(_session_of)]
