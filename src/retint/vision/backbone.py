"""The frozen vision transformer, DINOv2-small, that describes each patch of a picture by what it shows."""

import threading
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.core.threads import parallel_map
from retint.vision.filters import scaled_shape
from retint.vision.runtime import Network
from retint.vision.weights import read_weights, weights_path

PATCH = 14
WIDTH = 384
BLOCKS = (5, 9, 12)
"""The blocks whose outputs are returned, counted from 1."""
GRAPH = Path(__file__).with_suffix(".onnx")
"""The blocks with integer matrix products, and without weights. `training/backbone_graph.py` writes it."""
_WEIGHT_LIMIT = 63
"""Seven bits. With eight, the 16-bit sums of x86 processors without VNNI can saturate."""
_TRAINED_GRID = 37
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])

f32 = np.float32
_load_lock = threading.Lock()


class Backbone:
    """Describes each 14×14 patch of a picture by what it shows. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._arrays = _outer_layers(read_weights(path, "embeddings.", "layernorm."))
        self._blocks = Network(GRAPH, partial(_integer_blocks, path))
        self._positions = lru_cache(8)(self._resized_positions)

    def features(self, picture: Floats, grid: tuple[int, int]) -> Floats:
        """The standardised outputs of `BLOCKS`, as (*grid, 3, 384).

        `picture` is grey (height, width) or sRGB (height, width, 3) in 0..1, and is resized to fill the grid.
        """
        state = np.vstack([self._arrays["class_token"], self._embedded(picture, *grid)])
        return np.stack([output[0, 1:] for output in self._blocks(state=state[None])], 1).reshape(*grid, -1, WIDTH)

    def tokens(self, picture: Floats, *, long_side: int = 32, blocks: tuple[int, ...] = (12,)) -> Floats:
        """Some of the `features`, after the model's final norm, with `long_side` tokens along the longer side."""
        return self.normalized(self.features(picture, scaled_shape(picture.shape, long_side)), blocks)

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


def _outer_layers(weights: dict[str, Floats]) -> dict[str, Floats]:
    """The layers before and after the blocks, with the input's normalisation folded in."""
    positions = weights["embeddings.position_embeddings"][0]
    patches = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0) / _DEVIATION[:, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"] - _MEAN @ patches.sum((0, 1))
    return {
        "class_token": weights["embeddings.cls_token"][0, 0] + positions[0],
        "positions": positions[1:].reshape(_TRAINED_GRID, _TRAINED_GRID, WIDTH),
        "patch_matrix": patches.reshape(-1, 3, WIDTH).astype(f32),
        "patch_bias": bias.astype(f32),
        "final_gain": weights["layernorm.weight"],
        "final_bias": weights["layernorm.bias"],
    }


def _integer_blocks(path: Path) -> dict[str, Array]:
    return {
        name: array
        for block in parallel_map(partial(_integer_block, path), range(BLOCKS[-1]))
        for name, array in block.items()
    }


def _integer_block(path: Path, index: int) -> dict[str, Array]:
    """A block's four linear layers, with its norms' gains and layer scales folded in, and a scale for each output."""
    prefix = f"encoder.layer.{index}."
    weights = {name.removeprefix(prefix): array for name, array in read_weights(path, prefix).items()}

    def after_norm(norm: str, *layers: str) -> tuple[Floats, Floats]:
        matrix, bias = (np.concatenate([weights[f"{name}.{part}"] for name in layers]) for part in ("weight", "bias"))
        return matrix * weights[f"{norm}.weight"], bias + np.einsum("ij,j", matrix, weights[f"{norm}.bias"])

    def before_scale(scale: str, layer: str) -> tuple[Floats, Floats]:
        gain = weights[f"{scale}.lambda1"]
        return weights[f"{layer}.weight"] * gain[:, None], weights[f"{layer}.bias"] * gain

    layers = {
        "project": after_norm("norm1", *(f"attention.attention.{name}" for name in ("query", "key", "value"))),
        "mix": before_scale("layer_scale1", "attention.output.dense"),
        "widen": after_norm("norm2", "mlp.fc1"),
        "narrow": before_scale("layer_scale2", "mlp.fc2"),
    }
    arrays: dict[str, Array] = {}
    for name, (matrix, bias) in layers.items():
        scales = np.maximum(matrix.max(1), -matrix.min(1)).clip(1e-20) / f32(_WEIGHT_LIMIT)
        matrix /= scales[:, None]
        integers = cv2.transpose(np.rint(matrix, out=matrix).astype(np.int8))
        arrays |= {f"{index}.{name}.matrix": integers, f"{index}.{name}.scales": scales, f"{index}.{name}.bias": bias}
    return arrays
