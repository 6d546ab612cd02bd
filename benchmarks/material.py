"""Inputs for timing, made from a few photos."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import retint
from retint.io.sources import open_pictures

Pixels = NDArray[np.uint8]


class Material:
    def __init__(self, photos: Path, folder: Path) -> None:
        self.folder = folder
        arrays = (np.asarray(picture)[..., :3] for picture in open_pictures(photos)[:24])
        self._photos = [each for each in arrays if each.dtype == np.uint8 and np.ptp(each, axis=2).mean() > 4]

    def pixels(self, megapixels: float, number: int = 0) -> Pixels:
        """A 3:2 crop, different for each number. Grain keeps an enlargement as hard to compress as a real photo."""
        rng, photo = np.random.default_rng(number), self._photos[number % len(self._photos)]
        top, left = (int(side * rng.uniform(0, 0.2)) for side in photo.shape[:2])
        crop = photo[top:, left:][:, :: rng.choice([1, -1])]
        height = round((megapixels * 1e6 / 1.5) ** 0.5)
        enlarged = cv2.resize(crop, (height * 3 // 2, height), interpolation=cv2.INTER_CUBIC)
        grain = np.resize(rng.integers(0, 7, 1_000_003, np.uint8), enlarged.shape[:2])
        return np.asarray(cv2.add(enlarged, cv2.merge([grain] * 3)))

    def photo(self, megapixels: float, number: int = 0, *, grey: bool = False, folder: str = "") -> Path:
        path = self.folder / folder / f"{'grey' if grey else 'colour'}-{megapixels}-{number}.jpg"
        if not path.exists():
            pixels = self.pixels(megapixels, number)
            self._write(path, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if grey else pixels)
        return path

    def photos(self, megapixels: float, numbers: range, *, grey: bool = False) -> Path:
        """A folder of them."""
        folder = f"{megapixels}-{numbers.start}-{numbers.stop}-{grey}"
        return [self.photo(megapixels, number, grey=grey, folder=folder) for number in numbers][-1].parent

    def references(self) -> Path:
        return self.photos(0.3, range(100, 115))

    def graded(self, megapixels: float) -> Path:
        """The first photo in another look."""
        path = self.folder / f"graded-{megapixels}.jpg"
        if not path.exists():
            curves = (np.linspace(0, 1, 256)[:, None, None] ** [0.8, 1, 1.25] * 235 + 10).astype(np.uint8)
            self._write(path, np.asarray(cv2.LUT(self.pixels(megapixels), curves)))
        return path

    @cache  # noqa: B019  (there is one Material, for the whole run)
    def look(self) -> Path:
        retint.ColorMap.fit(self.photo(0.3), like=self.graded(0.3)).save(path := self.folder / "look.cube")
        return path

    @cache  # noqa: B019
    def model(self) -> Path:
        retint.Colorizer.fit(self.references()).save(path := self.folder / "scene.retint")
        return path

    def _write(self, path: Path, pixels: NDArray[np.generic]) -> None:
        path.parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels, (cv2.IMWRITE_JPEG_QUALITY, 92))
