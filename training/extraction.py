"""Running the frozen backbone over the training photos once. One file holds one view, so a stopped run resumes."""

from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from safetensors.numpy import save
from tqdm import tqdm

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats
from retint.core.cache import digest
from retint.vision.backbone import PATCH, load_backbone
from retint.vision.filters import resize
from retint.vision.planes import stretched
from retint.vision.prior import PriorPrediction, decode_features
from training.augmentation import add_mount, random_crop, simulate_old_print

FEATURE_SCALE = 16
"""Features are stored as int8 in steps of 1/16, which clips about one value in 10,000."""
_GRIDS = ((20, 20), (16, 25), (25, 16))
_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
_SMALLEST_SIDE = 150
_LEAST_VARIETY = 3.5
"""Photos whose a*b* lie nearer than this to their best toning are grey, toned or too dull to learn from."""
_AGED_SHARE, _MOUNTED_SHARE = 0.55, 0.05


class View(NamedTuple):
    """One crop of a photo. Its file's name seeds the crop, so later steps can make it again in full colour."""

    photo: Path
    number: int
    path: Path

    def generator(self) -> np.random.Generator:
        return np.random.default_rng([int(self.path.name[:12], 16), self.number])


def views_of(folder: Path, store: Path, number: int = 0) -> list[View]:
    """The view of that number for each photo under `folder`, extracted or not."""
    photos = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    names = (digest(photo.relative_to(folder).as_posix())[:12] for photo in photos)
    return [
        View(photo, number, store / folder.name / f"{name}-{number}.view")
        for photo, name in zip(photos, names, strict=True)
    ]


def fit_views(folder: Path, store: Path) -> list[View]:
    """The views that are extracted and fit: each photo's first, in an order as good as random, and then its others."""
    found = []
    for number in count():
        if not (views := [view for view in views_of(folder, store, number) if view.path.exists()]):
            break
        # The first two digits of a name decide what is held out.
        found += sorted((view for view in views if view.path.stat().st_size), key=lambda view: view.path.name[2:])
    return found


def extract(folder: Path, store: Path, views: int) -> None:
    """Add `views` views of each photo under `folder` to `store`. A photo that is unfit leaves an empty file."""
    for number in range(views):
        for view in tqdm(views_of(folder, store, number), f"{folder.name}, view {number + 1}", mininterval=10):
            if not view.path.exists():
                write_arrays(view.path, _extracted(view))


def write_arrays(path: Path, arrays: dict[str, Array] | None) -> None:
    """Whole or not at all, so that a stopped run can trust the files that it finds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (partial := path.with_suffix(".partial")).write_bytes(save(arrays) if arrays else b"")
    partial.replace(path)


def prior_of_view(arrays: dict[str, Array], stride: float) -> PriorPrediction:
    """What the shipped prior says of an extracted view."""
    features, grey = arrays["features"] / np.float32(FEATURE_SCALE), arrays["grey"] / np.float32(255)
    return decode_features(features, grey, stride=stride)


def variety(lab: Floats) -> float:
    """The mean a*b* distance from the best cubic toning curve: 0 for a grey or sepia picture."""
    pixels = lab.reshape(-1, 3)
    powers = np.vander(pixels[:, 0] / 100, 4)
    return float(np.hypot(*(pixels[:, 1:] - powers @ np.linalg.lstsq(powers, pixels[:, 1:])[0]).T).mean())


def crop_of(view: View, rng: np.random.Generator) -> Floats | None:
    """The view in encoded sRGB, if `rng` is a fresh `view.generator()`. None for a photo that is unfit."""
    try:
        with Image.open(view.photo) as image:
            image.draft("RGB", (400, 400))
            photo = np.asarray(ImageOps.exif_transpose(image).convert("RGB"), np.float32) / 255
    except (OSError, ValueError, SyntaxError):
        return None
    if min(photo.shape[:2]) < _SMALLEST_SIDE or variety(SRGB.rgb_to_lab(resize(photo, (48, 48)))) < _LEAST_VARIETY:
        return None
    grid = min(_GRIDS, key=lambda grid: abs(np.log(grid[0] / grid[1] * photo.shape[1] / photo.shape[0])))
    photo = random_crop(photo, (grid[0] * PATCH, grid[1] * PATCH), 0.6 if view.number else 0.88, rng)
    return add_mount(photo, rng) if rng.random() < _MOUNTED_SHARE else photo


def _extracted(view: View) -> dict[str, Array] | None:
    rng = view.generator()
    if (photo := crop_of(view, rng)) is None:
        return None
    aged = rng.random() < _AGED_SHARE
    return arrays_of(photo, simulate_old_print(photo, rng) if aged else None)


def arrays_of(photo: Floats, old_print: Floats | None) -> dict[str, Array]:
    """A view's arrays. Its grey is the L* of `old_print`, or else the photo's own."""
    grid, lab = (photo.shape[0] // PATCH, photo.shape[1] // PATCH), SRGB.rgb_to_lab(photo)
    grey = stretched(np.ascontiguousarray(lab[..., 0]) if old_print is None else old_print)
    half = grey.shape[0] // 2, grey.shape[1] // 2
    return {
        "features": np.rint(load_backbone().features(grey, grid) * FEATURE_SCALE).clip(-127, 127).astype(np.int8),
        "grey": np.rint(resize(grey, half) * 255).astype(np.uint8),
        "lab": np.rint(resize(lab, half)).clip(-127, 127).astype(np.int8),
    }
