"""Running an operation on a film whose frames a program holds, such as a batch of arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from retint.core.errors import UsageError
from retint.core.stopping import stopping_together
from retint.io.picture import Picture, RenderPlan
from retint.io.sources import Sources, in_kind_of, joined_as, listed
from retint.io.video.sequence import StillFrame, check_alike
from retint.operations.base import Model
from retint.video.planning import painted_frames, planner_for


@dataclass(frozen=True)
class _Frames:
    """A Film."""

    pictures: list[Picture]

    @property
    def length(self) -> int:
        return len(self.pictures)

    @property
    def first(self) -> Picture:
        return self.pictures[0]

    def frames(self, start: int) -> Iterator[StillFrame]:
        return map(StillFrame, self.pictures[start:])

    def samples(self, count: int) -> Iterator[StillFrame]:
        return map(StillFrame, self.pictures[:: -(-self.length // count)])


@stopping_together()
def process_frames(model: Model, frames: Sources) -> Any:
    """Run a model on frames as on a video: colour follows the motion, and each shot is matched as a whole.

    Parameters
    ----------
    model : Colorizer, Matcher, ColorMap, or what their `using` gives
    frames : list of sources, or array of (n, height, width, channels)
        In order, and all of one size and profile.

    Returns
    -------
    list or array
        The same kind as `frames`.

    Examples
    --------
    >>> steady = retint.process_frames(colorizer, grey_frames)
    """
    if not hasattr(model, "using"):
        raise UsageError(f"Frames go through a model, such as retint.load gives, not {type(model).__name__}.")
    if not (given := listed(frames)):
        raise UsageError("No frames were given. Pass a list or a batch of them.")
    film = _Frames([Picture.open(each) for each in given])
    for picture in film.pictures:
        check_alike(picture, film.first)
    operation = model.using()

    def paint(index: int, frame: StillFrame, plan: RenderPlan) -> Any:
        return in_kind_of(given[index], operation.protecting(frame.picture().repaint(lambda _: plan)))

    return joined_as(frames, list(painted_frames(film, planner_for(operation, film), 0, paint)))
