"""Training the prior on extracted views."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from retint.vision.components import k_means
from training.decoder import COLORS, Decoder
from training.descent import Schedule, descend
from training.losses import affinity_loss, color_loss
from training.views import Batch, batches, features_of, list_views, shuffled_views

_BATCH, _BATCHES_PER_STEP = 6, 4
"""A batch has one shape, and so few sources. Several make a step."""
_LINES = 26
"""The loss is taken where this many random rows and columns cross."""
_AFFINITY_WEIGHT = 2.5
_FEATURE_DROPOUT = 0.1
_CHECKPOINT_STEPS = 400


def fit(store: Path, checkpoint: Path, steps: int) -> Decoder:
    torch.manual_seed(0)
    decoder = Decoder(_palette(store))

    def losses(rng: np.random.Generator) -> Iterator[Tensor]:
        for batch in batches(shuffled_views(store, rng), _BATCH):
            color, affinity, _ = _losses(decoder, batch)
            yield color + _AFFINITY_WEIGHT * affinity

    schedule = Schedule(steps, _BATCHES_PER_STEP, _CHECKPOINT_STEPS)
    return descend(decoder, losses, partial(validate, store=store), schedule, checkpoint)


def validate(decoder: Decoder, store: Path) -> str:
    views = list_views(store, validation=True)
    color, affinity, error = np.mean([_losses(decoder, batch) for batch in batches(views, _BATCH)], 0)
    return f"colour loss {color:.4f}, affinity loss {affinity:.4f}, error of the mean {error:.3f} on {len(views)} views"


def _losses(decoder: Decoder, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    rows, columns = (((torch.arange(_LINES) + torch.rand(_LINES)) * n / _LINES).long() for n in batch["grey"].shape[1:])
    features = features_of(batch, _FEATURE_DROPOUT if decoder.training else 0)
    with torch.autocast("cpu", torch.bfloat16):
        logits, embedding = (each.flatten(1, 2) for each in decoder(features, batch["grey"] / 255, rows, columns))
    lab = batch["lab"][:, rows][:, :, columns].flatten(1, 2).float()
    error = (logits.detach().softmax(-1) @ decoder.palette - lab[..., 1:]).norm(dim=-1).mean()
    return color_loss(logits, lab, decoder.palette), affinity_loss(embedding, lab), error


def _palette(store: Path) -> Tensor:
    """k-means of the photos' colours, drawn by chroma so that rare vivid ones get bins too."""
    rng = np.random.default_rng(0)
    sample = islice(batches(shuffled_views(store, rng), _BATCH), 300)
    colors = np.concatenate([batch["lab"][:, ::10, ::10, 1:].reshape(-1, 2) for batch in sample]).astype(np.float32)
    weights = 4 + np.hypot(*colors.T, dtype=np.float64)
    drawn = colors[rng.choice(len(colors), 60_000, p=weights / weights.sum())]
    return torch.from_numpy(k_means(drawn, COLORS, rng, rounds=25)[0])
