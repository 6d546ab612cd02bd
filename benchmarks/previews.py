"""How soon the studio's server answers with a preview. The browser's own drawing is left out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

import httpx
from material import Material
from measuring import Row, call, within

_LIMIT = 0.15
_KINDS = {"colorize": "grey", "restore": "faded", "keep": "colour"}


class Page:
    """Makes the requests that the studio's page makes."""

    def __init__(self, client: httpx.Client, material: Material) -> None:
        self._client, self._material = client, material

    def post(self, address: str, **request: object) -> httpx.Response:
        response = self._client.post(address, **request)
        if response.is_error:
            raise RuntimeError(f"{address}: {response.text}")
        return response

    def upload(self, slot: str, megapixels: float, kind: str, number: int = 0) -> str:
        path = self._material.photo(megapixels, kind, number)
        return self.post("uploads", params={"slot": slot, "name": path.name}, content=path.read_bytes()).json()["id"]

    def preview(self, photo: str, **edits: object) -> None:
        self.post(f"photos/{photo}/preview", json=edits)


@contextmanager
def opened(material: Material) -> Iterator[Page]:
    from retint.studio.server import Studio

    with Studio() as server, httpx.Client(base_url=server.url, trust_env=False, timeout=300) as client:
        yield Page(client, material)


def studio(material: Material) -> Iterator[Row]:
    """The time from a change to its preview, on a photo that is open."""
    with opened(material) as page:
        grey, faded, sound = (page.upload("photos", 12, kind) for kind in _KINDS.values())
        page.upload("match-references", 12, "graded", 0)
        matched = page.upload("match-photos", 12, "colour", 0)
        changes: dict[str, Callable[[float], object]] = {
            "saturation": lambda x: page.preview(grey, saturation=1 + x),
            "a point hint": lambda x: page.preview(grey, marks=[_stroke((x, 0.5))]),
            "five long strokes": lambda x: page.preview(
                grey, marks=[_stroke((x, y / 6), (0.9, y / 6)) for y in range(1, 6)]
            ),
            "restoring strength": lambda x: page.preview(faded, treatment="restore", restore_strength=x),
            "an object's new colour": lambda x: page.preview(sound, treatment="keep", marks=[_recoloring(x)]),
            "match strength": lambda x: page.post(f"match/{matched}/preview", params={"strength": x}),
        }
        for what, change in changes.items():
            seconds = median(call(partial(change, step / 20)).seconds for step in range(1, 8))
            yield within(f"studio preview of 12 MP after {what}", seconds, _LIMIT)


def first_previews(material: Material, megapixels: float) -> Iterator[tuple[str, float]]:
    """The seconds from sending a new photo to its first result, in a studio that has treated another."""
    with opened(material) as page:

        def treat(treatment: str, number: int) -> None:
            photo = page.upload("photos", megapixels, _KINDS[treatment], number)
            page.preview(photo, treatment=treatment, marks=[_recoloring(0.1)] if treatment == "keep" else [])

        for name, treatment in {"colorize alone": "colorize", "restore": "restore", "recolor": "keep"}.items():
            for number in range(2):
                material.photo(megapixels, _KINDS[treatment], number)
            treat(treatment, 1)
            yield name, call(partial(treat, treatment, 0)).seconds


def _stroke(*points: tuple[float, float]) -> dict[str, object]:
    return {"kind": "stroke", "id": str(points), "color": "#aa3322", "size": 0.016, "points": points}


def _recoloring(red: float) -> dict[str, object]:
    return {"kind": "recoloring", "id": "object", "color": f"#{round(255 * red):02x}3a68", "points": [(0.5, 0.5)]}
