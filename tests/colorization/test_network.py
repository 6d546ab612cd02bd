import numpy as np
import pytest
from sklearn.metrics import log_loss

from retint.colorization.network import Network


def test_gradients_are_the_slopes_of_the_cross_entropy():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in ((3, 5), 5, (5, 4), 4)]
    inputs, classes = rng.normal(size=(20, 3)), np.arange(20) % 4
    network = Network(*weights)
    for weight, gradient in zip(weights, network.gradients(inputs, np.eye(4)[classes]), strict=True):
        nudge = rng.normal(size=weight.shape) * 1e-6
        before = log_loss(classes, network.probabilities(inputs), normalize=False)
        weight += nudge
        after = log_loss(classes, network.probabilities(inputs), normalize=False)
        assert after - before == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_it_finds_the_odds_of_a_rule_that_no_straight_line_gives():
    rng = np.random.default_rng(1)
    inputs = rng.uniform(-3, 3, (20_000, 2)).astype(np.float32)
    odds = np.where(inputs[:, 0] * inputs[:, 1] > 0, 0.8, 0.1)
    drawn = np.eye(2, dtype=np.float32)[(rng.random(len(odds)) < odds).astype(int)]
    network = Network.fit(inputs, drawn, np.zeros(2, np.float32), rng)
    corners = np.float32([[1.5, 1.5], [-1.5, -1.5], [1.5, -1.5], [-1.5, 1.5]])
    assert network.probabilities(corners)[:, 1] == pytest.approx([0.8, 0.8, 0.1, 0.1], abs=0.08)
