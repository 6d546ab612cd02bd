"""Colorizing a film: which frames get the full model, and a painter for every frame."""

from collections.abc import Iterator
from itertools import islice
from math import sqrt

import cv2
import numpy as np

from retint.color.space import RgbSpace
from retint.colorization.chroma import Chroma, ChromaPainter
from retint.colorization.monochrome import is_monochrome
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.errors import FileError, SkippedError
from retint.core.progress import notice
from retint.io.picture import Picture, Repainting
from retint.io.video.film import Film, Frame
from retint.jobs.video.ahead import ahead
from retint.jobs.video.carrying import Sight, Span
from retint.models.colorizing import Colorizing
from retint.models.hints import Hints
from retint.models.painting import UNCHANGED
from retint.vision import cuts
from retint.vision.filters import guided_coefficients, resize

SIDE, _MOST_SIDE, _DETAILED_SIDE = 384, 480, 576
"""The longer side of the grid on which colour is carried: half the frame's, between the first two."""
_PIXELS_AHEAD = 12_000_000
"""Motion is followed while a key frame is estimated, through as many frames as hold this."""
_SHORTEST_GAP, _LONGEST_GAP = 20, 72
_MOST_CHANGE = 4.8
"""Times the frames since the last key frame: a slow change may grow less large than a quick one."""
_LONGEST_TAIL = 6
"""A shot that ends this soon after a key frame gets no other."""
_FRESH_START = 3 * _LONGEST_GAP
"""Every so many frames, a key frame owes nothing to the past, so that a resumed job can start there."""
_SAMPLES = 9
_UNSTEADY = 2
_EDGE = 0.11
"""Colour follows steps in L*/100 from about this size. Following smaller ones would colour the grain."""


def check_film(operation: Colorizing, film: Film[Frame]) -> None:
    first = film.first
    if first.path and operation.hints.fingerprint(first.path) != Hints.of(None, ()).fingerprint(first.path):
        raise FileError(f"{first.name}: hints fit one picture, not a film. Colorize a frame, and add it to --like.")
    if not operation.recolor and _is_in_color(film):
        raise SkippedError(f"{first.name}: skipped, because it is in colour. --recolor colorizes it anew.")


@serial_blas()
def _is_in_color(film: Film[Frame]) -> bool:
    """Whether some of the samples are, and none is grey. A black frame says nothing."""
    previews = (frame.picture().preview(SIDE).lab for frame in film.samples(_SAMPLES))
    verdicts = (not is_monochrome(lab) for lab in previews if lab[..., 0].std() > 2)
    return next(verdicts, False) and all(verdicts)


def colorizing_plans(operation: Colorizing, film: Film[Frame], start: int) -> Iterator[Repainting]:
    fresh = start - start % _FRESH_START
    return islice(_plans(operation, film, fresh), start - fresh, None)


def _plans(operation: Colorizing, film: Film[Frame], start: int) -> Iterator[Repainting]:
    canvas, shot = film.first, None
    lead = min(_SHORTEST_GAP, 1 + _PIXELS_AHEAD // (canvas.width * canvas.height))
    with ahead(_sights(film, start, _grid_side(canvas, operation.detail)), lead) as sights:
        for index, (frame, sight) in enumerate(sights, start):
            if shot is None or sight.steps is None:
                yield from shot.end() if shot else ()
                shot = _Shot(operation, canvas)
            yield from shot.add(index, frame, sight)
    yield from shot.end() if shot else ()


def _sights(film: Film[Frame], start: int, side: int) -> Iterator[tuple[Frame, Sight]]:
    lead, sight = min(start, cuts.REACH + 1), None
    small = ((frame, frame.lightness(side)) for frame in film.frames(start - lead))
    for (frame, lightness), is_cut in islice(cuts.with_cuts(small, lambda pair: pair[1]), lead, None):
        sight = Sight.of(lightness, None if is_cut else sight)
        yield frame, sight


def _grid_side(canvas: Picture, detail: int) -> int:
    """A squarer frame gets no more cells than a 16:9 one, so that it takes no more time or memory."""
    shorter, longer = sorted((canvas.width, canvas.height))
    side = min(max(longer / 2, SIDE), _MOST_SIDE) if detail == 1 else _DETAILED_SIDE
    return round(side * min(1.0, sqrt(longer / shorter * 9 / 16)))


def _well_inside(space: RgbSpace, lightness: Floats, colors: Floats) -> Floats:
    """Colours that the gamut also holds a little lighter and darker. On its rim, grain would make them flicker."""
    for shift in (_UNSTEADY, -_UNSTEADY):
        shown = space.lab_to_rgb(np.dstack([(lightness + shift).clip(0, 100), colors]))
        colors = space.rgb_to_lab(shown)[..., 1:]
    return np.ascontiguousarray(colors)


class _Shot:
    """Takes a shot's frames in order, and gives their plans as soon as the next key frame has come."""

    _latest: tuple[Frame, Sight]

    def __init__(self, operation: Colorizing, canvas: Picture) -> None:
        self._operation, self._canvas = operation, canvas
        self._span: Span | None = None
        self._has_color = False

    def add(self, index: int, frame: Frame, sight: Sight) -> Iterator[Repainting]:
        self._latest = frame, sight
        if self._span is not None:
            self._span.add(sight)
            # Key frames fall on a fixed beat, and between its beats where the picture has changed.
            if index % _FRESH_START and (
                len(self._span) < _SHORTEST_GAP
                or 0 < -index % _LONGEST_GAP < _SHORTEST_GAP
                or (index % _LONGEST_GAP and self._span.change * len(self._span) < _MOST_CHANGE)
            ):
                return
        yield from self._key_frame(remembers=index % _FRESH_START > 0)

    def end(self) -> Iterator[Repainting]:
        assert self._span is not None
        if len(self._span) > _LONGEST_TAIL:
            return self._key_frame(remembers=True)
        return self._finished(self._span.colored(None), has_color=self._has_color)

    def _key_frame(self, *, remembers: bool) -> Iterator[Repainting]:
        (frame, sight), span, had_color = self._latest, self._span, self._has_color
        lightness = sight.lightness
        try:
            estimate = self._operation.draft(frame.picture()).estimate
        except SkippedError:
            notice(f"{self._canvas.name}: parts that are in colour stay as they are. --recolor colorizes them.")
            colors, self._has_color = np.zeros((*lightness.shape, 2), np.float32), True
        else:
            lines = resize(estimate.chroma(None, self._operation.saturation).lines, estimate.lightness.shape)
            colors = resize(Chroma(lines).at(estimate.lightness), lightness.shape)
            colors, self._has_color = _well_inside(self._canvas.space, lightness, colors), False
        if span is not None and remembers and not had_color:
            colors = span.steadied(colors)
        self._span = Span(sight, colors)
        frames = iter([(lightness, colors)]) if span is None else span.colored(colors)
        return self._finished(frames, has_color=had_color or self._has_color)

    def _finished(self, frames: Iterator[tuple[Floats, Floats]], *, has_color: bool) -> Iterator[Repainting]:
        canvas = self._canvas
        for lightness, colors in frames:
            if has_color:
                yield Repainting(UNCHANGED)
                continue
            lines = cv2.merge(guided_coefficients(lightness * np.float32(0.01), colors, 1, _EDGE**2))
            painter = ChromaPainter(Chroma(lines), canvas.space, canvas.height, canvas.width)
            yield Repainting(painter, estimated=self._operation.colorizer.method)
