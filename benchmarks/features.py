"""Each feature from Python and as a whole process."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from material import Material
from measuring import process

import retint


@dataclass(frozen=True)
class Feature:
    name: str
    python: Callable[[], object]
    words: tuple[object, ...]


def sized(material: Material, megapixels: float) -> Iterator[Feature]:
    """File to file, on JPEGs of this size."""
    photo, grey, graded = (
        material.photo(megapixels),
        material.photo(megapixels, grey=True),
        material.graded(megapixels),
    )
    out, saved = material.folder / "out.jpg", material.folder / "out.retint"
    colorizer, look = retint.load(material.model()), retint.load(material.look())
    assert isinstance(colorizer, retint.Colorizer)
    colorize = "colorize", grey, "--model", material.model(), "-o", out

    def to_file(name: str, make: Callable[[], retint.Picture], *words: object) -> Feature:
        return Feature(name, lambda: make().save(out, overwrite=True), words)

    yield Feature(
        "train, on 3 photos",
        lambda: retint.Colorizer.fit(material.photos(megapixels, range(3))).save(saved, overwrite=True),
        ("train", material.photos(megapixels, range(3)), "-o", saved),
    )
    yield to_file("colorize, with a model", lambda: colorizer.apply(grey), *colorize)
    points = [(200, 100, "#a04030")]
    yield to_file(
        "colorize, with a hint",
        lambda: colorizer.apply(grey, points=points),
        *colorize,
        "--hint=200,100,#a04030",
    )
    yield to_file("match", lambda: retint.match(photo, like=graded), "match", photo, "--like", graded, "-o", out)
    yield Feature(
        "calibrate",
        lambda: retint.ColorMap.from_print(photo, graded).save(saved, overwrite=True),
        ("calibrate", photo, graded, "-o", saved),
    )
    yield to_file("prefer", lambda: retint.prefer(photo), "prefer", photo, "-o", out)
    yield to_file("apply", lambda: look.apply(photo), "apply", material.look(), photo, "-o", out)


def unsized(material: Material) -> Iterator[Feature]:
    def batch(name: str, model: Path, source: Path, *verb: str) -> Feature:
        out = material.folder / "batch"
        return Feature(
            name,
            lambda: retint.process(retint.load(model), source, out, overwrite=True),
            (*verb, model, source, "-o", out),
        )

    clip = material.folder / "clip.mp4"
    pan = "crop=1280:720:2*n:n,format=gray,format=yuv420p"
    process("ffmpeg", "-y", "-loop", 1, "-i", material.photo(1.8), "-vf", pan, "-frames:v", 150, clip)
    yield batch("colorize 150 frames of 720p", material.model(), clip, "colorize", "--model")
    yield batch("apply to 150 frames of 720p", material.look(), clip, "apply")
    yield batch("apply to 200 photos of 0.3 MP", material.look(), material.photos(0.3, range(200)), "apply")
