"""Mending the tokens that the backbone uses as scratch space.

In its later blocks it takes over a few patches of plain surfaces for notes on the whole picture (Darcet et al., 2024).
Such a token no longer says what lies at its place, so a patch of roof may pass for sky. Its length gives it away.
"""

import numpy as np

from retint.core.arrays import Floats
from retint.vision.components import squared_distances

f32 = np.float32
_SOUND, _STRAY = 1.2, 1.35
"""Lengths, relative to the usual one, up to which a token is kept and from which it is replaced."""


def without_artifact_tokens(tokens: Floats, lengths: Floats) -> Floats:
    """Tokens (rows, columns, blocks, features), with each stray drawn towards its sound neighbours.

    `lengths` (rows, columns, blocks) are the tokens' before they were normalised.
    """
    relative = (lengths / np.median(lengths, (0, 1))).max(2).ravel()
    straying = ((relative - f32(_SOUND)) / f32(_STRAY - _SOUND)).clip(0, 1)
    strays, places = np.flatnonzero(straying), np.indices(tokens.shape[:2], f32).reshape(2, -1).T
    weights = np.exp(-np.minimum(squared_distances(places[strays], places), 30)) * (f32(1.001) - straying)
    mended = tokens.reshape(len(places), -1).copy()
    mended[strays] += straying[strays, None] * (weights / weights.sum(1, keepdims=True) @ mended - mended[strays])
    return mended.reshape(tokens.shape)
