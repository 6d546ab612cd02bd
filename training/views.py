"""Reading the extracted views in batches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load
from torch import Tensor

Batch = dict[str, Tensor]

_HELD_OUT = 5
"""Of every 256 photos, this many are kept for validation, with all their views."""


def list_views(store: Path, *, validation: bool) -> list[Path]:
    views = sorted(path for path in store.glob("*/*.view") if path.stat().st_size)
    return [path for path in views if (int(path.name[:2], 16) < _HELD_OUT) == validation]


def batches(paths: Iterable[Path], size: int) -> Iterator[Batch]:
    """Views of one shape, stacked. The next batch is read while this one is used."""
    source = _stacked(paths, size)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, source, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, source, None)
            yield batch


def _stacked(paths: Iterable[Path], size: int) -> Iterator[Batch]:
    waiting = defaultdict(list)
    for path in paths:
        view = load(path.read_bytes())
        (group := waiting[view["grey"].shape]).append(view)
        if len(group) == size:
            yield {name: torch.from_numpy(np.stack([each[name] for each in group])) for name in view}
            group.clear()
