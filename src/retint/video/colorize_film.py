"""Colorizing a film: from the colours of key frames to a painter for every frame."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from math import sqrt
from pathlib import Path
from typing import TypeAlias, TypeVar

import cv2
import numpy as np

from retint.colorization.chroma import Chroma, ChromaPainter
from retint.colorization.colorizer import ColorizeOperation
from retint.colorization.hints import Hints
from retint.colormap.rendering import UNCHANGED
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.errors import FileError, SkippedError
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan
from retint.io.video.source import Film, Frame
from retint.video.keyframe_colors import Estimator, Key
from retint.video.keyframes import FRESH_START, SHORTEST_GAP, with_keyframes
from retint.video.prefetch import in_background, prefetch
from retint.video.propagation import MotionFrame, Span
from retint.vision import cuts
from retint.vision.filters import guided_coefficients
from retint.vision.monochrome import is_monochrome

Kind = TypeVar("Kind", bound=Frame)
Decision: TypeAlias = Callable[[Frame], RenderPlan]
"""The last step of a plan, which needs the frame."""

SIDE, _MOST_SIDE, _DETAILED_SIDE = 384, 480, 576
"""The longer side of the grid on which colour is carried: half the frame's, between the first two."""
_LEAD = 2 * SHORTEST_GAP
"""Motion is followed through this many frames while a key frame is estimated."""
_KEYS_AT_ONCE = 2
"""Parts of an estimate use one core, so the next one starts beside it."""
_SAMPLES = 9
_EDGE = 0.2
"""Colour follows steps in L*/100 from about this size. Following smaller ones would colour the grain."""


def check_film(operation: ColorizeOperation, film: Film[Frame]) -> None:
    first = film.first
    path = first.path or Path()
    if operation.hints.fingerprint(path) != Hints.of(None, ()).fingerprint(path):
        raise FileError(
            f"{first.name}: hints fit one picture, not a film. Colorize a frame, and add it to {option('like')}."
        )
    if not operation.recolor and _is_in_color(film):
        raise SkippedError(
            f"{first.name}: skipped, because it is in colour. {option('recolor', True)} colorizes it anew."
        )


@serial_blas()
def _is_in_color(film: Film[Frame]) -> bool:
    """Whether some of the samples are, and none is grey. A black frame says nothing."""
    previews = (frame.picture().preview(SIDE).lab for frame in film.samples(_SAMPLES))
    verdicts = (not is_monochrome(lab) for lab in previews if lab[..., 0].std() > 2)
    return next(verdicts, False) and all(verdicts)


def colorizing_plans(
    operation: ColorizeOperation, film: Film[Kind], start: int
) -> Iterator[tuple[Decision, Kind | None]]:
    """Each frame's plan, and the frame itself if it is small enough to wait for that."""
    fresh = start - start % FRESH_START
    return islice(_plans(operation, film, fresh), start - fresh, None)


def _plans(operation: ColorizeOperation, film: Film[Kind], start: int) -> Iterator[tuple[Decision, Kind | None]]:
    canvas, kept = film.first, deque[Kind | None]()
    with ExitStack() as stack:
        estimator = Estimator(operation, canvas.name, stack.enter_context(in_background(_KEYS_AT_ONCE)))
        small = stack.enter_context(prefetch(_small_frames(film, start, _grid_side(canvas, operation.detail)), 2))

        def followed() -> Iterator[tuple[MotionFrame, Key | None]]:
            for index, (frame, sight, is_key) in enumerate(with_keyframes(_sights(small), start), start):
                kept.append(frame if frame.is_small else None)
                yield sight, estimator.started(index, frame, sight.lightness) if is_key else None

        for carried in _carried(stack.enter_context(prefetch(followed(), _LEAD)), start):
            yield partial(_repainting, operation, canvas, *carried), kept.popleft()


def _small_frames(film: Film[Kind], start: int, side: int) -> Iterator[tuple[tuple[Kind, Floats], bool]]:
    """Each frame with its small copy's lightness, and whether it begins a shot."""
    lead = min(start, cuts.REACH + 1)
    small = ((frame, frame.lightness(side)) for frame in film.frames(start - lead))
    return islice(cuts.with_cuts(small, lambda pair: pair[1]), lead, None)


def _sights(small: Iterator[tuple[tuple[Kind, Floats], bool]]) -> Iterator[tuple[Kind, MotionFrame]]:
    sight = None
    for (frame, lightness), is_cut in small:
        sight = MotionFrame.of(lightness, None if is_cut else sight)
        yield frame, sight


def _grid_side(canvas: Picture, detail: int) -> int:
    """A squarer frame gets no more cells than a 16:9 one, so that it takes no more time or memory."""
    shorter, longer = sorted((canvas.width, canvas.height))
    side = min(max(longer / 2, SIDE), _MOST_SIDE) if detail == 1 else _DETAILED_SIDE
    return round(side * min(1.0, sqrt(longer / shorter * 9 / 16)))


def _carried(frames: Iterator[tuple[MotionFrame, Key | None]], start: int) -> Iterator[tuple[Floats, Floats, int]]:
    """As soon as the next key frame has come: each frame's lightness and colours, and how many of the two key frames
    around it are in colour already. A shot's first frame and its tail count their one key frame twice.
    """
    span, had_color = None, False

    def ended(span: Span | None, last: Floats | None, has_color: bool) -> Iterator[tuple[Floats, Floats, int]]:
        return ((*planes, had_color + has_color) for planes in (span.colored(last) if span else ()))

    for index, (sight, key) in enumerate(frames, start):
        if span is None or sight.steps is None:
            yield from ended(span, None, had_color)
            span = None
        else:
            span.add(sight)
        if key is None:
            continue
        colors = key()
        if span is None:
            yield sight.lightness, np.zeros((1, 1, 2), np.float32) if colors is None else colors, 2 * (colors is None)
        else:
            if colors is not None and index % FRESH_START:
                colors = span.steadied(colors)
            yield from ended(span, colors, colors is None)
        span, had_color = Span(sight, colors), colors is None
    yield from ended(span, None, had_color)


def _repainting(
    operation: ColorizeOperation, canvas: Picture, lightness: Floats, colors: Floats, keys_in_color: int, frame: Frame
) -> RenderPlan:
    """Between a grey key frame and one in colour, as in a dissolve, the frame itself must say which it is."""
    if keys_in_color == 2 or (keys_in_color and not is_monochrome(frame.picture().preview(SIDE).lab)):
        return RenderPlan(UNCHANGED)
    lines = cv2.merge(guided_coefficients(lightness * np.float32(0.01), colors, 1, _EDGE**2))
    painter = ChromaPainter(Chroma(lines), canvas.space, canvas.height, canvas.width)
    return RenderPlan(painter, estimated=operation.colorizer.method)
