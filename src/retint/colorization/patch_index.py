"""What the references' patches look like to the backbone and which colours they have, and asking them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.tokens import BLOCKS, TOKENS
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.kernels import kernel
from retint.core.threads import parallel_map
from retint.vision.backbone import WIDTH
from retint.vision.bilateral_grid import TONES
from retint.vision.components import closeness, principal_axes, unit_length

f32 = np.float32
_COARSE = 64
DIMENSIONS = 256
_AXES_SAMPLE = 3000
_WHITENING = 0.35
"""Dividing by this power of each axis's variance stops the few strongest axes from deciding every match."""
_LIGHTNESS_WEIGHT = 1.0
_WITHIN_A_FOLD, _ACROSS_FOLDS = 0.025, (0.025, 0.06)
"""Temperatures of the softmax over cosines."""
_RIDGE = 3.0
_SAME_PICTURE = 0.75
_ROWS_AT_ONCE = 192


@dataclass(frozen=True)
class Patches:
    """A picture's grid of patches. All arrays start with (rows, columns)."""

    tokens: Floats
    lightness: Floats
    """L* / 100"""


@dataclass(frozen=True)
class PatchVotes:
    """What the references say about each patch of a picture. All arrays start with (rows, columns)."""

    votes: Floats
    """(..., 2, TONES, 3): a*, b* and their weight for each tone, from the closest references and from more."""
    regressed: Floats
    """(..., 2): a*b* as a linear function of the features."""
    similarity: Floats
    """(..., 1): the cosine to the closest patch."""
    components: Floats
    """(..., DIMENSIONS): the features along the references' axes, strongest first."""


