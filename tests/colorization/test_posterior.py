import numpy as np
import pytest
from scipy.optimize import minimize

from retint.colorization.posterior import Boldness, ColorPosterior, geometric_median, pool_objects, smooth_surfaces
from retint.vision.objects import ObjectMap

PALETTE = np.array([[50, 30], [-40, 35], [0, 0]], np.float32)
RED, GREEN, _ = PALETTE


def posterior(probabilities, embedding=None):
    grey = np.full(probabilities.shape[:2], 0.5, np.float32)
    objects = ObjectMap(grey, grey[..., None] if embedding is None else embedding, None)
    return ColorPosterior(objects, probabilities.astype(np.float32), PALETTE, Boldness(0, 0))


@pytest.mark.parametrize("seed", range(5))
def test_the_median_has_nearly_the_least_expected_distance_that_scipy_finds(seed):
    shares = np.random.default_rng(seed).dirichlet([1, 1, 1])

    def cost(color):
        return shares @ np.sqrt(np.square(PALETTE - color).sum(1) + 100)

    colors, _ = geometric_median(posterior(shares[None, None]))
    assert cost(colors[0, 0]) < 1.03 * minimize(cost, np.zeros(2)).fun


def test_of_two_rival_colours_the_stronger_wins_and_no_brown():
    colors, spread = geometric_median(posterior(np.array([[[0.75, 0.25, 0], [0, 0, 1]]])))
    assert np.linalg.norm(colors[0, 0] - RED) < 8
    assert spread[0, 0] > 2.5 * spread[0, 1]


def test_a_blotch_gives_way_to_its_surface_but_another_object_does_not():
    probabilities, embedding = np.tile([0.1, 0.8, 0.1], (60, 80, 1)), np.zeros((60, 80, 2), np.float32)
    probabilities[10:15, 10:15] = probabilities[40:45, 60:65] = (0.8, 0.1, 0.1)
    embedding[40:45, 60:65] = 0.8
    pooled = pool_objects(posterior(probabilities, embedding))
    colors = smooth_surfaces(pooled, geometric_median(pooled)[0])
    assert np.linalg.norm(colors[12, 12] - GREEN) < 8
    assert np.linalg.norm(colors[42, 62] - RED) < 8
