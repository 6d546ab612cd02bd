"""Distances and k-means, quick and rough, for many rows."""

import numpy as np

from retint.core.arrays import Array, Floats

f32 = np.float32


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + f32(1e-20))[..., None])


def closeness(points: Floats, centres: Floats) -> Floats:
    """(points, centres): minus half the squared distance, but for a term that depends on the point alone."""
    scores: Floats = points @ centres.T
    scores -= f32(0.5) * np.einsum("ij,ij->i", centres, centres)
    return scores


def squared_distances(points: Floats, centres: Floats, plus: float = 0) -> Floats:
    """(points, centres). One product gives them all, with the squared lengths as two more coordinates."""
    ours, theirs = (np.einsum("ij,ij->i", each, each) for each in (points, centres))
    left = np.column_stack([points, ours + plus, np.ones_like(ours)])
    distances: Floats = left @ np.column_stack([-2 * centres, np.ones_like(theirs), theirs]).T
    return distances if plus else np.maximum(distances, 0, out=distances)


def nearest(points: Floats, centres: Floats) -> Array:
    return np.asarray(closeness(points, centres).argmax(1))


def k_means(points: Floats, count: int, rng: np.random.Generator, *, rounds: int = 6) -> tuple[Floats, Array]:
    """At most `count` centres of (n, d) points, seeded by k-means++, and each point's centre."""
    centres = [points[rng.integers(len(points))]]
    norms = np.einsum("ij,ij->i", points, points)
    gaps = np.full(len(points), np.inf)
    for _ in range(count - 1):
        gaps = np.minimum(gaps, norms - 2 * (points @ centres[-1]) + centres[-1] @ centres[-1]).clip(0)
        if gaps.max() <= 1e-5 * norms.max():
            break
        centres.append(points[np.searchsorted(gaps.cumsum(), rng.random() * gaps.sum() * 0.999999)])
    means = np.array(centres)
    for _ in range(rounds):
        used, labels = np.unique(nearest(points, means), return_inverse=True)
        members = (labels == np.arange(len(used))[:, None]).astype(points.dtype)
        means = members @ points / members.sum(1, keepdims=True)
    return means, labels
