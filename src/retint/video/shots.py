"""Dividing a film into shots, with a few frames of each to fit a colour map to."""

from collections.abc import Iterator

from retint.io.picture import Picture
from retint.io.video.source import Film, Frame
from retint.vision import cuts

_FITTED_FRAMES = 4
_LOOK_BACK = 256
_LEAST_CONTRAST = 0.6
"""A frame with less than this share of its shot's highest contrast is taken for part of a fade."""


def shots_from(film: Film[Frame], start: int) -> Iterator[tuple[list[Picture], int]]:
    """A few frames of each shot and the index of the next shot's first, from the shot with the frame `start` on.

    That shot is read from its beginning, so that it gets the same map wherever a run starts.
    """
    back = _LOOK_BACK
    while True:
        first = max(0, start - back)
        shots = (shot for shot in _shots(film, first) if shot[2] > start)
        for samples, begin, end in shots:
            if first and begin <= first + cuts.REACH + 1:
                break
            yield [frame.picture() for frame in _without_fades(samples)], end
        else:
            return
        back *= 8


def _shots(film: Film[Frame], start: int) -> Iterator[tuple[list[Frame], int, int]]:
    """For each shot a few evenly spread frames, the index of its first frame, and that of the next shot's."""
    samples: list[Frame] = []
    begin, index, stride = start, start, 1
    marked = cuts.with_cuts(film.frames(start), lambda frame: frame.lightness(cuts.SIDE))
    for index, (frame, is_cut) in enumerate(marked, start):
        if is_cut and samples:
            yield samples, begin, index
            samples, begin, stride = [], index, 1
        if (index - begin) % stride == 0:
            samples.append(frame)
            if len(samples) > 2 * _FITTED_FRAMES:
                samples, stride = samples[::2], 2 * stride
    if samples:
        yield samples, begin, index + 1


def _without_fades(samples: list[Frame]) -> list[Frame]:
    """A few from all over the shot, but not from a fade, whose colours are not the shot's own."""
    contrasts = [frame.lightness(cuts.SIDE).std() for frame in samples]
    clear = [frame for frame, each in zip(samples, contrasts, strict=True) if each >= _LEAST_CONTRAST * max(contrasts)]
    count = min(_FITTED_FRAMES, len(clear))
    return [clear[int((number + 0.5) * len(clear) / count)] for number in range(count)]
