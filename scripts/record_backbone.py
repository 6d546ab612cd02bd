"""Record what Hugging Face transformers computes, for tests/vision/test_backbone.py. Needs torch and transformers."""

from pathlib import Path

import numpy as np
import torch
from transformers import Dinov2Model

model = Dinov2Model.from_pretrained("facebook/dinov2-small", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056")
y, x = np.mgrid[:56, :84]
picture = (0.5 + 0.4 * np.sin(np.dstack([x / 5, y / 7, x * y / 300]))).astype(np.float32)
normalized = (picture - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
with torch.no_grad():
    pixels = torch.tensor(normalized, dtype=torch.float32).permute(2, 0, 1)[None]
    states = model(pixels, output_hidden_states=True).hidden_states
    tokens = torch.stack([model.layernorm(states[block])[0, 1:] for block in (9, 12)], 1)
target = Path(__file__).parent.parent / "tests/vision/transformers_tokens.npz"
np.savez_compressed(target, picture=picture, tokens=tokens.reshape(4, 6, 2, 384).numpy().astype(np.float16))
