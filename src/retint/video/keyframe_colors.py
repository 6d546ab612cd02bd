"""The colours of a film's key frames."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from retint.color.space import RgbSpace
from retint.colorization.chroma import Chroma
from retint.colorization.colorizer import ColorizeOperation, Colorizer
from retint.colorization.hint_propagation import HintSamples
from retint.colorization.pipeline import render_chroma
from retint.core.arrays import Floats
from retint.core.errors import SkippedError
from retint.core.progress import notice
from retint.core.wording import option
from retint.io.video.source import Frame
from retint.video.keyframes import FRESH_START
from retint.video.prefetch import Starter
from retint.vision.filters import resize

Key: TypeAlias = Callable[[], Floats | None]
"""Waits for a key frame's a*b* on the grid of its lightness. None if it has colours of its own."""

_LIKEST, _STILL_FITTING = 5, 3
"""Photos picked from a library serve on while they include so many of the likest."""
_UNSTEADY = 2


class Estimator:
    """Takes the key frames in order."""

    def __init__(self, operation: ColorizeOperation, name: str, start: Starter[Any]) -> None:
        self._operation, self._name, self._start = operation, name, start
        self._picked: set[int] = set()
        self._colorizer: Callable[[], Colorizer] = lambda: operation.colorizer

    def started(self, index: int, frame: Frame, lightness: Floats) -> Key:
        colorizer = self._operation.colorizer
        picked = colorizer.picked_for(lightness)
        kept = len(self._picked.intersection(picked[:_LIKEST]))
        if picked and (index % FRESH_START == 0 or kept < _STILL_FITTING):
            self._picked, self._colorizer = set(picked), cache(self._start(partial(colorizer.narrowed, picked)))
        return self._start(partial(self._colors, self._colorizer, frame, lightness))

    def _colors(self, colorizer: Callable[[], Colorizer], frame: Frame, lightness: Floats) -> Floats | None:
        operation = self._operation
        try:
            draft = colorizer().draft(frame.picture(), detail=operation.detail, recolor=operation.recolor)
        except SkippedError:
            notice(
                f"{self._name}: parts that are in colour stay as they are. {option('recolor', True)} colorizes them."
            )
            return None
        estimate = draft.estimate
        lines = resize(render_chroma(estimate, HintSamples(), operation.saturation).lines, estimate.lightness.shape)
        colors = resize(Chroma(lines).at(estimate.lightness), lightness.shape)
        return _well_inside(draft.picture.space, lightness, colors)


def _well_inside(space: RgbSpace, lightness: Floats, colors: Floats) -> Floats:
    """Colours that the gamut also holds a little lighter and darker. On its rim, grain would make them flicker."""
    for shift in (_UNSTEADY, -_UNSTEADY):
        shown = space.lab_to_rgb(np.dstack([(lightness + shift).clip(0, 100), colors]))
        colors = space.rgb_to_lab(shown)[..., 1:]
    return np.ascontiguousarray(colors)
