"""DINOv2-small (Oquab et al., 2023) on NumPy's BLAS, with the steps between the products fused."""

import threading
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.kernels import inlined, kernel
from retint.core.threads import parallel_map
from retint.vision.artifact_tokens import without_artifact_tokens
from retint.vision.weights import read_weights, weights_path

PATCH = 14
WIDTH = 384
HEADS = 6
_HEAD_WIDTH = WIDTH // HEADS
_TRAINED_GRID = 37
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_ROWS_AT_ONCE = 400

f32 = np.float32
_load_lock = threading.Lock()


@dataclass(frozen=True)
class _Layer:
    """A linear layer, as (inputs, outputs)."""

    matrix: Floats
    bias: Floats


@dataclass(frozen=True)
class _Block:
    """One transformer block, with its norms' gains and its layer scales folded into the linear layers."""

    attend: _Layer
    mix: _Layer
    widen: _Layer
    narrow: _Layer


def _fold_block(weights: dict[str, Floats], index: int) -> _Block:
    def get(name: str) -> Floats:
        return weights[f"encoder.layer.{index}.{name}"]

    def after_norm(norm: str, matrix: Floats, bias: Floats) -> _Layer:
        return _Layer((matrix * get(f"{norm}.weight")).T, bias + matrix @ get(f"{norm}.bias"))

    def before_scale(scale: str, layer: str) -> _Layer:
        gain = get(f"{scale}.lambda1")
        return _Layer(get(f"{layer}.weight").T * gain, get(f"{layer}.bias") * gain)

    gains = {"query": f32(_HEAD_WIDTH**-0.5), "key": f32(1), "value": f32(1)}
    joined = (
        np.concatenate([get(f"attention.attention.{name}.{part}") * gain for name, gain in gains.items()])
        for part in ("weight", "bias")
    )
    return _Block(
        attend=after_norm("norm1", *joined),
        mix=before_scale("layer_scale1", "attention.output.dense"),
        widen=after_norm("norm2", get("mlp.fc1.weight"), get("mlp.fc1.bias")),
        narrow=before_scale("layer_scale2", "mlp.fc2"),
    )


