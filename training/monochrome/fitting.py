"""Fitting the network to labelled statistics."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from retint.core.arrays import Array, Floats

_NETWORKS, _HIDDEN_UNITS = 5, 24
"""The logits of several networks are averaged, because single ones differ most on the doubtful pictures."""
_WEIGHT_DECAY = 0.1
_EPOCHS, _BATCH = 25, 256
"""A short fit: a longer one could only learn more of the simulation's own habits."""
_HELD_OUT = 0.07


def fit(statistics: Floats, in_color: Array) -> dict[str, Floats]:
    """The weights that `retint.vision.monochrome.color_logit` reads."""
    held = round(_HELD_OUT * len(in_color))
    mean, spread = statistics.mean(0), statistics.std(0)
    inputs = (statistics - mean) / spread
    networks = [_fit_one(inputs[held:], in_color[held:], seed) for seed in range(_NETWORKS)]
    error = 1 - np.mean([each.score(inputs[:held], in_color[:held]) for each in networks])
    print(f"{error:.1%} of {held} held-out simulated pictures are wrong")

    # Side by side, the networks are one wider network. Its first layer also does the standardising.
    hidden_weights = np.hstack([each.coefs_[0] for each in networks]) / spread[:, None]
    weights = {
        "hidden_weights": hidden_weights,
        "hidden_bias": np.hstack([each.intercepts_[0] for each in networks]) - mean @ hidden_weights,
        "output_weights": np.vstack([each.coefs_[1] for each in networks]) / _NETWORKS,
        "output_bias": np.mean([each.intercepts_[1] for each in networks], axis=0),
    }
    return {name: np.ascontiguousarray(values, np.float32) for name, values in weights.items()}


def _fit_one(inputs: Floats, in_color: Array, seed: int) -> MLPClassifier:
    network = MLPClassifier(
        (_HIDDEN_UNITS,),
        alpha=_WEIGHT_DECAY,
        batch_size=_BATCH,
        learning_rate_init=2e-3,
        max_iter=_EPOCHS,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(inputs, in_color)
