"""What a run times: the programs, and inputs that are made from a few photos."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from measuring import process
from numpy.typing import NDArray

import retint
from retint.io.sources import open_pictures

Pixels = NDArray[np.uint8]

_CURVES = {
    "graded": ([0.8, 1, 1.25], [10, 10, 10], [245, 245, 245]),
    "faded": ([0.7, 0.95, 0.95], [75, 40, 35], [240, 222, 190]),
}
"""The gamma, the black and the white of red, green and blue."""
_TRIAL_MEGAPIXELS, _TRIAL_COUNT = 0.1, 2


@dataclass(frozen=True)
class Material:
    source: Path
    folder: Path
    retint: Path
    peer: Path | None
    rounds: int
    library_size: int
    is_trial: bool
    """In a trial every input is tiny."""

    def pixels(self, megapixels: float, number: int = 0) -> Pixels:
        """A 3:2 crop, different for each number. Grain keeps an enlargement as hard to compress as a real photo."""
        rng, photo = np.random.default_rng(number), self._photos[number % len(self._photos)]
        top, left = (int(side * rng.uniform(0, 0.2)) for side in photo.shape[:2])
        crop = photo[top:, left:][:, :: rng.choice([1, -1])]
        enlarged = cv2.resize(crop, self.size(megapixels), interpolation=cv2.INTER_CUBIC)
        grain = np.resize(rng.integers(0, 7, 1_000_003, np.uint8), enlarged.shape[:2])
        return np.asarray(cv2.add(enlarged, cv2.merge([grain] * 3)))

    def size(self, megapixels: float) -> tuple[int, int]:
        """The width and the height."""
        height = round(((_TRIAL_MEGAPIXELS if self.is_trial else megapixels) * 1e6 / 1.5) ** 0.5)
        return height * 3 // 2, height

    def count(self, wanted: int) -> int:
        return min(wanted, _TRIAL_COUNT) if self.is_trial else wanted

    def photo(self, megapixels: float, kind: str = "colour", number: int = 0, folder: str = "") -> Path:
        """A JPEG. Its kind is colour, grey, graded or faded."""
        path = self.folder / folder / f"{kind}-{megapixels:g}-{number}.jpg"
        if not path.exists():
            pixels = self.pixels(megapixels, number)
            if kind in _CURVES:
                gamma, black, white = np.array(_CURVES[kind])
                curves = np.linspace(0, 1, 256)[:, None, None] ** gamma * (white - black) + black
                pixels = np.asarray(cv2.LUT(pixels, curves.astype(np.uint8)))
            path.parent.mkdir(exist_ok=True)
            stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if kind == "grey" else cv2.COLOR_RGB2BGR)
            cv2.imwrite(str(path), stored, (cv2.IMWRITE_JPEG_QUALITY, 92))
        return path

    def photos(self, megapixels: float, count: int, kind: str = "colour", first: int = 0) -> Path:
        """A folder of them."""
        folder = f"{kind}-{megapixels:g}-{first}-{count}"
        for number in range(first, first + self.count(count)):
            self.photo(megapixels, kind, number, folder)
        return self.folder / folder

    def references(self) -> Path:
        return self.photos(0.3, 15, first=100)

    def film(self, height: int, frames: int) -> Path:
        """A grey 16:9 H.264 clip at 25 frames a second, which pans across a photo by three pixels a frame."""
        path = self.folder / f"film-{height}-{frames}.mp4"
        if not path.exists():
            height, frames = (180, 10) if self.is_trial else (height, frames)
            width = height * 16 // 9
            still = f"scale={width + 3 * frames}:{height + frames},loop=-1:1"
            pan = "-vf", f"{still},crop={width}:{height}:3*n:n,format=yuv420p", "-frames:v", frames
            process("ffmpeg", "-i", self.photo(4, "grey"), *pan, "-preset", "veryfast", "-crf", 18, path)
        return path

    def output(self, name: str = "out.jpg") -> tuple[object, ...]:
        """The words that name a result."""
        return "-o", self.folder / name, "--overwrite"

    @cached_property
    def look(self) -> Path:
        retint.ColorMap.fit(self.photo(0.3), like=self.photo(0.3, "graded")).save(path := self.folder / "look.cube")
        return path

    @cached_property
    def model(self) -> Path:
        retint.Colorizer.fit(self.references()).save(path := self.folder / "scene.retint")
        return path

    @cached_property
    def _photos(self) -> list[Pixels]:
        arrays = (np.asarray(picture)[..., :3] for picture in open_pictures(self.source)[:24])
        return [each for each in arrays if each.dtype == np.uint8 and np.ptp(each, axis=2).mean() > 4]
