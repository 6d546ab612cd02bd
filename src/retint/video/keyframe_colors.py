"""The colours of a film's key frames."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from retint.color.space import RgbSpace
from retint.colorization.chroma import Chroma
from retint.colorization.colorizer import ColorizeOperation, Colorizer
from retint.colorization.estimate import Estimate
from retint.colorization.hint_propagation import HintSamples
from retint.colorization.pipeline import render_chroma
from retint.core.arrays import Floats
from retint.core.errors import SkippedError
from retint.core.progress import notice
from retint.core.wording import option
from retint.io.video.source import Kind
from retint.video.hint_matching import HintMatcher
from retint.video.hint_tracking import HintedShot, shot_with
from retint.video.keyframes import RESTART_INTERVAL
from retint.video.prefetch import Starter
from retint.video.propagation import Keyframe
from retint.video.small_frames import MotionFrame, SmallFrame
from retint.vision.filters import resize

_LIKEST, _LEAST_KEPT = 5, 3
"""Photos picked from a library serve on while they include so many of the likest."""
_GAMUT_MARGIN = 2
"""In L*: about the strength of grain."""


class KeyframeEstimator:
    """Runs the still colorizer on key frames, in the background."""

    def __init__(
        self, operation: ColorizeOperation, name: str, hinted: Sequence[HintedShot], start: Starter[Any]
    ) -> None:
        self._operation, self._name, self._hinted, self._start = operation, name, hinted, start
        self._picked: tuple[int, ...] = ()
        self._colorizer: Callable[[], Colorizer] = lambda: operation.colorizer
        self._shot: HintedShot | None = None
        self._matcher: Callable[[], HintMatcher] | None = None

    def estimate_keyframes(
        self, frames: Iterator[tuple[SmallFrame[Kind], MotionFrame, bool]]
    ) -> Iterator[tuple[MotionFrame, Keyframe | None, Kind | None]]:
        """Starts each key frame's estimate as it passes. Frames too large to be held are dropped here."""
        for frame, motion, is_key in frames:
            yield motion, self._started(frame) if is_key else None, frame.source if frame.source.is_small else None

    def _started(self, frame: SmallFrame[Kind]) -> Keyframe:
        restarts = frame.index % RESTART_INTERVAL == 0
        self._pick_references(frame.lightness, anew=restarts)
        self._enter_shot(frame.index)
        is_hinted = self._shot is not None and self._shot.has_hints_at(frame.index)
        colors = self._start(partial(self._colors, self._colorizer, self._matcher, frame))
        return Keyframe(colors, not (restarts or is_hinted), self._operation.colorizer.names_of(self._picked))

    def _pick_references(self, lightness: Floats, *, anew: bool) -> None:
        colorizer = self._operation.colorizer
        picked = colorizer.picked_for(lightness)
        if picked and (anew or len(set(self._picked).intersection(picked[:_LIKEST])) < _LEAST_KEPT):
            self._picked, self._colorizer = picked, cache(self._start(partial(colorizer.narrowed, picked)))

    def _enter_shot(self, index: int) -> None:
        shot = shot_with(index, self._hinted)
        if shot is not self._shot:
            self._shot = shot
            self._matcher = (
                cache(self._start(partial(HintMatcher, self._operation, shot, self._name))) if shot else None
            )

    def _colors(
        self, colorizer: Callable[[], Colorizer], matcher: Callable[[], HintMatcher] | None, frame: SmallFrame[Kind]
    ) -> Floats | None:
        operation = self._operation
        try:
            draft = colorizer().draft(frame.source.picture(), detail=operation.detail, recolor=operation.recolor)
        except SkippedError:
            notice(
                f"{self._name}: parts that are in colour stay as they are. {option('recolor', True)} colorizes them."
            )
            return None
        hints = matcher().hints_in(frame.index, draft.estimate) if matcher else HintSamples()
        colors = resize(_rendered(draft.estimate, hints, operation.saturation), frame.lightness.shape)
        return _inside_gamut(draft.picture.space, frame.lightness, colors)


def _rendered(estimate: Estimate, hints: HintSamples, saturation: float) -> Floats:
    """The a*b* of the working copy."""
    lines = resize(render_chroma(estimate, hints, saturation).lines, estimate.lightness.shape)
    return Chroma(lines).at(estimate.lightness)


def _inside_gamut(space: RgbSpace, lightness: Floats, colors: Floats) -> Floats:
    """Colours that the gamut also holds a little lighter and darker. On its rim, grain would make them flicker."""
    for shift in (_GAMUT_MARGIN, -_GAMUT_MARGIN):
        shown = space.lab_to_rgb(np.dstack([(lightness + shift).clip(0, 100), colors]))
        colors = space.rgb_to_lab(shown)[..., 1:]
    return np.ascontiguousarray(colors)
