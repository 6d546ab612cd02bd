"""Make src/retint/preferred/built_in.npy, which recognises skin, sky and foliage.

    python scripts/fit_probes.py FOLDER

FOLDER holds the portraits. The committed file was fitted on 15 of the Face Research Lab London Set (Lisa
DeBruine and Benedict Jones, CC BY 4.0), and on the photographs in examples/, whose authors are named in
examples/CREDITS.md. The masks are model-labelled, by the rules below; what no rule covers is not used.
The file holds three rows of 384 weights, and no picture.

It also prints the colour of each sample's sky and foliage, from which the preferred ones were chosen.
"""

import sys
from pathlib import Path

import numpy as np

from retint.io.sources import open_pictures
from retint.preferred.built_in import PROBES, built_in_colors
from retint.preferred.moves import eligible, tints, typical
from retint.preferred.probes import fit_probes, patch_shares
from retint.vision.filters import blur

EXAMPLES = Path(__file__).parent.parent / "examples"
NAMES = ("skin", "sky", "foliage", "other")


def planes(lab):
    places = np.meshgrid(*((np.arange(n) + 0.5) / n for n in lab.shape[:2]), indexing="ij")
    return *np.moveaxis(blur(lab, 2), -1, 0), *places


def portrait_masks(lab):
    """The sitters are centred, in white shirts on a plain light ground."""
    light, a, _, y, x = planes(lab)
    aside = abs(x - 0.5)
    cheeks = np.median(light[(abs(y - 0.55) < 0.03) & (aside < 0.1)])
    hair = (y < 0.25) | ((light < 0.4 * cheeks) & ((y < 0.35) | (aside > 0.17)))
    skin = (a > 3.5) & (light > 0.5 * cheeks) & (y > 0.36) & ((aside < 0.12) | (y > 0.8))
    return {"skin": skin, "other": (a < 2) | hair}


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
for picture in open_pictures(sys.argv[1]):
    lab = picture.preview(768).lab
    # A neck without its face is the nearest that the portraits come to an arm.
    views = [(whole, 8), (mirrored, 14), (np.s_[128:, 153:-153], 24), (np.s_[600:, 200:-200], 14)]
    examples += examples_of(lab, portrait_masks(lab), views)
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
