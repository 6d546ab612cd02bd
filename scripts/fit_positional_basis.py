"""Make src/retint/colorization/positional_basis.npy: the directions of the features that encode position.

They are all that varies over a picture that shows nothing. No photo is used.
"""

import numpy as np

from retint.colorization.tokens import POSITIONAL_BASIS, with_places

rng, rows = np.random.default_rng(0), []
for level, grain in (0.5, 0), (0.5, 0.1), (0.8, 0.03):
    tokens = with_places(rng.normal(level, grain, (336, 448)).astype(np.float32).clip(0, 1), 700)
    rows.append((tokens - tokens.mean((0, 1))).reshape(-1, tokens.shape[2]))
np.save(POSITIONAL_BASIS, np.linalg.svd(np.vstack(rows), full_matrices=False)[2][:8].astype(np.float16))
