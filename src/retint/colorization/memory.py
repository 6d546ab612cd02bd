"""What the references' patches look like to the backbone and which colours they have, and asking them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from retint.colorization.color_forest import Stored
from retint.colorization.view import BLOCKS
from retint.core.arrays import Array, Floats
from retint.core.cache import Arrays
from retint.core.threads import parallel_map
from retint.vision.backbone import WIDTH
from retint.vision.components import closeness, principal_axes
from retint.vision.tones import TONES

f32 = np.float32
COMPONENTS = 32
_COARSE = 64
_DIMENSIONS = 256
_AXES_SAMPLE = 3000
_WHITENING = 0.35
"""Dividing by this power of each axis's variance stops the few strongest axes from deciding every match."""
_TEMPERATURE = 0.05
_RIDGE = 3.0
_SAME_PICTURE = 0.75
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Recall:
    """What the references say about each patch of a picture. All arrays start with (rows, columns)."""

    votes: Floats
    """(..., 2, TONES, 3): a*, b* and their weight for each tone, from the closest patches and from more of them."""
    regressed: Floats
    """(..., 2): a*b* as a linear function of the features."""
    similarity: Floats
    """(..., 1): the cosine to the closest patch."""
    components: Floats
    """(..., COMPONENTS): the features along the references' strongest axes."""


