"""Every stage of colorizing a film, from its frames to a painter for each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import TypeAlias

import numpy as np

from retint.colorization.chroma import Chroma, ChromaPainter
from retint.colorization.colorizer import ColorizeOperation, already_in_color
from retint.colormap.levels import Levels
from retint.colormap.rendering import UNCHANGED
from retint.core.blas import serial_blas
from retint.io.picture import Picture, RenderPlan
from retint.io.video.source import Film, Frame, Kind
from retint.video.film_levels import fit_levels
from retint.video.hint_tracking import HintedShot, track_hints
from retint.video.keyframe_colors import KeyframeEstimator
from retint.video.keyframes import RESTART_INTERVAL, SHORTEST_GAP, choose_keyframes
from retint.video.prefetch import in_background, prefetch
from retint.video.propagation import ColoredFrame, propagate_colors
from retint.video.small_frames import SIDE, grid_side, is_blank, read_small_frames, with_motion
from retint.vision.filters import guided_coefficients
from retint.vision.monochrome import is_monochrome

Decision: TypeAlias = Callable[[Frame], RenderPlan]
"""The last step of a plan, which needs the frame."""
Plans: TypeAlias = Iterator[tuple[Decision, Kind | None]]
"""Each frame's plan, and the frame itself if it is small enough to be held until then."""

_DECODED_AHEAD = 2
_FOLLOWED_AHEAD = 2 * SHORTEST_GAP
"""Motion is followed through this many frames while a key frame is estimated."""
_KEYFRAMES_AT_ONCE = 2
"""Parts of an estimate use one core, so the next one starts beside it."""

_COLOR_SAMPLES = 9
"""So many frames say whether a whole film is in colour."""
_EDGE = 0.2
"""Colour follows steps in L*/100 from about this size. Following smaller ones would colour the grain."""


def colorizing_planner(operation: ColorizeOperation, film: Film[Kind]) -> Callable[[int], Plans[Kind]]:
    """The stages that are done once, before anything is written. Raises for a colour film, or hints that do not fit."""
    if not operation.recolor and _is_in_color(film):
        raise already_in_color(film.first.name)
    hinted = track_hints(operation, film)
    levels = fit_levels(film) if operation.levels else None
    return partial(colorizing_plans, operation, film, hinted=hinted, levels=levels)


def colorizing_plans(
    operation: ColorizeOperation,
    film: Film[Kind],
    start: int,
    hinted: Sequence[HintedShot] = (),
    levels: Levels | None = None,
) -> Plans[Kind]:
    """The stages that each frame passes through, from the one with this index on. They run side by side."""
    canvas, restart = film.first, start - start % RESTART_INTERVAL
    with ExitStack() as stack:
        estimator = KeyframeEstimator(
            operation, canvas.name, hinted, stack.enter_context(in_background(_KEYFRAMES_AT_ONCE))
        )
        small = read_small_frames(film, restart, grid_side(canvas, operation.detail))
        moving = with_motion(stack.enter_context(prefetch(small, _DECODED_AHEAD)))
        marked = choose_keyframes(moving, hinted)
        estimated = estimator.estimate_keyframes(marked)
        colored = propagate_colors(stack.enter_context(prefetch(estimated, _FOLLOWED_AHEAD)))
        for frame, held in islice(colored, start - restart, None):
            yield partial(_guided_plan, operation, canvas, frame, levels), held


@serial_blas()
def _is_in_color(film: Film[Frame]) -> bool:
    """Whether some of the samples are, and none is grey."""
    previews = (frame.picture().preview(SIDE).lab for frame in film.samples(_COLOR_SAMPLES))
    verdicts = (not is_monochrome(lab) for lab in previews if not is_blank(lab[..., 0]))
    return next(verdicts, False) and all(verdicts)


def _guided_plan(
    operation: ColorizeOperation, canvas: Picture, colored: ColoredFrame, levels: Levels | None, frame: Frame
) -> RenderPlan:
    """Paints the small frame's colours at full size, through a guided filter."""
    # Between a grey key frame and one in colour, as in a dissolve, the frame itself must say which it is.
    if colored.colors is None or (colored.borders_color and not is_monochrome(frame.picture().preview(SIDE).lab)):
        return RenderPlan(UNCHANGED)
    lines = guided_coefficients(colored.lightness * np.float32(0.01), colored.colors, 1, _EDGE**2)
    painter = ChromaPainter(Chroma(lines), canvas.space, canvas.height, canvas.width, levels)
    facts = {"references": list(colored.picked)} if colored.picked else {}
    return RenderPlan(painter, facts, estimated=operation.colorizer.method)
