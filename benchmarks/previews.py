"""How soon the studio's server answers a change with a new preview. The browser's own drawing is left out."""

from collections.abc import Iterator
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

        def upload(path: Path) -> str:
            return str(client.post("uploads/picture?name=a.jpg", content=path.read_bytes()).json()["id"])

        def post(address: str, request: dict[str, object]) -> None:
            client.post(address, json=request).raise_for_status()

        references = [each["id"] for each in client.post("sample/colorize").json()["references"]]
        colorizing = {"photo": upload(material.photo(12, grey=True)), "references": references}
        matching = {"photo": upload(material.photo(12)), "reference": upload(material.graded(12))}
        post("colorize/prepare", colorizing)
        post("match/prepare", matching)
        pen = {"color": "#aa3322", "size": 0.016}
        changes = {
            "saturation": ("colorize", lambda x: colorizing | {"saturation": 1 + x}),
            "a point hint": ("colorize", lambda x: colorizing | {"strokes": [pen | {"points": [[x, 0.5]]}]}),
            "five long strokes": (
                "colorize",
                lambda x: colorizing | {"strokes": [pen | {"points": [[x, y / 6], [0.9, y / 6]]} for y in range(1, 6)]},
            ),
            "match strength": ("match", lambda x: matching | {"strength": x}),
        }
        for what, (flow, request) in changes.items():
            median = sorted(call(partial(post, f"{flow}/preview", request(n / 20))) for n in range(1, 8))[3].seconds
            yield Row(
                f"studio preview of 12 MP after {what}", f"{median:.3f} s", "", "", f"< {_LIMIT} s", median < _LIMIT
            )
