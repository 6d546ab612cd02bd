"""What a few loosely paired objects say about the light and the grade: a Gaussian process on their colours.

An object differs from its partner because of the grade, which all objects share, and because it is another
object. The second part is noise. Objects get shifts of their own only if no grade explains the differences.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from retint.color.baking import LabMap
from retint.core.arrays import Array, Floats
from retint.matching.optimal_transport import SceneObject

_TONES = 4
"""Each object is seen as this many colours, from its shadows to its highlights."""
_HYPOTHESES = np.array([(1, 0), (2.5, 0), (6, 0), (1, 1), (2.5, 1), (1, 2.5), (2.5, 2.5)])
"""The size of the grade and of the objects' own shifts, as multiples of their usual sizes."""
_IMPLAUSIBILITY = 1.2 * np.log2(_HYPOTHESES[:, 0]) + 5 * (_HYPOTHESES[:, 1] > 0)
_OWN_LIGHTNESS, _OWN_CHROMA = 5, 10
_OWN_REACH = np.array([40, 25, 25])


@dataclass(frozen=True)
class _Evidence:
    """Colours, their partners', and the covariance of the error in L* and in each of a* and b*."""

    before: Floats
    after: Floats
    lightness_noise: Floats
    chroma_noise: Floats


def infer_grade(objects: list[SceneObject], ends: tuple[Floats, Floats] | None) -> LabMap:
    """`ends` are the (2, 3) darkest and lightest colours of the source and of the reference."""
    exposure = _exposure(objects)
    evidence = [_of_object(each, each.partner, exposure) for each in objects if each.partner is not None]
    evidence += _of_ends(*ends) if ends else []
    if not evidence:
        return lambda lab: lab
    before = np.vstack([each.before for each in evidence])
    shifts = np.vstack([each.after for each in evidence]) - before
    owners = np.repeat(np.arange(len(evidence)), [len(each.before) for each in evidence])
    own = _own_kernel([each for each in objects if each.role != "paired"], before)
    tones, tints, near = _tone_terms(before), _tint_terms(before), own(before)
    tone, own_lightness = _solve(
        tones @ tones.T,
        _OWN_LIGHTNESS**2 * near,
        _block_diagonal([each.lightness_noise for each in evidence]),
        shifts[:, 0],
        owners,
    )
    tint, own_chroma = _solve(
        tints @ tints.T,
        _OWN_CHROMA**2 * np.kron(np.eye(2), near),
        _block_diagonal([each.chroma_noise for each in evidence] * 2),
        shifts[:, 1:].T.ravel(),
        np.tile(owners, 2),
    )
    pulls = np.column_stack([_OWN_LIGHTNESS**2 * own_lightness, _OWN_CHROMA**2 * own_chroma.reshape(2, -1).T])

    def graded(lab: Floats) -> Floats:
        shared = np.r_[_tone_terms(lab) @ (tone @ tones), _tint_terms(lab) @ (tint @ tints)].reshape(3, -1).T
        return np.asarray(lab + shared + own(lab) @ pulls, np.float32)

    return graded


def _exposure(objects: list[SceneObject]) -> float:
    """By how much more light scales L* + 16, going by all that is not a person."""
    sums = np.full(2, 1e-3)
    for each in objects:
        if each.role == "paired" and each.partner is not None:
            sums += each.mass * (np.array([each.colors[:, 0].mean(), each.partner[:, 0].mean()]) + 16)
    return float(sums[1] / sums[0])


def _of_object(found: SceneObject, partner: Floats, exposure: float) -> _Evidence:
    before, after = (colors.reshape(_TONES, -1, 3).mean(1) for colors in (found.colors, partner))
    mixed = sum(colors[:, 1:].var(0).sum() for colors in (found.colors, partner))
    doubt = max(16 * min(found.mass, 3 * found.area), 1e-3) ** -0.85 * np.exp(6 * (0.7 - found.similarity))
    middle = ((before[:, 0] + after[:, 0]) / 200).clip(0, 1)
    room = 0.3 + 1.4 * np.sqrt(middle * (1 - middle))  # near black and white, things cannot differ much
    contrast = 0.12 * (before[:, 0] - before[:, 0].mean())
    lightness_noise = (8**2 + np.outer(contrast, contrast) + 4**2 * np.eye(_TONES)) * np.outer(room, room)
    chroma = np.hypot(before[:, 1], before[:, 2])
    room = room * np.sqrt(2.4**2 + (0.09 * chroma) ** 2 + 0.17 * mixed)
    chroma_noise = (1 + 0.7 * np.eye(_TONES)) * np.outer(room, room)
    if found.role == "person":  # skin of every tone has much the same hue, so only its hue tells of the light
        after[:, 1:] *= (chroma / (np.hypot(after[:, 1], after[:, 2]) + 1e-6))[:, None]
        after[:, 0] = (before[:, 0] + 16) * exposure - 16
        return _Evidence(before, after, lightness_noise / 8, 8 * chroma_noise)
    return _Evidence(before, after, doubt * lightness_noise, doubt * chroma_noise)


