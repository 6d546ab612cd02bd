"""python -m training.hints WORK: train the network that spreads hints, on hints drawn from the true colours."""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from torch import Tensor, nn

from retint.colorization.hint_propagation import PAIR_FEATURES, WEIGHTS, network_inputs
from retint.colorization.pipeline import decide_colors
from retint.colorization.pretrained import posterior_of
from retint.vision.filters import resize
from retint.vision.prior import decode_features
from training.export import write_onnx
from training.extraction import FEATURE_SCALE
from training.views import list_views

_VIEWS, _HINTS, _PIXELS = 1100, 10, 300
_STEPS, _BATCH, _PIXELS_PER_STEP, _RATE = 4000, 32, 50, 1e-2
_HINT_COUNTS = (1, 3, 6, 10, 10, 10)
_MOST_ODDS_OUTSIDE = 0.5
"""Outside its object one hint does little. Only several that agree show the colour of the light."""
_FIRM_ERRORS = 0.7, 1.5
"""The last of the pair features, the hint's distance from the estimate, over which `_FIRMNESS` sets in."""
_FIRMNESS = 2.0
"""Added after training to the logit of a surprising hint inside its object, which then comes out in one even colour."""


class HintNetwork(nn.Module):
    """Each pixel takes a softmax over the hints and its own estimate. Leading dimensions are a batch."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(PAIR_FEATURES, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 3)
        )

    def forward(self, pairs: Tensor, colors: Tensor, wanted: Tensor, at_hints: Tensor, surprise: Tensor) -> Tensor:
        logits, detail, shade = self.layers(pairs).unbind(-1)
        masks, allowed, surprise = pairs[..., 0], pairs[..., 1], surprise[..., None, :]
        firm = ((pairs[..., -1] - _FIRM_ERRORS[0]) / (_FIRM_ERRORS[1] - _FIRM_ERRORS[0])).clamp(0, 1)
        logits = logits.clamp(max=8) + (0 if self.training else _FIRMNESS * firm * masks)
        odds = logits.exp() * allowed * (1 - surprise * (1 - masks))
        odds = odds / (1 + odds * (1 - masks) / _MOST_ODDS_OUTSIDE)
        weights = odds / (1 + odds.sum(-1, keepdim=True))
        # A hint offers its own colour, shaded, plus a share of how the estimate differs from that at the hint.
        detail = weights * detail.sigmoid() * (1 - surprise * masks)
        gains = torch.minimum(1 + 0.3 * shade, 2 - 0.9 * surprise)  # a chosen colour is not to be outdone
        offers = (weights * gains) @ wanted - detail @ at_hints
        return offers + colors * (1 - (weights - detail).sum(-1, keepdim=True))


def _example(path: Path, rng: np.random.Generator) -> dict[str, np.ndarray]:
    view = load_file(path)
    prior = decode_features(view["features"] / np.float32(FEATURE_SCALE), view["grey"] / np.float32(255))
    lab = resize(view["lab"].astype(np.float32), prior.grey.shape)
    estimate = decide_colors(posterior_of(prior), lab[..., 0].copy(), np.ones(prior.grey.shape, bool))
    truth = lab.reshape(-1, 3)[:, 1:]
    hinted, pixels = rng.choice(len(truth), _HINTS, replace=False), rng.choice(len(truth), _PIXELS)
    inputs, _ = network_inputs(estimate, estimate.colors, list(hinted[:, None]), truth[hinted])
    return inputs | {"pairs": inputs["pairs"][pixels], "colors": inputs["colors"][pixels], "truth": truth[pixels]}


def train(store: Path) -> None:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    # The prior is surer of the photos that it was trained on, so the held-out ones are used.
    examples = [_example(path, rng) for path in rng.permutation(list_views(store, validation=True))[:_VIEWS]]
    data = {name: torch.from_numpy(np.stack([each[name] for each in examples])) for name in examples[0]}
    network = HintNetwork()
    optimizer = torch.optim.Adam(network.parameters())
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        views, pixels = torch.randint(len(examples), (_BATCH, 1)), torch.randint(_PIXELS, (_PIXELS_PER_STEP,))
        count = rng.choice(_HINT_COUNTS)
        hints = (data[name][views[:, 0], :count] for name in ("wanted", "at_hints", "surprise"))
        result = network(data["pairs"][views, pixels, :count], data["colors"][views, pixels], *hints)
        optimizer.zero_grad()
        ((result - data["truth"][views, pixels]).square().sum(-1) + 1).sqrt().mean().backward()
        optimizer.step()
    example = {name: values[0] for name, values in data.items() if name != "truth"}
    write_onnx(network, example, [(0, 1), (0,), (0,), (0,), (0,)], ["hinted"], WEIGHTS)


if __name__ == "__main__":
    train(Path(sys.argv[1], "features"))
