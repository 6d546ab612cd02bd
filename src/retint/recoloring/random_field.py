"""Turning each pixel's evidence into a mask whose outline follows the picture's edges."""

import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.kernels import kernel
from retint.recoloring.material import chromaticity, few
from retint.vision.components import k_means, nearest, squared_distances
from retint.vision.filters import blur, scaled_shape

f32 = np.float32

_PALETTE, _COLOR_SIGMA = 96, 2.5
_LIGHTNESS_WEIGHT = 0.4
"""Shading changes lightness much more than a*b*."""
_CELLS, _CELL_SIGMA = 48, 3.5
"""Pixels vote within about 7% of the longer side."""
_OUTLINE_COST, _EDGE_COST = 0.022, 0.09
"""Of a pixel of outline on flat ground, in log odds times the longer side, and the share of that on a sharp edge."""
_EDGE_STEP, _EDGE_WEIGHTS = 2.8, np.array([2, 1, 1], f32)
"""A step in colour of this size is an edge. Lightness counts double, since cameras blur chroma."""
_STEPS = 90


class RandomField:
    """Finds the mask that best agrees with each pixel's evidence, with like colours nearby, and with edges.

    Votes of like colours are the mean-field step of a dense random field (Krähenbühl and Koltun, 2011). The outline
    is a minimal cut, found as a weighted total variation problem (Chambolle and Pock, 2011).
    """

    def __init__(self, lab: Floats) -> None:
        colors = _even_colors(lab)
        self._votes, self._costs = _ColorVotes(colors), _outline_costs(colors)
        self._flow = np.zeros((2, len(lab) + 1, lab.shape[1] + 1), f32)

    def votes(self, inside: Array, outside: Array, limit: float) -> Floats:
        """Log odds up to `limit`, from the pixels of like colour nearby in each of the two masks."""
        return np.asarray(self._votes.log_odds(inside, outside).clip(-limit, limit))

    def cut(self, evidence: Floats) -> Array:
        """The mask for (height, width) log odds."""
        odds = evidence / (_OUTLINE_COST * max(evidence.shape))
        belief = (odds > 0).astype(f32)
        _minimize_variation(belief, self._flow, odds.astype(f32), self._costs, _STEPS)
        return np.asarray(belief > 0.5)


def _even_colors(lab: Floats) -> Floats:
    """Scaled so that a step means as much anywhere: light and vivid colours vary more than dark and dull ones."""
    lightness = np.maximum(lab[..., :1], 0)
    tints = chromaticity(lab)
    tints /= np.sqrt(1 + np.hypot(tints[..., :1], tints[..., 1:]) / 40)
    return np.dstack([f32(_LIGHTNESS_WEIGHT * 16) * np.sqrt(lightness + 8), tints])


def _outline_costs(colors: Floats) -> Floats:
    smooth = blur(colors, 0.6) * _EDGE_WEIGHTS
    down, across = np.diff(smooth, axis=0, append=smooth[-1:]), np.diff(smooth, axis=1, append=smooth[:, -1:])
    step = np.sqrt(np.einsum("...i,...i", down, down) + np.einsum("...i,...i", across, across))
    return np.asarray(f32(_EDGE_COST) + np.exp(-step / f32(_EDGE_STEP)), f32)


class _ColorVotes:
    """A bilateral grid whose colour axis is a palette: it counts the pixels of like colour near each pixel."""

    def __init__(self, colors: Floats) -> None:
        (height, width), flat = colors.shape[:2], colors.reshape(-1, 3)
        palette = k_means(few(flat), _PALETTE, np.random.default_rng(0))[0]
        # With heavy tails, a colour that no voter has goes to the side whose colours are nearer.
        self._affinity = (1 + squared_distances(palette, palette) / f32(6 * _COLOR_SIGMA**2)) ** -3
        rows, columns = scaled_shape(colors.shape, _CELLS)
        cells = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
        self._grid = rows, columns, len(palette)
        self._bins = cells * len(palette) + np.array([nearest(row, palette) for row in colors])

    def log_odds(self, inside: Array, outside: Array) -> Floats:
        ayes, noes = self._count(inside) + f32(1e-9), self._count(outside) + f32(1e-9)
        return np.asarray(np.log(ayes / noes).ravel()[self._bins])

    def _count(self, voters: Array) -> Floats:
        counts = np.bincount(self._bins[voters], minlength=int(np.prod(self._grid))).astype(f32)
        return np.asarray(blur(counts.reshape(self._grid), _CELL_SIGMA) @ self._affinity)


@kernel
def _minimize_variation(belief: Floats, flow: Floats, odds: Floats, costs: Floats, steps: int) -> None:
    """Primal-dual steps in place. `flow` is down and across, after a first row and column of zeros."""
    height, width = belief.shape
    ahead = belief.copy()
    for _ in range(steps):
        for y in range(height):
            row, below, down, across = ahead[y], ahead[min(y + 1, height - 1)], flow[0, y + 1, 1:], flow[1, y + 1, 1:]
            for x in range(width - 1):
                across[x] += f32(0.25) * (row[x + 1] - row[x])
            for x in range(width):
                moved = down[x] + f32(0.25) * (below[x] - row[x])
                scale = costs[y, x] / max(np.sqrt(moved * moved + across[x] * across[x]), costs[y, x])
                down[x], across[x] = moved * scale, across[x] * scale
            above, before = flow[0, y, 1:], flow[1, y + 1]
            for x in range(width):
                old = belief[y, x]
                new = old + f32(0.5) * (odds[y, x] + down[x] - above[x] + across[x] - before[x])
                belief[y, x] = new = min(max(new, f32(0)), f32(1))
                row[x] = new + new - old