@dataclass(frozen=True, eq=False)
class PatchIndex:
    """Patches are kept fold by fold. A fold is a picture with its near-duplicates, or a block of a lone one."""

    mean: Floats
    axes: Floats
    """(features, dimensions), strongest first."""
    gains: Floats
    """(dimensions,) the whitening."""
    ridge: Floats
    """(dimensions + 1, 2), the intercept last."""
    fold_ends: Array
    projected: Array
    """float16 (patches, dimensions), along the axes."""
    lightness: Floats
    colors: Floats
    """(patches, TONES * 3)"""

    @classmethod
    def fit(cls, pictures: Sequence[Patches], colors: Sequence[Floats], seed: int) -> tuple[Self, list[PatchVotes]]:
        """From each picture's patches and their colours by tone, (rows, columns, TONES, 3).

        Also returns what the rest say about each picture. No fold votes for itself, or a forest would learn to
        trust the vote blindly.
        """
        tokens = [_rows(each.tokens) for each in pictures]
        step = -(-sum(map(len, tokens)) // _AXES_SAMPLE)
        sample = np.concatenate([each[::step] for each in tokens])
        mean = sample.mean(0)
        axes, variances = principal_axes(sample - mean, DIMENSIONS, np.random.default_rng(seed))
        gains = (variances + 1e-4 * variances[0] + 1e-12) ** f32(-_WHITENING)
        projected = parallel_map(lambda each: each @ axes - mean @ axes, tokens)
        folds = _folds([unit_length(each * gains) for each in projected], [each.lightness.shape for each in pictures])

        order = np.argsort(np.concatenate(folds), kind="stable")
        ends = np.cumsum(np.bincount(np.concatenate(folds)))
        all_projected = np.concatenate(projected)[order]
        all_colors = np.concatenate([_rows(each) for each in colors])[order]
        lightness = np.concatenate([each.lightness.ravel() for each in pictures])[order]
        moments = parallel_map(
            lambda span: _moments(all_projected[slice(*span)], all_colors[slice(*span)]), pairwise([0, *ends])
        )
        whole = np.sum(moments, 0)
        ridge, *ridges_without = parallel_map(lambda own: _solve_ridge(whole - own), [0, *moments])
        memory = cls(mean, axes, gains, ridge, ends, all_projected.astype(np.float16), lightness, all_colors)

        def ask_the_rest(number: int) -> PatchVotes:
            own, terms = folds[number], _with_intercept(projected[number])
            regressed = np.empty((len(own), 2), f32)
            for fold in np.unique(own):
                regressed[own == fold] = terms[own == fold] @ ridges_without[fold]
            return memory._recall(projected[number], pictures[number].lightness, regressed, own)

        return memory, parallel_map(ask_the_rest, range(len(pictures)))

    def recall(self, patches: Patches) -> PatchVotes:
        projected = (_rows(patches.tokens) - self.mean) @ self.axes
        regressed = _with_intercept(projected) @ self.ridge
        return self._recall(projected, patches.lightness, regressed, np.full(len(projected), -1))

    def directions(self, recall: PatchVotes) -> Floats:
        """(rows, columns, DIMENSIONS) of unit length, whitened less than for votes."""
        return unit_length(_rows(recall.components) * self.gains ** f32(0.57)).reshape(recall.components.shape)

    def strangeness(self, patches: Patches) -> Floats:
        """(rows, columns): each token's squared distance to the nearest one here, along the strongest axes."""
        centred = _rows(patches.tokens) - self.mean
        projected, known = centred @ self.axes[:, :_COARSE], self.projected[::2, :_COARSE].astype(f32)
        parts = np.array_split(projected, -(-len(projected) // _ROWS_AT_ONCE))
        best = np.concatenate(parallel_map(lambda part: closeness(part, known).max(1), parts))
        return np.reshape(np.einsum("ij,ij->i", centred, centred) - 2 * best, patches.lightness.shape)

    @property
    def picture_count(self) -> int:
        return max(1, round(len(self.projected) / TOKENS))

    @cached_property
    def _keys(self) -> Floats:
        """A query times these is the cosine, less half the squared gap in weighted lightness."""
        tone = self.lightness * f32(_LIGHTNESS_WEIGHT)
        return np.column_stack([unit_length(self.projected * self.gains), tone, -tone * tone / 2, np.ones_like(tone)])

    def _recall(self, projected: Floats, lightness: Floats, regressed: Floats, own_folds: Array) -> PatchVotes:
        tone = lightness.ravel() * f32(_LIGHTNESS_WEIGHT)
        queries = np.column_stack([unit_length(projected * self.gains), tone, np.ones_like(tone), -tone * tone / 2])
        by_fold = np.zeros((len(queries), len(self.fold_ends), TONES * 3), f32)
        peaks = np.empty(by_fold.shape[:2], f32)

        def ask(fold: int) -> None:
            span = slice(self.fold_ends[fold - 1] if fold else 0, self.fold_ends[fold])
            if (own_folds == fold).all():
                peaks[:, fold] = -9
                return
            for first in range(0, len(queries), 4 * _ROWS_AT_ONCE):
                rows = slice(first, first + 4 * _ROWS_AT_ONCE)
                scores = queries[rows] @ self._keys[span].T
                peaks[rows, fold] = best = scores.max(1)
                by_fold[rows, fold] = _average_near_peak(scores, best, self.colors[span], f32(_WITHIN_A_FOLD))
            peaks[own_folds == fold, fold] = -9

        parallel_map(ask, range(len(self.fold_ends)))
        # Each fold has one voice, however many of its patches are close, so that no one photo's tint decides.
        similarity = peaks.max(1, keepdims=True)
        voices = np.exp(((peaks - similarity)[:, None] / np.array(_ACROSS_FOLDS, f32)[:, None]).clip(-40))
        votes = (voices / voices.sum(2, keepdims=True)) @ by_fold
        parts = votes.reshape(-1, 2, TONES, 3), regressed, similarity, projected
        return PatchVotes(*(part.reshape(*lightness.shape, *part.shape[1:]) for part in parts))

    def arrays(self) -> Arrays:
        return {f"memory_{each.name}": getattr(self, each.name) for each in fields(self)}

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        features = len(BLOCKS) * WIDTH
        ends = stored.array("memory_fold_ends", np.int64, None)
        stored.require(len(ends) and (np.diff(ends, prepend=0) > 0).all(), "bad folds")
        return cls(
            stored.array("memory_mean", f32, features),
            stored.array("memory_axes", f32, features, DIMENSIONS),
            stored.array("memory_gains", f32, DIMENSIONS),
            stored.array("memory_ridge", f32, DIMENSIONS + 1, 2),
            ends,
            stored.array("memory_projected", np.float16, ends[-1], DIMENSIONS),
            stored.array("memory_lightness", f32, ends[-1]),
            stored.array("memory_colors", f32, ends[-1], TONES * 3),
        )


@kernel
def _average_near_peak(scores: Floats, peaks: Floats, colors: Floats, temperature: np.float32) -> Floats:
    """A softmax for each row of scores, over only the few that count."""
    averages = np.zeros((len(scores), TONES * 3), f32)
    for row in range(len(scores)):
        floor, total = peaks[row] - f32(4) * temperature, f32(0)
        for key in range(scores.shape[1]):
            if scores[row, key] > floor:
                weight = np.exp((scores[row, key] - peaks[row]) / temperature)
                total += weight
                for n in range(TONES * 3):
                    averages[row, n] += weight * colors[key, n]
        for n in range(TONES * 3):
            averages[row, n] /= total
    return averages


def _rows(grid: Floats) -> Floats:
    return grid.reshape(grid.shape[0] * grid.shape[1], -1)


def _with_intercept(projected: Floats) -> Floats:
    return np.hstack([projected, np.ones((len(projected), 1), f32)])


def _moments(projected: Floats, colors: Floats) -> Floats:
    """The normal equations' two sides. Colours come multiplied by their weight, which transparency lowers."""
    terms, totals = _with_intercept(projected), colors.reshape(-1, TONES, 3).sum(1)
    return np.asarray(terms.T @ np.hstack([terms * totals[:, 2:], totals[:, :2]]))


def _solve_ridge(moments: Floats) -> Floats:
    penalty = np.diag([_RIDGE] * DIMENSIONS + [1e-3])
    return np.linalg.solve(moments[:, :-2] + penalty, moments[:, -2:]).astype(f32)


def _folds(keys: Sequence[Floats], shapes: Sequence[tuple[int, ...]]) -> list[Array]:
    """Each patch's fold, counted from 0 without gaps."""
    probes = np.concatenate([each[np.linspace(0, len(each) - 1, 24).astype(int)] for each in keys])
    likeness = np.array([np.median((probes @ each.T).max(1).reshape(len(keys), -1), 1) for each in keys])
    groups = np.arange(len(keys))
    for one, other in np.argwhere(likeness > _SAME_PICTURE):
        groups[groups == groups[one]] = groups[other]
    if len(set(groups)) > 1:
        folds = [np.full(len(each), group) for each, group in zip(keys, groups, strict=True)]
    else:
        folds = [(np.arange(h)[:, None] * 4 // h * 4 + np.arange(w) * 4 // w).ravel() for h, w in shapes]
    used = np.unique(np.concatenate(folds))
    return [np.searchsorted(used, each) for each in folds]
