"""What a camera or scanner did to the colours, and undoing it.

The model is a camera's usual order: a colour matrix on linear light, one tone curve for all channels, then saturation
and black levels on the encoded values. A ColorChecker determines all of it. Without one, the chart still shows the
contrast, if the light is uneven, and a part of the saturation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.difference import delta_e
from retint.color.space import SRGB, RgbSpace
from retint.core.arrays import Floats
from retint.printing.color_checker import EDITIONS, ColorChecker
from retint.printing.illumination import Illumination, LightRegression
from retint.printing.pcs import from_pcs
from retint.printing.sampling import CLIPPED

_RAMP = np.linspace(0, 1, 257)
_LEGENDRE = np.polynomial.legendre.legvander(_RAMP[:-1] + _RAMP[1:] - 1, 4)[:, 1:]

# How far cameras are expected to be from doing nothing, as standard deviations.
_TONE_SPREADS = (0.3, 0.4, 0.08, 0.05)
_SATURATION_SPREAD = 0.25
_MATRIX_SPREAD = 0.08
_BLACK_SPREAD, _BLACK_TINT_SPREAD = 0.01, 0.01
_GRADIENT_SPREAD = 0.01
"""Of the light across the ColorChecker, beyond what the print suggests, for each standard deviation of its places."""
_PATCH_ERROR = 0.5
"""In L*a*b*: how well a patch is known, from the card's own tolerance and the scan's noise."""
_CHROMA_TOLERANCE = 0.03
"""Its growth in a* and b* with chroma, about as in CIEDE2000."""
_CRUSHED = 0.001
"""Linear. A channel below this may have been cut off at black."""

# Without a ColorChecker.
_CONTRAST = np.array([0, -0.15, 0, 0])
"""A usual S-curve. The light cannot reveal a power law, so the curve is taken to have this shape."""
LEAST_UNEVENNESS = 0.1
"""In more even light, the same colour is not seen at enough different exposures."""
_LEAST_CONTRAST = 0.6
"""A smaller multiple of the S-curve is within the error of the estimate, and is left alone."""
_BRIGHTEST_INK = 1.03
"""No print reflects more green or blue than its paper, but for noise. Yellow ink does exceed it in sRGB's red."""
_VIVID = 15
_SATURATIONS = np.arange(0, 0.4, 0.02)
"""The least of these that brings the colours above that chroma under the limit is taken out."""


@dataclass(frozen=True, eq=False)
class Camera:
    space: RgbSpace
    """Of the file, in which the curve and the saturation were applied."""
    tone: Floats = field(default_factory=lambda: np.zeros(4))
    """The logarithm of the curve's slope, in Legendre polynomials. The second is minus the contrast."""
    saturation: float = 0.0
    """The logarithm of its factor."""
    black: Floats = field(default_factory=lambda: np.zeros(3))
    matrix: Floats = field(default_factory=lambda: np.eye(3))
    """From the linear values before the curve to true ones."""
    misfit: float | None = None
    """The median CIEDE2000 that it leaves on the ColorChecker, if it was fitted to one."""

    def undone(self, seen: Floats) -> Floats:
        """(n, 3) linear sRGB in the file to linear sRGB in the scene."""
        to_space = self.space.from_xyz @ SRGB.to_xyz
        encoded = _encoded(seen @ to_space.T)
        encoded = (encoded - self.black) / (1 - self.black)
        grey = encoded.mean(1, keepdims=True)
        encoded = grey + (encoded - grey) * np.exp(-self.saturation)
        curve = np.r_[0, np.exp(_LEGENDRE @ self.tone).cumsum()]
        straight = np.interp(encoded, curve / curve[-1], _RAMP) + encoded - encoded.clip(0, 1)
        return np.asarray(_linear(straight) @ (np.linalg.inv(to_space) @ self.matrix).T)


def fit_to_color_checker(checker: ColorChecker, regression: LightRegression, space: RgbSpace) -> Camera:
    """Fit all of the model, to whichever edition of the card it fits better."""
    camera = Camera(space)
    for _ in range(2):  # the light on the card follows from that on the print, which depends on the camera
        light, _ = regression.fit(camera.undone(regression.samples.seen))
        fits = [_fit_edition(checker, from_pcs(edition), light, space) for edition in EDITIONS]
        camera = min(fits, key=lambda fit: fit.misfit or 0)
    return camera


