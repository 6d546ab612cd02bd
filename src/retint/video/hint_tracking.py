"""A first pass over a film with hints: the shots that they are in, and where motion takes each hinted spot."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from retint.color.space import lab_to_bytes
from retint.colorization.colorizer import ColorizeOperation
from retint.colorization.hint_propagation import HintSamples
from retint.colorization.pipeline import SIDE
from retint.core.arrays import Floats, Pixels
from retint.core.blas import serial_blas
from retint.core.errors import FileError
from retint.io.video.sequence import Sequence
from retint.io.video.source import Film, Frame
from retint.video.small_frames import SmallFrame, grid_side, read_small_frames, with_progress
from retint.vision.components import k_means, nearest
from retint.vision.cuts import is_same_view
from retint.vision.filters import resize, scaled_shape
from retint.vision.motion import optical_flow, standardized

_FLOW_SIDE = 192
"""Small, since a track need only say roughly where to look."""
_REACH = 500
"""A spot is tracked through so many frames each way, which bounds the memory. Further off, its last place counts."""
_LONGEST_FLASH = 4
"""A shot goes on if its view returns after at most so many frames."""
MOST_SPOTS = 48
"""Of one frame. Painted strokes are thinned to these."""
_COLOR_SCALE = 40
"""In thinning, this distance in a*b* counts like the picture's side, so that each colour keeps a spot."""


@dataclass(frozen=True, eq=False)
class Track:
    """The hints of one frame."""

    index: int
    picture: Pixels
    """The frame's working copy."""
    hints: HintSamples
    spots: HintSamples
    """A few of the hints, which stand for all in the other frames."""
    earlier: list[Floats]
    later: list[Floats]
    """The spots' places in this frame and, one by one, in those before and after it. They may leave the picture."""

    def places_in(self, index: int) -> Floats:
        places = self.later if index > self.index else self.earlier
        return places[min(abs(index - self.index), len(places) - 1)]


@dataclass(frozen=True, eq=False)
class HintedShot:
    indices: range
    tracks: list[Track]

    def has_hints_at(self, index: int) -> bool:
        return any(track.index == index for track in self.tracks)


def shot_with(index: int, shots: Iterable[HintedShot]) -> HintedShot | None:
    return next((shot for shot in shots if index in shot.indices), None)


def track_hints(operation: ColorizeOperation, film: Film[Frame]) -> list[HintedShot]:
    """Reads the film up to the end of the last shot with hints, and not at all if there are none."""
    canvas, source = film.first, film.first.path
    if isinstance(film, Sequence):
        operation.hints.refuse_layers_named_like(film.paths)
        source = film.paths[0].absolute().parent
    hints = {number - 1: each for number, each in operation.hints.samples_by_frame(source, canvas).items()}
    if not hints:
        return []
    frames = read_small_frames(film, 0, grid_side(canvas, operation.detail))
    with closing(with_progress(frames, film, "Following the hints in")) as reported:
        shots = _tracked_shots(_without_flashes(reported), hints, SIDE * operation.detail)
    if (count := shots[-1].indices.stop) <= max(hints):
        raise FileError(f"{canvas.name}: a hint is for frame {max(hints) + 1}, but the film ends with frame {count}.")
    return [shot for shot in shots if shot.tracks]


def _without_flashes(frames: Iterator[SmallFrame[Frame]]) -> Iterator[SmallFrame[Frame]]:
    """A flash or a damaged frame looks like two cuts, but must not end a hint. The frame before it stands in for it."""
    coming, last = deque(islice(frames, _LONGEST_FLASH + 1)), None
    while coming:
        if last and coming[0].begins_shot:
            cuts = (at for at, frame in enumerate(coming) if at and frame.begins_shot)
            if back := next((at for at in cuts if is_same_view(coming[at].lightness, last.lightness)), 0):
                for at in range(back):
                    coming[at] = replace(coming[at], lightness=last.lightness, begins_shot=False)
                coming[back] = replace(coming[back], begins_shot=False)
        yield (last := coming.popleft())
        coming.extend(islice(frames, 1))


def _tracked_shots(
    frames: Iterator[SmallFrame[Frame]], hints: Mapping[int, HintSamples], side: int
) -> list[HintedShot]:
    """All shots up to the last with hints."""
    shots, begin, end, previous = [], 0, 0, None
    tracks, flows = list[Track](), deque[Floats](maxlen=_REACH)
    for frame in frames:
        if frame.begins_shot:
            if frame.index > max(hints):
                break
            shots.append(HintedShot(range(begin, end), tracks))
            begin, previous, tracks = frame.index, None, []
            flows.clear()
        end = frame.index + 1
        if all(abs(frame.index - index) > _REACH for index in hints):
            previous = None
            continue
        small = standardized(resize(frame.lightness, scaled_shape(frame.lightness.shape, _FLOW_SIDE)))
        if previous is not None:
            flows.append((optical_flow(small, previous)[..., ::-1] / small.shape).astype(np.float16))
            for track in tracks:
                if frame.index - track.index <= _REACH:
                    track.later.append(_advanced(track.later[-1], flows[-1]))
        previous = small
        if frame.index in hints and len(hints[frame.index].places):
            tracks.append(_tracked_back(frame, hints[frame.index], flows, side))
    return [*shots, HintedShot(range(begin, end), tracks)]


def _tracked_back(frame: SmallFrame[Frame], hints: HintSamples, flows: deque[Floats], side: int) -> Track:
    """`flows` are the backward flows of the frames up to this one."""
    spots = _thinned(hints)
    earlier = [spots.places]
    for flow in reversed(flows):
        earlier.append(earlier[-1] + _sampled(flow, earlier[-1]))
    picture = lab_to_bytes(frame.source.picture().preview(side).lab)
    return Track(frame.index, picture, hints, spots, earlier, [spots.places])


@serial_blas()
def _thinned(hints: HintSamples) -> HintSamples:
    if len(hints.places) <= MOST_SPOTS:
        return hints
    rows = np.hstack([hints.places, hints.colors / _COLOR_SCALE])
    chosen = np.unique(nearest(k_means(rows, MOST_SPOTS, np.random.default_rng(0))[0], rows))
    return HintSamples(hints.places[chosen], hints.colors[chosen])


def _advanced(places: Floats, flow: Floats) -> Floats:
    """From the previous frame into the one whose backward flow this is."""
    return np.asarray(places - _sampled(flow, places - _sampled(flow, places)))


def _sampled(flow: Floats, places: Floats) -> Floats:
    """Outside the picture, a place moves with the nearest edge, so that it comes back when the camera does."""
    shape = np.array(flow.shape[:2])
    rows, columns = (places * shape).clip(0, shape - 1).astype(int).T
    return np.asarray(flow[rows, columns])
