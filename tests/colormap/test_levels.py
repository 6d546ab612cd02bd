import numpy as np
import pytest

from retint.colormap.levels import Levels


def tones(levels, lightness):
    return levels(np.array([[each, 7, -3] for each in lightness], np.float32))


def test_a_flat_print_is_stretched_and_keeps_its_chroma():
    result = tones(Levels.fit(np.linspace(25, 80, 1000)), [25.2, 79.8])
    assert result == pytest.approx(np.array([[4, 7, -3], [95, 7, -3]]), abs=0.2)


@pytest.mark.parametrize("seed", range(20))
def test_the_curve_rises_and_at_most_doubles_the_range(seed):
    low, high = np.sort(np.random.default_rng(seed).uniform(-20, 120, 2)).clip(0, 100)
    levels = Levels.fit(np.linspace(low, high, 1000))
    assert np.diff(tones(levels, np.linspace(0, 100, 200))[:, 0]).min() >= 0
    assert 0.99 * (high - low) <= np.ptp(tones(levels, [low, high])[:, 0]) <= 2.01 * (high - low) + 0.5
