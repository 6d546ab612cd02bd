"""From an operation and a film to a plan for each frame, and running those on all cores."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import count, islice, repeat
from pathlib import Path
from typing import TypeAlias, TypeVar

from retint.core.errors import FileError
from retint.core.progress import Progress, emit
from retint.core.threads import parallel_map, thread_count
from retint.io.picture import Repainting
from retint.io.video.film import Film, Frame
from retint.jobs.video.ahead import ahead
from retint.jobs.video.colorizing import check_film, colorizing_plans
from retint.jobs.video.matching import matching_plans
from retint.models.color_map import Grading
from retint.models.colorizing import Colorizing
from retint.models.matcher import Matcher
from retint.models.operation import Operation

Kind = TypeVar("Kind", bound=Frame)
Result = TypeVar("Result")

_AHEAD = 56
"""Many, because the plans between two key frames all come at once."""

Planner: TypeAlias = Callable[[int], Iterator[Repainting]]
"""Gives the plans from the frame with this index on. They are the same wherever it starts."""


def planner_for(operation: Operation, film: Film[Frame]) -> Planner:
    """Raises at once if the operation cannot or need not be done to this film."""
    if isinstance(operation, Colorizing):
        check_film(operation, film)
        return partial(colorizing_plans, operation, film)
    if isinstance(operation, Matcher):
        return partial(matching_plans, operation, film)
    if isinstance(operation, Grading):
        plan = operation.plan(film.first)
        return lambda start: repeat(plan)
    raise FileError(f"{film.first.name}: only colorize, match and apply take film. Give this command stills.")


def painted_frames(
    film: Film[Kind], planner: Planner, start: int, paint: Callable[[int, Kind, Repainting], Result]
) -> Generator[Result]:
    """`paint(index, frame, plan)` from a frame on. The planner reads on its own, so no frames pile up."""
    task, done = Path(film.first.name).name, start
    try:
        emit(Progress(task, done, max(film.length, done + 1), "frames"))
        with ahead(planner(start), _AHEAD) as plans:
            work = zip(count(start), film.frames(start), plans)
            while batch := list(islice(work, thread_count())):
                yield from parallel_map(lambda each: paint(*each), batch)
                done += len(batch)
                emit(Progress(task, done, max(film.length, done + 1), "frames"))
    finally:
        emit(Progress(task, done, done, "frames"))