class Backbone:
    """Describes each 14×14 patch of a picture by what it shows. Safe to share between threads."""

    @serial_blas()
    def __init__(self, weights: dict[str, Floats]) -> None:
        self._blocks = parallel_map(partial(_fold_block, weights), range(12))
        self._final_gain, self._final_bias = weights["layernorm.weight"], weights["layernorm.bias"]
        positions = weights["embeddings.position_embeddings"][0]
        self._class_token = weights["embeddings.cls_token"][0, 0] + positions[0]
        self._trained_positions = positions[1:].reshape(_TRAINED_GRID, _TRAINED_GRID, WIDTH)
        self._positions = lru_cache(8)(self._resized_positions)
        patches = weights["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
        patches = patches / _DEVIATION[:, None]
        bias = weights["embeddings.patch_embeddings.projection.bias"] - _MEAN @ patches.sum((0, 1))
        self._embed = _Layer(patches.reshape(-1, WIDTH).astype(f32), bias.astype(f32))

    @serial_blas()
    def tokens(
        self, picture: Floats, *, long_side: int = 32, blocks: tuple[int, ...] = (12,), mended: bool = False
    ) -> Floats:
        """Features of a grey (height, width) or sRGB (height, width, 3) picture in 0..1.

        Returns (rows, columns, len(blocks), 384): the normalised outputs of those blocks (counted from 1,
        rising), on a grid with `long_side` tokens along the longer side that covers the whole picture.
        `mended` replaces the few that describe the whole picture and not their place. It needs a block from 7 to 11.
        """
        rows, columns = (max(1, round(long_side * side / max(picture.shape[:2]))) for side in picture.shape[:2])
        state = np.vstack([self._class_token, self._embedded(picture, rows, columns)])
        # The parts depend on the picture alone, so the rounding is the same for any number of threads.
        parts = np.array_split(np.arange(len(state)), 2 * -(-len(state) // (2 * _ROWS_AT_ONCE)))
        slices = [slice(part[0], part[-1] + 1) for part in parts]
        projected = np.empty((len(state), 3 * WIDTH), f32)
        outputs, lengths = [], []
        for number, block in enumerate(self._blocks[: blocks[-1]], 1):
            parallel_map(partial(_project, block, state, projected), slices)
            parallel_map(partial(_finish_block, block, state, projected), slices)
            if number in blocks:
                outputs.append(_standardized(state[1:]) * self._final_gain + self._final_bias)
                lengths.append(np.sqrt(np.einsum("ij,ij->i", state[1:], state[1:])).reshape(rows, columns))
        tokens = np.stack(outputs, 1).reshape(rows, columns, len(blocks), WIDTH)
        return without_artifact_tokens(tokens, np.dstack(lengths)) if mended else tokens

    def _embedded(self, picture: Floats, rows: int, columns: int) -> Floats:
        shrinks = picture.shape[1] > columns * PATCH
        interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
        resized = cv2.resize(picture.astype(f32), (columns * PATCH, rows * PATCH), interpolation=interpolation)
        patches = resized.reshape(rows, PATCH, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)
        matrix = self._embed.matrix if picture.ndim == 3 else self._embed.matrix.reshape(-1, 3, WIDTH).sum(1)
        embedded: Floats = patches @ matrix + self._embed.bias + self._positions(rows, columns)
        return embedded

    def _resized_positions(self, rows: int, columns: int) -> Floats:
        down, across = (
            cv2.resize(np.eye(_TRAINED_GRID, dtype=f32), (_TRAINED_GRID, count), interpolation=cv2.INTER_CUBIC)
            for count in (rows, columns)
        )
        resized: Floats = across @ np.tensordot(down, self._trained_positions, 1)
        return resized.reshape(-1, WIDTH)


def load_backbone() -> Backbone:
    """The shared backbone. Raises MissingError, with the way out, if its weights cannot be had."""
    with _load_lock:
        return _backbone_at(weights_path())


@cache
def _backbone_at(path: Path) -> Backbone:
    return Backbone(read_weights(path))


def _project(block: _Block, state: Floats, projected: Floats, rows: slice) -> None:
    np.matmul(_standardized(state[rows]), block.attend.matrix, out=projected[rows])
    projected[rows] += block.attend.bias


def _finish_block(block: _Block, state: Floats, projected: Floats, rows: slice) -> None:
    own = state[rows]
    queries, keys, values = projected.reshape(len(state), 3, HEADS, _HEAD_WIDTH).transpose(1, 2, 0, 3)
    attended = np.empty((len(own), HEADS, _HEAD_WIDTH), f32)
    totals = np.empty((HEADS, len(own)), f32)
    scores = np.empty((len(own), len(state)), f32)
    for head in range(HEADS):
        np.matmul(queries[head, rows], keys[head].T, out=scores)
        _exponentiate(scores, scores.max(1), totals[head])
        np.matmul(scores, values[head], out=attended[:, head])
    attended /= totals.T[..., None]
    own += attended.reshape(-1, WIDTH) @ block.mix.matrix
    own += block.mix.bias
    hidden = _standardized(own) @ block.widen.matrix
    _gelu(hidden, block.widen.bias)
    own += hidden @ block.narrow.matrix
    own += block.narrow.bias


def _standardized(rows: Floats) -> Floats:
    result = np.empty_like(rows)
    _standardize(rows, result)
    return result


@inlined
def _exp(x: np.float32) -> np.float32:
    """e^x to five digits, from the float's exponent bits and a polynomial: unlike libm's, it vectorises."""
    power = min(max(x * f32(1.442695041), f32(-60)), f32(60))
    whole = np.floor(power + f32(0.5))
    rest = power - whole
    series = f32(0.2402212) + rest * (f32(0.0559220) + rest * f32(0.0096760))
    scale = np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(f32)
    return f32(scale * (f32(1) + rest * (f32(0.6931210) + rest * series)))


@kernel
def _standardize(rows: Floats, result: Floats) -> None:
    for index in range(len(rows)):
        row, out = rows[index], result[index]
        total, squares = f32(0), f32(0)
        for i in range(WIDTH):
            total += row[i]
        mean = total / f32(WIDTH)
        for i in range(WIDTH):
            squares += (row[i] - mean) * (row[i] - mean)
        gain = f32(1) / np.sqrt(squares / f32(WIDTH) + f32(1e-6))
        for i in range(WIDTH):
            out[i] = (row[i] - mean) * gain


@kernel
def _exponentiate(scores: Floats, peaks: Floats, totals: Floats) -> None:
    """Softmax's numerators in place, and its denominators."""
    for index in range(len(scores)):
        row, peak, total = scores[index], peaks[index], f32(0)
        for i in range(len(row)):
            row[i] = _exp(row[i] - peak)
            total += row[i]
        totals[index] = total


@kernel
def _gelu(hidden: Floats, bias: Floats) -> None:
    """Add the bias and apply x·Φ(x), with Φ as the logistic function of an odd polynomial."""
    for index in range(len(hidden)):
        row = hidden[index]
        for i in range(len(row)):
            x = row[i] + bias[i]
            square = min(x * x, f32(36))
            logit = x * (f32(1.5950158) + square * (f32(0.0740113) - square * f32(0.00070303)))
            row[i] = x / (f32(1) + _exp(-logit))
