"""Make src/retint/vision/probes.npy, which recognises skin, sky, foliage and hair.

    python scripts/fit_probes.py FOLDER

FOLDER holds the photographs that probe_photos.sha256 lists, with their checksums:

- Those named by a number are 60 people from Clothing Co-Parsing (Wei Yang, Ping Luo and Liang Lin), in `photos/` of
  github.com/bearpaw/clothing-co-parsing.
- The others are 23 animals and things that are none of the four, from ImageNet, in `imagen/` of
  github.com/ajschumacher/imagen.

The photographs in examples/ are used too; examples/CREDITS.md names their authors. The masks are model-labelled, by
the rules below; what no rule covers is not used. The file holds four rows of 384 weights, and no picture.

It also prints the colour of each sample's sky and foliage, from which the preferred ones were chosen.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from retint.color.space import SRGB
from retint.io.picture import Picture
from retint.io.sources import open_pictures
from retint.preferred.built_in import built_in_colors
from retint.preferred.moves import eligible, tints, typical
from retint.vision.filters import blur
from retint.vision.probes import PROBE_NAMES, PROBES, fit_probes, patch_shares

EXAMPLES = Path(__file__).parent.parent / "examples"
PHOTOS = Path(__file__).with_name("probe_photos.sha256")
NAMES = (*PROBE_NAMES, "other")


def planes(lab):
    places = np.meshgrid(*((np.arange(n) + 0.5) / n for n in lab.shape[:2]), indexing="ij")
    return *np.moveaxis(blur(lab, 2), -1, 0), *places


def find_face(lab):
    """The x and y of the face's centre, and its width. Each person stands in the middle, head near the top."""
    left = 150
    cascade = Cascade(lbp_frontal_face_cascade_filename())
    boxes = cascade.detect_multi_scale(SRGB.lab_to_rgb(lab[:220, left:400]).mean(2), 1.2, 1.5, (48, 48), (100, 100), 3)
    box = max(boxes, key=lambda each: each["width"])
    return left + box["c"] + box["width"] / 2, box["r"] + box["width"] / 2, box["width"]


def person_masks(lab, face):
    """Skin is the face, and what has its colour on the body. Hair is the top and the dark sides of the head."""
    light, a, b = np.moveaxis(smooth := blur(lab, 1), -1, 0)
    y, x = (np.indices(light.shape) - np.array(face[1::-1])[:, None, None]) / face[2]
    cheeks = np.median(smooth[(abs(x) < 0.25) & (abs(y - 0.12) < 0.12)], 0)
    unlike = np.linalg.norm((smooth - cheeks) * (0.25, 1, 1), axis=-1)
    is_face, is_head = np.hypot(x / 0.33, (y - 0.05) / 0.5) < 1, np.hypot(x / 0.52, (y + 0.1) / 0.72) < 1
    is_neck, is_body = (abs(x) < 0.25) & (abs(y - 0.7) < 0.3), (abs(x) < 1.8) & (y > 1.5)
    skin = (is_face & (unlike < 16)) | (is_neck & (unlike < 10)) | (is_body & (unlike < 7) & (a > 8))
    hair = is_head & ~is_face & (((y < -0.5) & (abs(x) < 0.3)) | ((y < 0.2) & (light < 0.5 * cheeks[0])))
    may_be_sky_or_foliage = ((a < -3) | (b < -6) | (light > 85)) & ~is_body
    other = (np.hypot(x / 0.9, (y - 0.3) / 1.3) > 1) & (unlike > 12) & ~may_be_sky_or_foliage
    return {"skin": skin, "hair": hair, "other": other}


def around(face, reach):
    x, y, width = face
    return tuple(slice(max(0, int(at - reach * width)), int(at + reach * width)) for at in (y + reach * width / 4, x))


def sample_masks(name, lab):
    light, a, b, y, x = planes(lab)
    broad = blur(lab, 7)
    return {
        "leaves": {"sky": b < -20, "foliage": (b > 0) & ((abs(x - 0.66) > 0.16) | (y < 0.3))},
        "meadow": {
            "foliage": (y > 0.25) & (light < 35) & (b > 3),
            "other": np.hypot((x - 0.29) * 1.78, y - 0.32) < 0.2,
        },
        "ridge": {
            "sky": (y < 0.12) | ((y < 0.25) & (light > 88)),
            "foliage": (b > 10) & (y > 0.25),
            "other": (b < -3) & (light < 75) & (y > 0.2),
        },
        "shore": {"sky": (y < 0.82) & (abs(lab[..., 0] - broad[..., 0]) < 3), "other": y > 0.86},
        "stream": {"foliage": broad[..., 1] < -9, "other": (broad[..., 1] > -3.5) & (y > 0.35)},
        "sunset": {
            "sky": y < 0.43,
            "other": (abs(y - 0.565) < 0.035) | ((abs(x - 0.765) < 0.11) & (y > 0.67)),
        },
        "peaks": {
            "sky": ((b < -18) & (y < 0.3)) | ((light > 75) & (x < 0.4) & (y < 0.35)),
            "foliage": (b > 15) & (a < 3),
            "other": ((abs(b + 3) < 9) & (light < 70) & (y > 0.25)) | (((a > 6) | (light > 80)) & (y > 0.55)),
        },
    }[name]


def examples_of(lab, masks, views):
    stack = np.dstack([masks.get(name, np.zeros(lab.shape[:2])) for name in NAMES])
    return [patch_shares(lab[part], stack[part], long_side) for part, long_side in views]


whole, mirrored = np.s_[:, :], np.s_[:, ::-1]
examples, samples = [], []
for line in PHOTOS.read_text().splitlines():
    checksum, name = line.split()
    path = Path(sys.argv[1], name)
    if hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
        sys.exit(f"{path}: is not the photo that {PHOTOS.name} lists.")
    lab = Picture.open(path).preview(1024).lab
    if path.stem.isdecimal():
        face = find_face(lab)
        views = [(whole, 24), (around(face, 2.5), 16), (around(face, 1.2), 24)]
        examples += examples_of(lab, person_masks(lab, face), views)
    else:
        examples += examples_of(lab, {"other": np.ones(lab.shape[:2])}, [(whole, 24)])
for picture in open_pictures([EXAMPLES / "references", EXAMPLES / "peaks.jpg"]):
    lab = picture.preview(768).lab
    masks, (height, width, _) = sample_masks(picture.path.stem, lab), lab.shape
    parts = (
        np.s_[: height * 2 // 3, : width // 2],
        np.s_[: height * 2 // 3, width // 2 :],
        np.s_[height // 2 :],
    )
    examples += examples_of(lab, masks, [(whole, 32), (whole, 14), (mirrored, 22), *((p, 18) for p in parts)])
    samples.append((picture.path.stem, lab, masks))
np.save(PROBES, fit_probes(examples, ridge=0.001).astype(np.float16))

for name in ("sky", "foliage"):
    for sample, lab, masks in samples:
        weights = masks.get(name, 0) * eligible(lab, built_in_colors()[name])
        if weights.mean() > 0.03:
            centre = typical(lab.reshape(-1, 3), weights.reshape(-1))
            chroma, hue = abs(tints(centre)), np.angle(tints(centre), deg=True) % 360
            print(f"{name} of {sample}: L* {centre[0]:.0f}, C* {chroma:.0f}, hue {hue:.0f}")