@dataclass(frozen=True, eq=False)
class Memory:
    mean: Floats
    axes: Floats
    """(features, dimensions), strongest first."""
    gains: Floats
    """(dimensions,) the whitening."""
    patches: Array
    """float16 (patches, dimensions), along the axes."""
    colors: Floats
    """(patches, TONES * 3)"""
    ridge: Floats
    """(dimensions + 1, 2), the intercept last."""

    @classmethod
    def fit(cls, tokens: Sequence[Floats], colors: Sequence[Floats], seed: int) -> tuple[Self, list[Recall]]:
        """From each picture's tokens and colours by tone (rows, columns, TONES, 3).

        Also returns what the rest say about each picture. No picture votes for itself, or a forest would learn
        to trust the vote blindly.
        """
        flat = [each.reshape(-1, each.shape[2]) for each in tokens]
        mean = np.mean([each.mean(0, f32) for each in flat], 0)
        step = -(-sum(map(len, flat)) // _AXES_SAMPLE)
        sample = np.concatenate([each[::step] for each in flat]) - mean
        axes, variances = principal_axes(sample, _DIMENSIONS, np.random.default_rng(seed))
        gains = (variances + 1e-4 * variances[0] + 1e-12) ** f32(-_WHITENING)
        projected = parallel_map(lambda each: (each - mean) @ axes, flat)
        keys = [_unit(each * gains) for each in projected]
        folds = _folds(keys, [each.shape[:2] for each in tokens])

        all_colors = np.concatenate([each.reshape(-1, TONES, 3) for each in colors])
        terms, totals = _with_intercept(np.concatenate(projected)), all_colors.sum(1)
        all_folds = np.concatenate(folds)
        # A token's colour comes multiplied by its weight, which is less than 1 where it is transparent.
        moments = {
            fold: terms[rows].T @ np.hstack([terms[rows] * totals[rows, 2:], totals[rows, :2]])
            for fold in np.unique(all_folds)
            for rows in [all_folds == fold]
        }
        whole = np.sum(list(moments.values()), 0)
        patches = np.concatenate(projected).astype(np.float16)
        memory = cls(mean, axes, gains, patches, all_colors.reshape(-1, TONES * 3), _solve_ridge(whole))

        def ask_the_rest(number: int) -> Recall:
            own = folds[number]
            regressed = np.empty((len(own), 2), f32)
            for fold in np.unique(own):
                regressed[own == fold] = _with_intercept(projected[number][own == fold]) @ _solve_ridge(
                    whole - moments[fold]
                )
            votes, similarity = memory._vote(keys[number], own, all_folds)
            parts = votes, regressed, similarity, projected[number][:, :COMPONENTS]
            return _on_grid(parts, tokens[number].shape)

        return memory, parallel_map(ask_the_rest, range(len(tokens)))

    def recall(self, tokens: Floats) -> Recall:
        projected = (tokens.reshape(-1, tokens.shape[2]) - self.mean) @ self.axes
        votes, similarity = self._vote(_unit(projected * self.gains))
        regressed = _with_intercept(projected) @ self.ridge
        return _on_grid((votes, regressed, similarity, projected[:, :COMPONENTS]), tokens.shape)

    def strangeness(self, tokens: Floats) -> Floats:
        """(rows, columns): each token's squared distance to the nearest patch, as the strongest axes know it."""
        centred = tokens.reshape(-1, tokens.shape[2]) - self.mean
        projected, patches = centred @ self.axes[:, :_COARSE], self.patches[:, :_COARSE].astype(f32)
        parts = np.array_split(projected, -(-len(projected) // _ROWS_AT_ONCE))
        best = np.concatenate(parallel_map(lambda part: closeness(part, patches).max(1), parts))
        return np.reshape(np.einsum("ij,ij->i", centred, centred) - 2 * best, tokens.shape[:2])

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(_unit(self.patches * self.gains).T)

    def _vote(
        self, queries: Floats, folds: Array | None = None, key_folds: Array | None = None
    ) -> tuple[Floats, Floats]:
        """A softmax over cosines, at half the temperature and at the whole. No key votes within its own fold."""
        votes, best = np.empty((len(queries), 2, TONES * 3), f32), np.empty((len(queries), 1), f32)

        def count(rows: Array) -> None:
            scores = (queries[rows] * f32(1 / _TEMPERATURE)) @ self._columns
            if folds is not None and key_folds is not None:
                scores -= (key_folds == folds[rows[0]]) * f32(4 / _TEMPERATURE)
            peaks = scores.max(1, keepdims=True)
            best[rows] = peaks * _TEMPERATURE
            scores -= peaks
            weights = np.exp(np.maximum(scores, f32(-25), out=scores), out=scores)
            votes[rows, 1] = weights @ self.colors
            votes[rows, 0] = np.square(weights, out=weights) @ self.colors

        groups = np.zeros(len(queries)) if folds is None else folds
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        parallel_map(
            count,
            [rows[n : n + _ROWS_AT_ONCE] for rows in members for n in range(0, len(rows), _ROWS_AT_ONCE)],
        )
        votes = votes.reshape(-1, 2, TONES, 3)
        return votes / (votes[..., 2:].sum(2, keepdims=True) + f32(1e-30)), best

    def arrays(self) -> Arrays:
        return {f"memory_{each.name}": getattr(self, each.name) for each in fields(self)}

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        features = len(BLOCKS) * WIDTH
        patches = stored.array("memory_patches", np.float16, None, _DIMENSIONS)
        stored.require(len(patches), "no patches")
        return cls(
            stored.array("memory_mean", f32, features),
            stored.array("memory_axes", f32, features, _DIMENSIONS),
            stored.array("memory_gains", f32, _DIMENSIONS),
            patches,
            stored.array("memory_colors", f32, len(patches), TONES * 3),
            stored.array("memory_ridge", f32, _DIMENSIONS + 1, 2),
        )


def _on_grid(parts: Sequence[Floats], shape: tuple[int, ...]) -> Recall:
    return Recall(*(part.reshape(*shape[:2], *part.shape[1:]) for part in parts))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + f32(1e-12)))


def _with_intercept(projected: Floats) -> Floats:
    return np.hstack([projected, np.ones((len(projected), 1), f32)])


def _solve_ridge(moments: Floats) -> Floats:
    penalty = np.diag([_RIDGE] * _DIMENSIONS + [1e-3])
    return np.linalg.solve(moments[:, :-2] + penalty, moments[:, -2:]).astype(f32)


def _folds(keys: Sequence[Floats], shapes: Sequence[tuple[int, ...]]) -> list[Array]:
    """A number for each token, shared by near-duplicate pictures; if all are one, by blocks of the frame."""
    probes = np.concatenate([each[np.linspace(0, len(each) - 1, 32).astype(int)] for each in keys])
    likeness = np.array([np.median((probes @ each.T).max(1).reshape(len(keys), -1), 1) for each in keys])
    groups = np.arange(len(keys))
    for one, other in np.argwhere(likeness > _SAME_PICTURE):
        groups[groups == groups[one]] = groups[other]
    if len(set(groups)) > 1:
        return [np.full(len(each), group) for each, group in zip(keys, groups, strict=True)]
    return [
        ((np.arange(rows) * 4 // rows)[:, None] * 4 + np.arange(columns) * 4 // columns).ravel()
        for rows, columns in shapes
    ]
