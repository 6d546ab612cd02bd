"""One tone curve for a whole flat film. One for each shot would jump wherever a flash is taken for a cut."""

from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from retint.colormap.levels import Levels
from retint.io.video.source import Film, Frame
from retint.video.small_frames import SIDE, is_blank, with_progress
from retint.vision.mounts import find_photograph

_STRIDE = 6
"""Every so many frames, one is measured."""
_WINDOW = 3
"""A median over so many measured frames removes flashes and blotches."""


def fit_levels(film: Film[Frame]) -> Levels | None:
    """Stretches the range that holds the tones of every shot. Blank frames, bars and borders do not count."""
    frames = with_progress(film.frames(0), film, "Measuring the tones of")
    planes = (frame.lightness(SIDE) for frame in islice(frames, 0, None, _STRIDE))
    ranges = [Levels.fit(each[find_photograph(each)]).before for each in planes if not is_blank(each)]
    if not ranges:
        return None
    lasting = np.median(sliding_window_view(np.array(ranges), min(_WINDOW, len(ranges)), axis=0), axis=2)
    return Levels.stretching(float(lasting.min()), float(lasting.max()))
