"""How soon the studio's server answers a change with a new preview. The browser's own drawing is left out."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx
from material import Material
from measuring import call
from peers import Row

from retint.studio.server import Studio

_LIMIT = 0.15


def studio(material: Material) -> Iterator[Row]:
    with Studio() as server, httpx.Client(base_url=server.url, trust_env=False, timeout=300) as client:

        def upload(slot: str, path: Path) -> str:
            return str(client.post(f"uploads?slot={slot}&name=a.jpg", content=path.read_bytes()).json()["id"])

        def post(address: str, edits: dict[str, object] | None = None) -> None:
            client.post(address, json=edits).raise_for_status()

        def strokes(lines: list[list[list[float]]]) -> dict[str, object]:
            pen = {"kind": "stroke", "color": "#aa3322", "size": 0.016}
            return {"marks": [pen | {"id": str(number), "points": line} for number, line in enumerate(lines)]}

        colorizing = f"photos/{upload('photos', material.photo(12, grey=True))}"
        matching = f"match/{upload('match-photos', material.photo(12))}"
        upload("match-references", material.graded(12))
        post(f"{colorizing}/prepare")
        post(f"{matching}/prepare")
        changes: dict[str, Callable[[float], None]] = {
            "saturation": lambda x: post(f"{colorizing}/preview", {"saturation": 1 + x}),
            "a point hint": lambda x: post(f"{colorizing}/preview", strokes([[[x, 0.5]]])),
            "five long strokes": lambda x: post(
                f"{colorizing}/preview", strokes([[[x, y / 6], [0.9, y / 6]] for y in range(1, 6)])
            ),
            "match strength": lambda x: post(f"{matching}/preview?strength={x}"),
        }
        for what, change in changes.items():
            median = sorted(call(partial(change, n / 20)) for n in range(1, 8))[3].seconds
            yield Row(
                f"studio preview of 12 MP after {what}", f"{median:.3f} s", "", "", f"< {_LIMIT} s", median < _LIMIT
            )
