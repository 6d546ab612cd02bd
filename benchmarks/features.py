"""Each feature from Python and as a whole process, file to file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from material import Material

import retint


@dataclass(frozen=True)
class Feature:
    name: str
    python: Callable[[], object]
    words: tuple[object, ...]


def sized(material: Material, megapixels: float) -> Iterator[Feature]:
    """On JPEGs of this size."""
    photo, grey, graded, faded = (material.photo(megapixels, kind) for kind in ("colour", "grey", "graded", "faded"))
    colorizer, look = retint.load(material.model), retint.load(material.look)
    x, y = (side // 2 for side in material.size(megapixels))

    def to_file(name: str, make: Callable[[], object], *words: object, file: str = "out.jpg") -> Feature:
        saved = material.folder / file
        return Feature(name, lambda: make().save(saved, overwrite=True), (*words, *material.output(file)))

    yield to_file("colorize alone", partial(retint.colorize, grey), "colorize", grey)
    hinted = partial(retint.colorize, grey, points=[(x, y, "#a04030")])
    yield to_file("colorize, with a hint", hinted, "colorize", grey, f"--hint={x},{y},#a04030")
    yield to_file("colorize, with a model", partial(colorizer.apply, grey), "colorize", grey, "--model", material.model)
    three = material.photos(megapixels, 3)
    yield to_file("train, on 3 photos", partial(retint.Colorizer.fit, three), "train", three, file="out.retint")
    yield to_file("restore", partial(retint.restore, faded, force=True), "restore", faded, "--force")
    recolored = partial(retint.recolor, photo, at=[(x, y)], to="navy")
    yield to_file("recolor", recolored, "recolor", photo, f"--at={x},{y}", "--to=navy")
    yield to_file("match", partial(retint.match, photo, like=graded), "match", photo, "--like", graded)
    calibrated = partial(retint.ColorMap.from_print, photo, graded)
    yield to_file("calibrate", calibrated, "calibrate", photo, graded, file="out.retint")
    yield to_file("prefer", partial(retint.prefer, photo), "prefer", photo)
    yield to_file("apply", partial(look.apply, photo), "apply", material.look, photo)


def batches(material: Material) -> Iterator[Feature]:
    def batch(name: str, operation: object, source: Path, *verb: object) -> Feature:
        python = partial(retint.process, operation, source, material.folder / "batch", overwrite=True)
        return Feature(name, python, (*verb, source, *material.output("batch")))

    clip, look = material.film(720, 150), retint.load(material.look)
    yield batch("colorize 150 frames of 720p", retint.Colorizer.pretrained(), clip, "colorize")
    yield batch("apply to 150 frames of 720p", look, clip, "apply", material.look)
    yield batch("apply to 200 photos of 0.3 MP", look, material.photos(0.3, 200), "apply", material.look)