def _of_ends(before: Floats, after: Floats) -> list[_Evidence]:
    """Most pictures have something nearly black and something nearly white."""
    lightness_noise = 3**2 + (0.4 * before[0, 0]) ** 2, 4.7**2
    chroma_noise = 1.8**2 + (before[:, 1:] ** 2).sum(1) / 4
    return [
        _Evidence(before[[end]], after[[end]], np.eye(1) * lightness_noise[end], np.eye(1) * chroma_noise[end])
        for end in (0, 1)
    ]


def _tone_terms(lab: Floats) -> Floats:
    """Exposure, without and with a shoulder; mid-tones, contrast, black, white; lightness by colour."""
    t = (lab[:, 0] / 100).clip(0, 1)
    curves = (
        6 * t * (1 - t**6),
        4 * np.sin(np.pi * t),
        3.4 * np.sin(2 * np.pi * t),
        3.4 * (1 - t) ** 3,
        2 * t**3,
    )
    return np.column_stack([4 * t, *curves, lab[:, 1:] / 30])


def _tint_terms(lab: Floats) -> Floats:
    """Rows for a*, then rows for b*: a cast, split toning, tinted ends, a mix of the two, saturation."""
    t = (lab[:, 0] / 100).clip(0, 1)
    cast = 3 * t**0.6 * (1 - t**8)
    each = np.column_stack(
        [cast, np.sin(np.pi * t), np.sin(2 * np.pi * t), (1 - t) ** 2 / 2, t**4 / 2, 0.06 * lab[:, 1:]]
    )
    return np.column_stack([np.kron(np.eye(2), each), 0.1 * lab[:, 1:].T.ravel()])


def _nearness(one: Floats, other: Floats) -> Floats:
    one, other = one / _OWN_REACH, other / _OWN_REACH
    return np.asarray(np.exp(one @ other.T - ((one * one).sum(1)[:, None] + (other * other).sum(1)) / 2))


def _own_kernel(bystanders: list[SceneObject], seen: Floats) -> Callable[[Floats], Floats]:
    """The covariance of own shifts between any colours and those seen, given that bystanders get none."""
    anchors = np.array([each.colors.reshape(_TONES, -1, 3).mean(1) for each in bystanders]).reshape(-1, 3)
    slack = np.repeat([0.02 if each.role == "person" else 0.2 / each.area for each in bystanders], _TONES)
    held = np.linalg.solve(_nearness(anchors, anchors) + np.diag(slack), _nearness(anchors, seen))
    return lambda lab: _nearness(lab, seen) - _nearness(lab, anchors) @ held


def _block_diagonal(blocks: list[Floats]) -> Floats:
    whole = np.zeros((sum(map(len, blocks)),) * 2)
    for block, end in zip(blocks, np.cumsum([len(block) for block in blocks]), strict=True):
        whole[end - len(block) : end, end - len(block) : end] = block
    return whole


def _solve(shared: Floats, own: Floats, noise: Floats, shifts: Floats, owners: Array) -> tuple[Floats, Floats]:
    """The weights of both kernels, averaged over the hypotheses, with Student's t errors for each object."""
    sizes, doubts = _HYPOTHESES**2, np.ones(owners.max() + 1)
    for _ in range(2):
        covariances = np.tensordot(sizes, [shared, own], 1) + noise * doubts[owners, None]
        solutions = np.linalg.solve(covariances, shifts)
        logs = -(np.linalg.slogdet(covariances)[1] + solutions @ shifts) / 2 - _IMPLAUSIBILITY
        odds = np.exp(logs - logs.max())
        of_shared, of_own = sizes.T * (odds / odds.sum()) @ solutions
        errors = shifts - shared @ of_shared - own @ of_own
        misfits = np.bincount(owners, errors * np.linalg.solve(noise, errors))
        doubts = np.maximum((4 + misfits) / (4 + np.bincount(owners)), 0.6)
    return of_shared, of_own
