"""The training loop that all networks share. A stopped run resumes from its checkpoint."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

import retint

Module = TypeVar("Module", bound=nn.Module)

_WARM_UP = 60
_COOL_DOWN = 0.6
"""The last share of the steps, over which the rate falls to zero."""
_AVERAGE_DECAY = 0.995


@dataclass(frozen=True)
class Schedule:
    steps: int
    batches_per_step: int
    checkpoint_steps: int
    rate: float = 2.5e-3
    adam_rate: float = 2.5e-3
    weight_decay: float = 0.06
    largest_gradient: float = 8.0


def descend(
    network: Module,
    losses: Callable[[np.random.Generator], Iterator[Tensor]],
    validate: Callable[[Module], str],
    schedule: Schedule,
    checkpoint: Path,
) -> Module:
    """The running average of the weights after all steps. `losses` yields that of one batch after another."""
    torch.set_flush_denormal(True)
    average = AveragedModel(network.train(), multi_avg_fn=get_ema_multi_avg_fn(_AVERAGE_DECAY))
    muon, adam = _optimizers(network, schedule)
    parts = {"network": network, "average": average, "muon": muon, "adam": adam}
    saved = torch.load(checkpoint) if checkpoint.exists() else None
    for name, part in parts.items() if saved else ():
        part.load_state_dict(saved[name])

    first, steps = saved["step"] + 1 if saved else 1, schedule.steps
    source, started = losses(np.random.default_rng(first)), time.monotonic()
    for step in range(first, steps + 1):
        for loss in islice(source, schedule.batches_per_step):
            loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), schedule.largest_gradient, error_if_nonfinite=True)
        share = min(step / _WARM_UP, 1, (steps + 1 - step) / (_COOL_DOWN * steps))
        for optimizer, rate in ((muon, schedule.rate), (adam, schedule.adam_rate)):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.step()
            optimizer.zero_grad()
        average.update_parameters(network)
        if step % schedule.checkpoint_steps == 0 or step == steps:
            torch.save({name: part.state_dict() for name, part in parts.items()} | {"step": step}, f"{checkpoint}~")
            Path(f"{checkpoint}~").replace(checkpoint)
            with torch.no_grad(), torch.random.fork_rng():
                torch.manual_seed(0)
                print(f"step {step}, {time.monotonic() - started:.0f} s: {validate(average.module.eval())}", flush=True)
    return average.module.eval()


def averaged_weights(checkpoint: Path) -> dict[str, Tensor]:
    saved = torch.load(checkpoint)["average"]
    return {name.removeprefix("module."): each for name, each in saved.items() if name.startswith("module.")}


def _optimizers(network: nn.Module, schedule: Schedule) -> tuple[torch.optim.Optimizer, torch.optim.Optimizer]:
    """Muon (Jordan et al., 2024) for the inner matrices, which it trains in fewer steps than AdamW."""
    inner = {name: each for name, each in network.named_parameters() if each.ndim == 2 and "_head" not in name}
    rest = [each for name, each in network.named_parameters() if name not in inner]
    return (
        torch.optim.Muon(inner.values(), weight_decay=schedule.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    )


def use_one_core() -> None:
    """For networks whose products are too small to share. Two of them can then train side by side."""
    torch.set_num_threads(1)
    retint.set_threads(1)
