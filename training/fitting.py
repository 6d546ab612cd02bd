"""Training the prior on extracted views. A stopped run resumes from its checkpoint."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from retint.vision.components import k_means
from training.decoder import COLORS, Decoder
from training.extraction import FEATURE_SCALE
from training.losses import affinity_loss, color_loss
from training.views import Batch, batches, list_views

_BATCH, _BATCHES_PER_STEP = 6, 4
"""A batch has one shape, and so few sources. Several make a step."""
_LINES = 26
"""The loss is taken where this many random rows and columns cross."""
_RATE, _WARM_UP, _WEIGHT_DECAY = 2.5e-3, 60, 0.06
_COOL_DOWN = 0.6
"""The last share of the steps, over which the rate falls to zero."""
_AFFINITY_WEIGHT = 2.5
_FEATURE_DROPOUT = 0.1
_AVERAGE_DECAY = 0.995
_CHECKPOINT_STEPS = 400


def fit(store: Path, checkpoint: Path, steps: int) -> Decoder:
    """The running average of the weights after `steps` steps in all."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    saved = torch.load(checkpoint) if checkpoint.exists() else None
    decoder = Decoder(saved["decoder"]["palette"] if saved else _palette(store))
    average = AveragedModel(decoder, multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))
    optimizers = _optimizers(decoder)
    parts = {"decoder": decoder, "average": average, "muon": optimizers[0], "adam": optimizers[1]}
    for name, part in parts.items() if saved else ():
        part.load_state_dict(saved[name])

    first = saved["step"] + 1 if saved else 1
    source, started = batches(_shuffled_views(store, np.random.default_rng(first)), _BATCH), time.monotonic()
    for step in range(first, steps + 1):
        for batch in islice(source, _BATCHES_PER_STEP):
            color, affinity, _ = _losses(decoder, batch)
            (color + _AFFINITY_WEIGHT * affinity).backward()
        torch.nn.utils.clip_grad_norm_(decoder.parameters(), 8.0)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = _RATE * min(step / _WARM_UP, 1, (steps + 1 - step) / (_COOL_DOWN * steps))
            optimizer.step()
            optimizer.zero_grad()
        average.update_parameters(decoder)
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            torch.save({name: part.state_dict() for name, part in parts.items()} | {"step": step}, f"{checkpoint}~")
            Path(f"{checkpoint}~").replace(checkpoint)
            print(f"step {step}, {time.monotonic() - started:.0f} s: {validate(average.module, store)}", flush=True)
    return average.module.eval()


@torch.no_grad()
def validate(decoder: Decoder, store: Path) -> str:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        views = list_views(store, validation=True)
        color, affinity, error = np.mean([_losses(decoder.eval(), batch) for batch in batches(views, _BATCH)], 0)
    return f"colour loss {color:.4f}, affinity loss {affinity:.4f}, error of the mean {error:.3f} on {len(views)} views"


def _losses(decoder: Decoder, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    rows, columns = (((torch.arange(_LINES) + torch.rand(_LINES)) * n / _LINES).long() for n in batch["grey"].shape[1:])
    features = batch["features"].flatten(3).bfloat16()
    scales = torch.full((len(features), 1, 1, features.shape[3]), 1 / FEATURE_SCALE, dtype=torch.bfloat16)
    features *= torch.nn.functional.dropout(scales, _FEATURE_DROPOUT, decoder.training)
    with torch.autocast("cpu", torch.bfloat16):
        logits, embedding = (each.flatten(1, 2) for each in decoder(features, batch["grey"] / 255, rows, columns))
    lab = batch["lab"][:, rows][:, :, columns].flatten(1, 2).float()
    error = (logits.detach().softmax(-1) @ decoder.palette - lab[..., 1:]).norm(dim=-1).mean()
    return color_loss(logits, lab, decoder.palette), affinity_loss(embedding, lab), error


def _optimizers(decoder: Decoder) -> list[torch.optim.Optimizer]:
    """Muon (Jordan et al., 2024) for the inner matrices, which it trains in fewer steps than AdamW."""
    inner = {name: each for name, each in decoder.named_parameters() if each.ndim == 2 and "_head" not in name}
    rest = [each for name, each in decoder.named_parameters() if name not in inner]
    return [
        torch.optim.Muon(inner.values(), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _shuffled_views(store: Path, rng: np.random.Generator) -> Iterator[Path]:
    """Endless. The store is listed again for each epoch, so extraction may go on beside training."""
    while views := list_views(store, validation=False):
        yield from (views[index] for index in rng.permutation(len(views)))


def _palette(store: Path) -> Tensor:
    """k-means of the photos' colours, drawn by chroma so that rare vivid ones get bins too."""
    rng = np.random.default_rng(0)
    sample = islice(batches(_shuffled_views(store, rng), _BATCH), 300)
    colors = np.concatenate([batch["lab"][:, ::10, ::10, 1:].reshape(-1, 2) for batch in sample]).astype(np.float32)
    weights = 4 + np.hypot(*colors.T, dtype=np.float64)
    drawn = colors[rng.choice(len(colors), 60_000, p=weights / weights.sum())]
    return torch.from_numpy(k_means(drawn, COLORS, rng, rounds=25)[0])
