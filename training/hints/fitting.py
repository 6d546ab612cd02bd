"""Training the object decoder and the hint network together."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from retint.vision.prior import GREYS_PER_TOKEN
from training.descent import Schedule, averaged_weights, descend
from training.hints.estimates import STRIDE
from training.hints.losses import hint_error, object_targets, selection_loss
from training.hints.networks import HintNetwork, ObjectDecoder
from training.views import Batch, batches, beside, features_of, list_views, shuffled_views

_BATCH, _BATCHES_PER_STEP = 6, 6
_LINES = 30
"""The loss is taken where this many random rows and columns cross."""
_HINT_COUNTS = (1, 3, 6, 10, 10, 10, 16)
_SELECTION_WEIGHT = 5.0
_FEATURE_DROPOUT = 0.15
_RATE, _ADAM_RATE, _CHECKPOINT_STEPS = 1.5e-3, 2e-3, 500


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.decoder, self.hints = ObjectDecoder(), HintNetwork()


def fit(work: Path, steps: int) -> Networks:
    """The decoder starts from the prior's weights. Every third batch is of views that have masks."""
    torch.manual_seed(0)
    networks = Networks()
    networks.decoder.load_state_dict(averaged_weights(work / "prior.checkpoint"), strict=False)
    estimates, steered, masks = (work / "hints" / store for store in ("estimates", "steered", "masks"))

    def losses(rng: np.random.Generator) -> Iterator[Tensor]:
        plain = _batches(shuffled_views(estimates, rng), work, estimates)
        with_references = _batches(shuffled_views(steered, rng), work, steered)
        masked = _batches(shuffled_views(masks, rng), work, estimates, masks)
        worn = batches(shuffled_views(work / "hints" / "worn", rng), _BATCH)
        for source in cycle((plain, with_references, masked, plain, plain, worn)):
            error, selection, _ = _losses(networks, next(source), rng.choice(_HINT_COUNTS))
            yield error + _SELECTION_WEIGHT * selection

    schedule = Schedule(steps, _BATCHES_PER_STEP, _CHECKPOINT_STEPS, _RATE, _ADAM_RATE, 0.1, largest_gradient=20)
    return descend(networks, losses, partial(validate, work=work), schedule, work / "hints" / "checkpoint")


def validate(networks: Networks, work: Path) -> str:
    def mean_losses(*stores: Path) -> list[float]:
        held_out = _batches(list_views(stores[-1], validation=True), work, *stores)
        return np.mean([_losses(networks, batch, 10) for batch in held_out], 0).tolist()

    estimates, masks = work / "hints" / "estimates", work / "hints" / "masks"
    return f"error after ten hints {mean_losses(estimates)[0]:.3f}, IoU {mean_losses(estimates, masks)[2]:.3f}"


def _batches(views: Iterable[Path], work: Path, *stores: Path) -> Iterator[Batch]:
    return batches((beside(view, work / "features") for view in views), _BATCH, *stores)


def _losses(networks: Networks, batch: Batch, hints: int) -> tuple[Tensor, Tensor, Tensor]:
    """The error after so many hints. For views with masks, also the selection's loss and IoU."""
    height, width = batch["grey"].shape[1:]
    cells = [((torch.arange(_LINES) + torch.rand(_LINES)) * n / _LINES).long() for n in batch["estimate"].shape[1:3]]
    rows, columns = (
        ((each + 0.5) * n / math.ceil(n / STRIDE)).long() for each, n in zip(cells, (height, width), strict=True)
    )
    features = features_of(batch, _FEATURE_DROPOUT if networks.training else 0)
    with torch.autocast("cpu", torch.bfloat16):
        embedding, context = (
            each.flatten(1, 2) for each in networks.decoder(features, batch["grey"] / 255, rows, columns)
        )
    lab = batch["lab"][:, rows][:, :, columns].flatten(1, 2).float()
    estimate = batch["estimate"][:, cells[0]][:, :, cells[1]].flatten(1, 2).float()
    places = torch.cartesian_prod(rows, columns)
    error = hint_error(networks.hints, embedding, context, estimate, places / max(height, width), lab, hints)
    if "masks" not in batch:
        return error, torch.zeros(()), torch.zeros(())
    pixels = places[:, 0] * width + places[:, 1]
    masks = (batch["masks"][..., pixels // 8] >> (7 - pixels % 8).byte() & 1).float()
    tokens = places[:, 0] // GREYS_PER_TOKEN * (width // GREYS_PER_TOKEN) + places[:, 1] // GREYS_PER_TOKEN
    targets = object_targets(masks, batch["scores"], lab, batch["features"][..., -1, :].flatten(1, 2).float(), tokens)
    return error, *selection_loss(embedding, *targets)
