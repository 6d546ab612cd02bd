"""Principal components and k-means, quick and rough, for many rows."""

import numpy as np

from retint.core.arrays import Array, Floats

f32 = np.float32


def principal_axes(centred: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(columns, count) axes, strongest first, and their variances, by subspace iteration (Halko et al., 2011)."""
    basis = rng.standard_normal((centred.shape[1], count + count // 8 + 4), f32)
    for _ in range(2):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    projected = centred @ basis
    variances, turn = np.linalg.eigh(projected.T @ projected / len(centred))
    return basis @ turn[:, ::-1][:, :count], np.maximum(variances[::-1][:count], 0)


def closeness(points: Floats, centres: Floats) -> Floats:
    """(points, centres): minus half the squared distance, but for a term that depends on the point alone."""
    scores: Floats = points @ centres.T
    scores -= f32(0.5) * np.einsum("ij,ij->i", centres, centres)
    return scores


def squared_distances(points: Floats, centres: Floats) -> Floats:
    distances = closeness(points, centres)
    distances *= f32(-2)
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    return np.maximum(distances, 0, out=distances)


def nearest(points: Floats, centres: Floats) -> Array:
    return np.asarray(closeness(points, centres).argmax(1))


def k_means(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Centres that start far apart (Arthur and Vassilvitskii, 2007), so that rare points get their own."""
    centres, gaps = np.zeros((count, points.shape[1]), f32), np.full(len(points), 1e12)
    for number, draw in enumerate(rng.random(count)):
        totals = np.cumsum(gaps)
        centres[number] = points[np.searchsorted(totals, draw * totals[-1])]
        gaps = np.minimum(gaps, squared_distances(points, centres[number, None])[:, 0] + 1e-9)
    for _ in range(6):
        members = np.eye(count, dtype=f32)[nearest(points, centres)]
        sizes = members.sum(0)[:, None]
        np.divide(members.T @ points, sizes, out=centres, where=sizes > 0)
    return centres
