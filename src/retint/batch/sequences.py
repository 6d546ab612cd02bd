"""Running a job on numbered frames that stay picture files, each with its own result and outcome."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from retint.batch.task import Job, Order, Outcome, stopped
from retint.core.files import NameTakenError
from retint.io.picture import RenderPlan
from retint.io.video.sequence import Sequence, StillFrame
from retint.video.planning import painted_frames, planner_for


def run_sequence(job: Job, film: Sequence, targets: Mapping[Path, Path], record: Callable[[Outcome], None]) -> None:
    """A frame's colours depend on its neighbours, so an unreadable frame fails those still to come."""
    due: dict[Path, Order] = {}
    frames = film.paths
    for source in filter(targets.__contains__, frames):
        order = job.decide(source, targets[source], film)
        if isinstance(order, Outcome):
            record(order)
        else:
            due[source] = order
    if not due:
        return

    def write(index: int, frame: StillFrame, plan: RenderPlan) -> None:
        if order := due.get(frames[index]):
            painted = frame.picture().repaint(lambda _: plan)
            outcome = Outcome(order.source, order.target, "written", facts=painted.facts)
            try:
                painted.write(job.destination(order), job.save_options, str(order.stamp))
            except NameTakenError as error:  # the other frames can go on
                outcome = stopped(order.source, order.target, error)
            del due[order.source]
            record(outcome)

    try:
        planner = planner_for(job.operation, film)
        with closing(painted_frames(film, planner, frames.index(next(iter(due))), write)) as written:
            for _ in written:
                if not due:
                    break
    except Exception as error:
        outcome = stopped(frames[0].parent, frames[0], error)
        for source in due:
            record(replace(outcome, input=source, output=targets[source]))
