"""Between Retint's CIELAB, which is D65, and that of ICC's profile connection space (PCS), which is D50."""

from functools import cache

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.space import SRGB, RgbSpace
from retint.core.arrays import Floats
from retint.io.icc import built_in, transform


def to_pcs(lab: Floats) -> Floats:
    return linear_to_lab(lab_to_linear(lab), _srgb_in_d50())


def from_pcs(lab: Floats) -> Floats:
    return linear_to_lab(lab_to_linear(lab, _srgb_in_d50()))


@cache
def _srgb_in_d50() -> RgbSpace:
    primaries = transform(np.eye(3, dtype=np.float32)[None], built_in("srgb"), built_in("xyz"))[0].T
    return RgbSpace(np.asarray(primaries / primaries.sum(1, keepdims=True), np.float32), SRGB.curves)
