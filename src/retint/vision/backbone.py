"""The frozen vision transformer, DINOv2-small, that describes each patch of a picture by what it shows."""

import threading
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.cache import Arrays, cached, digest
from retint.vision.backbone_graph import BLOCKS, WIDTH, build_graph
from retint.vision.runtime import Network
from retint.vision.weights import read_weights, weights_path

__all__ = ["BLOCKS", "PATCH", "WIDTH", "Backbone", "load_backbone"]

PATCH = 14
_GRAPH_VERSION = 1
"""Part of the cache key. Raise it when `build_graph` or `_convert` changes."""
_TRAINED_GRID = 37
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

f32 = np.float32
_load_lock = threading.Lock()


class Backbone:
    """Describes each 14×14 patch of a picture by what it shows. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        status = path.stat()
        key = digest("backbone", _GRAPH_VERSION, str(path.resolve()), status.st_size, status.st_mtime_ns)

        def converted() -> Arrays:
            return cached(key, lambda: _convert(read_weights(path)))

        self._arrays = converted()
        unread = [self._arrays.pop("graph")]  # the session keeps its own copy, so this one is used once and dropped
        self._blocks = Network(lambda: (unread.pop() if unread else converted()["graph"]).tobytes())
        self._positions = lru_cache(8)(self._resized_positions)

    def features(self, picture: Floats, grid: tuple[int, int]) -> Floats:
        """The standardised outputs of `BLOCKS`, as (*grid, 3, 384).

        `picture` is grey (height, width) or sRGB (height, width, 3) in 0..1, and is resized to fill the grid.
        """
        state = np.vstack([self._arrays["class_token"], self._embedded(picture, *grid)])
        return np.stack([output[0, 1:] for output in self._blocks(state=state[None])], 1).reshape(*grid, -1, WIDTH)

    def tokens(self, picture: Floats, *, long_side: int = 32, blocks: tuple[int, ...] = (12,)) -> Floats:
        """Some of the `features`, after the model's final norm, with `long_side` tokens along the longer side."""
        rows, columns = (max(1, round(long_side * side / max(picture.shape[:2]))) for side in picture.shape[:2])
        return self.normalized(self.features(picture, (rows, columns)), blocks)

    def normalized(self, features: Floats, blocks: tuple[int, ...]) -> Floats:
        """The `tokens` of a picture whose `features` are known."""
        chosen = features[:, :, [BLOCKS.index(block) for block in blocks]]
        normalized: Floats = chosen * self._arrays["final_gain"] + self._arrays["final_bias"]
        return normalized

    @serial_blas()
    def _embedded(self, picture: Floats, rows: int, columns: int) -> Floats:
        shrinks = picture.shape[1] > columns * PATCH
        interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        resized = cv2.resize(picture.astype(f32), (columns * PATCH, rows * PATCH), interpolation=interpolation)
        patches = resized.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
        matrix = self._arrays["patch_matrix"]
        matrix = matrix.reshape(-1, WIDTH) if picture.ndim == 3 else matrix.sum(1)
        embedded: Floats = patches @ matrix + self._arrays["patch_bias"] + self._positions(rows, columns)
        return embedded

    def _resized_positions(self, rows: int, columns: int) -> Floats:
        down, across = (
            cv2.resize(np.eye(_TRAINED_GRID, dtype=f32), (_TRAINED_GRID, count), interpolation=cv2.INTER_CUBIC)
            for count in (rows, columns)
        )
        resized: Floats = across @ np.tensordot(down, self._arrays["positions"], 1)
        return resized.reshape(-1, WIDTH)


def load_backbone() -> Backbone:
    """The shared backbone. Raises MissingError, with the way out, if its weights cannot be had."""
    with _load_lock:
        return _backbone_at(weights_path())


_backbone_at = cache(Backbone)


def _convert(weights: dict[str, Floats]) -> Arrays:
    """The published weights as the blocks' graph, and the layers around it with the input's normalisation folded in."""
    positions = weights["embeddings.position_embeddings"][0]
    patches = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0) / _DEVIATION[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"] - _MEAN @ patches.sum((0, 1))
    return {
        "graph": np.frombuffer(build_graph(weights), np.uint8),
        "class_token": weights["embeddings.cls_token"][0, 0] + positions[0],
        "positions": positions[1:].reshape(_TRAINED_GRID, _TRAINED_GRID, WIDTH),
        "patch_matrix": patches.reshape(-1, 3, WIDTH).astype(f32),
        "patch_bias": bias.astype(f32),
        "final_gain": weights["layernorm.weight"],
        "final_bias": weights["layernorm.bias"],
    }
