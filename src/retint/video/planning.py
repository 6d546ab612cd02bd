"""From an operation and a film to a plan for each frame, and running those on all cores."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import TypeAlias, TypeVar

from retint.colorization.colorizer import ColorizeOperation
from retint.colormap.color_map import ApplyOperation
from retint.core.errors import FileError
from retint.core.progress import Progress, emit
from retint.core.threads import parallel_map, thread_count
from retint.io.picture import RenderPlan
from retint.io.video.source import Film, Kind
from retint.matching.matcher import Matcher
from retint.operations.base import Operation
from retint.restoration.restorer import Restorer
from retint.video.match_film import matching_plans
from retint.video.pipeline import Decision, colorizing_planner
from retint.video.prefetch import prefetch
from retint.video.restore_film import RestoringPlanner

Result = TypeVar("Result")

_PLANS_AHEAD = 56
"""Many, because the plans between two key frames all come at once."""

Planner: TypeAlias = Callable[[int], Iterator[tuple[Decision, Kind | None]]]
"""Gives the plans from the frame with this index on. They are the same wherever it starts.

Either all or none come with their frame.
"""


def planner_for(operation: Operation, film: Film[Kind]) -> Planner[Kind]:
    """Raises at once if the operation cannot or need not be done to this film."""
    if isinstance(operation, ColorizeOperation):
        return colorizing_planner(operation, film)
    if isinstance(operation, Matcher):
        return lambda start: map(_fixed, matching_plans(operation, film, start))
    if isinstance(operation, Restorer):
        return RestoringPlanner(operation, film)
    if isinstance(operation, ApplyOperation):
        plan = operation.plan(film.first)
        return lambda start: repeat(_fixed(plan))
    raise FileError(f"{film.first.name}: only colorize, restore, match and apply take film. Give this command stills.")


def painted_frames(
    film: Film[Kind], planner: Planner[Kind], start: int, paint: Callable[[int, Kind, RenderPlan], Result]
) -> Generator[Result]:
    """`paint(index, frame, plan)` from a frame on. Frames that do not come with their plan are read here."""
    task, done = Path(film.first.name).name, start
    try:
        emit(Progress(task, done, max(film.length, done + 1), "frames"))
        with prefetch(planner(start), _PLANS_AHEAD) as plans:
            work = _with_frames(plans, film.frames(start), start)
            while batch := list(islice(work, thread_count())):
                yield from parallel_map(lambda each: paint(each[0], each[1], each[2]()), batch)
                done += len(batch)
                emit(Progress(task, done, max(film.length, done + 1), "frames"))
    finally:
        emit(Progress(task, done, done, "frames"))


def _fixed(plan: RenderPlan) -> tuple[Decision, None]:
    return lambda frame: plan, None


def _with_frames(
    plans: Iterator[tuple[Decision, Kind | None]], frames: Iterator[Kind], start: int
) -> Iterator[tuple[int, Kind, Callable[[], RenderPlan]]]:
    for index, (decide, kept) in enumerate(plans, start):
        if (frame := kept or next(frames, None)) is None:
            return
        yield index, frame, partial(decide, frame)
