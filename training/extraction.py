"""Running the frozen backbone over the training photos once. One file holds one view, so a stopped run resumes."""

from pathlib import Path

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
from training.augmentation import add_mount, random_crop, simulate_old_print

FEATURE_SCALE = 16
"""Features are stored as int8 in steps of 1/16, which clips about one value in 10,000."""
_GRIDS = ((20, 20), (16, 25), (25, 16))
_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
_SMALLEST_SIDE = 150
_LEAST_VARIETY = 3.5
"""Photos whose a*b* lie nearer than this to their best toning are grey, toned or too dull to learn from."""
_AGED_SHARE, _MOUNTED_SHARE = 0.55, 0.05


def extract(folder: Path, store: Path, views: int) -> None:
    """Add `views` views of each photo under `folder` to `store`. A photo that is unfit leaves an empty file."""
    (target := store / folder.name).mkdir(parents=True, exist_ok=True)
    photos = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    for view in range(views):
        for photo in tqdm(photos, f"{folder.name}, view {view + 1}", mininterval=10):
            name = digest(photo.relative_to(folder).as_posix())[:12]
            if not (path := target / f"{name}-{view}.view").exists():
                arrays = _view_of(photo, view, np.random.default_rng([int(name, 16), view]))
                (partial := path.with_suffix(".partial")).write_bytes(save(arrays) if arrays else b"")
                partial.replace(path)


def variety(lab: Floats) -> float:
    """The mean a*b* distance from the best cubic toning curve: 0 for a grey or sepia picture."""
    pixels = lab.reshape(-1, 3)
    powers = np.vander(pixels[:, 0] / 100, 4)
    return float(np.hypot(*(pixels[:, 1:] - powers @ np.linalg.lstsq(powers, pixels[:, 1:])[0]).T).mean())


def _view_of(path: Path, view: int, rng: np.random.Generator) -> dict[str, Array] | None:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (400, 400))
            photo = np.asarray(ImageOps.exif_transpose(image).convert("RGB"), np.float32) / 255
    except (OSError, ValueError, SyntaxError):
        return None
    if min(photo.shape[:2]) < _SMALLEST_SIDE or variety(SRGB.rgb_to_lab(resize(photo, (48, 48)))) < _LEAST_VARIETY:
        return None
    grid = min(_GRIDS, key=lambda grid: abs(np.log(grid[0] / grid[1] * photo.shape[1] / photo.shape[0])))
    photo = random_crop(photo, (grid[0] * PATCH, grid[1] * PATCH), 0.6 if view else 0.88, rng)
    if rng.random() < _MOUNTED_SHARE:
        photo = add_mount(photo, rng)
    lab = SRGB.rgb_to_lab(photo)
    aged = rng.random() < _AGED_SHARE
    grey = stretched(simulate_old_print(photo, rng) if aged else np.ascontiguousarray(lab[..., 0]))
    half = grey.shape[0] // 2, grey.shape[1] // 2
    return {
        "features": np.rint(load_backbone().features(grey, grid) * FEATURE_SCALE).clip(-127, 127).astype(np.int8),
        "grey": np.rint(resize(grey, half) * 255).astype(np.uint8),
        "lab": np.rint(resize(lab, half)).clip(-127, 127).astype(np.int8),
        "aged": np.array([aged]),
    }
