import numpy as np
from skimage.color import deltaE_ciede2000

from retint.color.difference import delta_e


def test_agrees_with_scikit_image_on_near_far_and_grey_colors():
    rng = np.random.default_rng(0)
    one = rng.uniform((0, -100, -100), (100, 100, 100), (3000, 3))
    other = one + rng.normal(size=one.shape) * rng.choice([0, 1, 60], (3000, 1))
    one[:100, 1:] = other[50:150, 1:] = 0
    assert np.allclose(delta_e(one, other), deltaE_ciede2000(one, other), atol=1e-6)
