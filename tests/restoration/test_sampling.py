from types import SimpleNamespace

import numpy as np
import pytest

from retint.restoration.sampling import QUANTILES, channel_quantiles, sample_pixels


@pytest.mark.parametrize("seed", range(4))
def test_weighted_quantiles_are_numpys(seed):
    rng = np.random.default_rng(seed)
    colors, weights = rng.random((3, 700), np.float32), rng.random(700, np.float32) ** 4
    expected = [np.quantile(each, QUANTILES, weights=weights, method="inverted_cdf") for each in colors]
    assert np.array_equal(channel_quantiles(colors, weights), expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_samples_show_the_whole_photos_quantiles_up_to_its_glints(seed):
    rng = np.random.default_rng(seed)
    rgb = rng.normal(0.5, 0.1, (300, 400, 3)).clip(0, 1).astype(np.float32)
    inside = np.ones(rgb.shape[:2], bool)
    inside[:, :40], rgb[:, :40] = False, 1
    prior = SimpleNamespace(grey=np.zeros((3, 4)), probabilities=np.zeros((3, 4, 5)))
    samples = sample_pixels(rgb, prior, inside, 2000)
    found = channel_quantiles(samples.colors.T, samples.weights)
    assert np.abs(found - np.quantile(rgb[inside], QUANTILES, axis=0).T).max() < 0.025
