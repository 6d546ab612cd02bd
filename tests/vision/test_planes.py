import numpy as np

import retint
from retint.vision.planes import is_grainy, without_grain


def test_grain_is_told_from_detail_and_smoothed(examples):
    lightness = retint.Picture.open(examples / "peaks-grey.jpg").preview(576).lab[..., 0].copy()
    grainy = lightness + 3 * np.random.default_rng(0).standard_normal(lightness.shape, np.float32)
    assert is_grainy(grainy)
    assert not is_grainy(lightness)
    assert not is_grainy(np.full((40, 50), 50, np.float32))
    sky = np.s_[:20, 300:]
    assert (without_grain(grainy / 100) - lightness / 100)[sky].std() < 0.015
