"""Reading the extracted views in batches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load
from torch import Tensor

from retint.core.arrays import Array
from training.extraction import FEATURE_SCALE

Batch = dict[str, Tensor]

_HELD_OUT = 5
"""Of every 256 photos, this many are kept for validation, with all their views."""


def list_views(store: Path, *, validation: bool) -> list[Path]:
    views = sorted(path for path in store.glob("*/*.view") if path.stat().st_size)
    return [path for path in views if is_held_out(path) == validation]


def shuffled_views(store: Path, rng: np.random.Generator) -> Iterator[Path]:
    """The training views, endlessly. The store is listed again for each epoch, so it may still be filling."""
    while views := list_views(store, validation=False):
        yield from (views[index] for index in rng.permutation(len(views)))


def is_held_out(view: Path) -> bool:
    return int(view.name[:2], 16) < _HELD_OUT


def beside(view: Path, store: Path) -> Path:
    """Where another store keeps what it knows of a view."""
    return store / view.parent.name / view.name


def features_of(batch: Batch, dropout: float) -> Tensor:
    """The backbone's features as a decoder takes them, with that share of each view's channels dropped."""
    features = batch["features"].flatten(3).bfloat16()
    scales = torch.full((len(features), 1, 1, features.shape[3]), 1 / FEATURE_SCALE, dtype=torch.bfloat16)
    return features.mul_(torch.nn.functional.dropout(scales, dropout))


def batches(paths: Iterable[Path], size: int, *stores: Path) -> Iterator[Batch]:
    """Views of one shape, stacked, with their arrays in other `stores`. The next batch is read ahead."""
    source = _stacked(paths, size, stores)
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, source, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, source, None)
            yield batch


def _stacked(paths: Iterable[Path], size: int, stores: Iterable[Path]) -> Iterator[Batch]:
    waiting = defaultdict(list)
    for path in paths:
        view = load(path.read_bytes())
        for store in stores:
            view |= load(beside(path, store).read_bytes())
        (group := waiting[view["grey"].shape]).append(view)
        if len(group) == size:
            yield _stack(waiting.pop(view["grey"].shape))
    yield from map(_stack, waiting.values())


def _stack(views: list[dict[str, Array]]) -> Batch:
    return {name: torch.from_numpy(np.stack([each[name] for each in views])) for name in views[0]}
