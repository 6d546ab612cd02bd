"""What colorizing without hints makes of a view. Hints are learnt as corrections to that."""

import numpy as np

from retint.colorization.pipeline import decide_colors
from retint.colorization.pretrained import posterior_of
from retint.core.arrays import Array
from retint.vision.prior import PriorPrediction

STRIDE = 2
"""Hints are trained on every second row and column of a view's grey."""


def estimate_of(prior: PriorPrediction) -> dict[str, Array]:
    """a*, b*, their spread and the probability of skin."""
    estimate = decide_colors(posterior_of(prior), 100 * prior.grey, np.ones(prior.grey.shape, bool))
    return {"estimate": np.dstack([estimate.colors, estimate.spread, estimate.objects.skin]).astype(np.float16)}
