"""python -m training.patch_basis WORK: make the basis in which saved colorizers describe patches.

The basis is part of `.retint` format 2, so the shipped one must never be replaced. This records how it was made.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from retint.colorization.patches import DIMENSIONS
from training.extraction import FEATURE_SCALE
from training.views import list_views

_VIEWS, _PATCHES_PER_VIEW = 2000, 20

rng = np.random.default_rng(0)
views = rng.choice(list_views(Path(sys.argv[1], "features"), validation=False), _VIEWS, replace=False)
rows = np.concatenate([rng.choice(load_file(view)["features"].reshape(400, -1), _PATCHES_PER_VIEW) for view in views])
rows = rows.astype(np.float32) / FEATURE_SCALE
mean = rows.mean(0)
axes = np.linalg.eigh((rows - mean).T @ (rows - mean))[1][:, ::-1][:, :DIMENSIONS]
np.save("src/retint/colorization/patch_basis.npy", np.column_stack([mean, axes]).astype(np.float16))
