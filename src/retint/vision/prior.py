"""The colour prior: what colours each pixel of a grey picture may have, and which pixels share one.

It is a small decoder on the backbone. `training/` defines and trains it, and docs/model-card.md describes it.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.cache import digest, file_digest
from retint.vision.backbone import load_backbone
from retint.vision.filters import resize, shape_of_area
from retint.vision.runtime import Network

WEIGHTS = Path(__file__).with_suffix(".onnx")
TOKENS = 560
"""The usual number of patches. The prior is trained on 400, and small things gain from more."""
GREYS_PER_TOKEN = 7
"""The decoder reads a grey picture with this many pixels along each side of a patch."""

f32 = np.float32
_decoder = Network(WEIGHTS)


@dataclass(frozen=True, eq=False)
class PriorPrediction:
    """The prior's outputs on a grid that covers the whole picture."""

    probabilities: Floats
    """(rows, columns, colours): each pixel's histogram over the palette."""
    embedding: Floats
    """(rows, columns, 32) of unit length, and close for pixels that are likely to share a colour."""
    palette: Floats
    """(colours, 2) a*b*"""
    grey: Floats
    """(rows, columns) the picture on the grid."""
    features: Floats
    """The backbone's, on its own coarser grid."""
    inputs: dict[str, Array]
    """What the decoder was given. The object decoder takes the same."""

    @cached_property
    def mean(self) -> Floats:
        """(rows, columns, 2) the expected a*b*."""
        return np.asarray(self.probabilities @ self.palette)


def predict_prior(grey: Floats, *, tokens: int = TOKENS, stride: float = 2) -> PriorPrediction:
    """Run the backbone and the prior on a grey picture in 0..1, as `retint.vision.planes.stretched` gives it.

    The picture is cut into about `tokens` patches, and the result has 7 / `stride` cells along each patch's side.
    """
    grid = shape_of_area(grey.shape, tokens)
    return decode_features(load_backbone().features(grey, grid), grey, stride=stride)


def decode_features(features: Floats, grey: Floats, *, stride: float = 2) -> PriorPrediction:
    """`predict_prior` for a picture whose backbone features are known."""
    small = resize(grey, (features.shape[0] * GREYS_PER_TOKEN, features.shape[1] * GREYS_PER_TOKEN))
    counts = [math.ceil(side / stride) for side in small.shape]
    rows, columns = (
        ((np.arange(n) + 0.5) * side / n).astype(np.int64) for n, side in zip(counts, small.shape, strict=True)
    )
    flat = features.reshape(*features.shape[:2], -1)
    inputs = {"features": flat, "grey": small, "rows": rows, "columns": columns}
    probabilities, embedding, palette = _decoder(**inputs)
    return PriorPrediction(probabilities, embedding, palette, small[rows][:, columns], features, inputs)


@cache
def prior_version() -> str:
    """Changes with the weights, and with how they are used."""
    return digest(file_digest(WEIGHTS), TOKENS)
