"""Make src/retint/vision/heads.npy: what the backbone sees in a human head.

    python scripts/fit_heads.py FOLDER

The committed file was fitted on 15 portraits of the Face Research Lab London Set (Lisa DeBruine and
Benedict Jones, CC BY 4.0). They have a plain light ground and white shirts, so a colour rule finds the head:
the masks are model-labelled. The file holds eight average features, and no picture.
"""

import sys

import numpy as np

from retint.color.space import SRGB
from retint.io.sources import open_pictures
from retint.vision.backbone import load_backbone
from retint.vision.components import k_means
from retint.vision.filters import resize, scaled_shape
from retint.vision.heads import PROTOTYPES

features = []
for picture in open_pictures(sys.argv[1]):
    lab = picture.preview(448).lab
    is_head = (lab[..., 0] < 55) | (lab[..., 1] > 6)
    for long_side in (12, 20, 32):  # heads of several sizes
        tokens = load_backbone().tokens(SRGB.lab_to_rgb(lab), long_side=long_side)[:, :, 0]
        features.append(tokens[resize(is_head.astype(np.float32), scaled_shape(lab.shape, long_side)) > 0.9])
heads = np.concatenate(features)
means, _ = k_means(heads / np.linalg.norm(heads, axis=1, keepdims=True), 8, np.random.default_rng(0), rounds=20)
np.save(PROTOTYPES, (means / np.linalg.norm(means, axis=1, keepdims=True)).astype(np.float16))