def fit_to_chart(regression: LightRegression, space: RgbSpace) -> Camera:
    """Radiometric self-calibration: a tone curve makes the light seem to fall off more in some tones than in others."""
    samples, plain = regression.samples, Camera(space)
    camera, (light, _) = plain, regression.fit(samples.seen)
    if light.unevenness > LEAST_UNEVENNESS:
        contrast, step = 0.0, 0.05
        nudged = Camera(space, step * _CONTRAST).undone
        for _ in range(3):
            linear, gain = camera.undone(samples.seen), light.gain(samples.places)
            effect = linear_to_lab(nudged(linear / gain)) - linear_to_lab(nudged(linear) / gain)
            light, (more,) = regression.fit(linear, effect[:, :1] / step)
            contrast += more
            camera = Camera(space, contrast * _CONTRAST)
        camera = camera if contrast > _LEAST_CONTRAST else plain
        light, _ = regression.fit(camera.undone(samples.seen))
    white, vivid = samples.white, np.hypot(*samples.sent[:, 1:].T) > _VIVID
    for saturation in _SATURATIONS if white.any() and vivid.any() else ():
        camera = replace(camera, saturation=float(saturation))
        linear = light.removed(camera.undone(samples.seen), samples.places)
        if np.quantile(linear[vivid, 1:] / np.median(linear[white, 1:], 0), 0.99, 0).max() < _BRIGHTEST_INK:
            break
    return camera


def _fit_edition(checker: ColorChecker, true: Floats, light: Illumination, space: RgbSpace) -> Camera:
    seen, in_file = lab_to_linear(checker.seen), lab_to_linear(checker.seen, space)
    usable = ((in_file > _CRUSHED) & (in_file < CLIPPED)).all(1)  # a clipped patch says nothing exact
    offsets = checker.places - checker.places.mean(0)
    gains, across = np.exp(offsets @ light.weights[0, :2])[:, None], offsets / offsets.std(0)
    groups = _TONE_SPREADS, [_SATURATION_SPREAD, _BLACK_SPREAD], [_BLACK_TINT_SPREAD] * 3, [_MATRIX_SPREAD] * 9
    spreads = np.concatenate([*groups, [1] * 3, [_GRADIENT_SPREAD] * 2])

    def unpacked(scores: Floats) -> tuple[Camera, Floats]:
        tone, (saturation, black), tint, mix, balance, gradient = np.split(scores * spreads, [4, 6, 9, 18, 21])
        camera = Camera(space, tone, saturation, black + tint, np.eye(3) + mix.reshape(3, 3))
        # The card may be lit more or less than the print, so its exposure is no part of the camera.
        camera = replace(camera, matrix=camera.matrix * np.exp(balance - balance.mean()))
        return camera, linear_to_lab(camera.undone(seen) / gains * np.exp(balance.mean() + across @ gradient)[:, None])

    def errors(scores: Floats) -> Floats:
        weights = np.ones((24, 3))
        weights[:, 1:] = 1 / (1 + _CHROMA_TOLERANCE * np.hypot(true[:, 1:2], true[:, 2:]))
        return np.asarray(((unpacked(scores)[1] - true) * weights)[usable].ravel() / _PATCH_ERROR)

    camera, fitted = unpacked(_least_squares(errors, len(spreads)))
    return replace(camera, misfit=float(np.median(np.where(usable, delta_e(fitted, true), np.inf))))


def _least_squares(errors: Callable[[Floats], Floats], count: int) -> Floats:
    """Gauss-Newton with a Cauchy loss, for `count` unknowns that are expected to be standard normal."""
    scores, step = np.zeros(count), 1e-3
    for _ in range(15):
        now = errors(scores)
        jacobian = np.array([errors(scores + nudge) - now for nudge in np.eye(count) * step]) / step
        weighted = jacobian / (1 + now**2 / (4 + 9 * np.median(now**2))) if len(now) else jacobian
        change = np.linalg.solve(weighted @ jacobian.T + np.eye(count), weighted @ now + scores)
        scores = scores - change / max(1, np.abs(change).max())
    return scores


def _encoded(linear: Floats) -> Floats:
    """The sRGB curve, continued beyond 0 and 1."""
    return np.where(linear > 0.0031308, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055, 12.92 * linear)


def _linear(encoded: Floats) -> Floats:
    return np.where(encoded > 0.04045, (np.abs(encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
