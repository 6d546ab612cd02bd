"""Running a job on numbered frames that stay picture files, each with its own result and outcome."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from retint.batch.task import Job, Outcome, stopped
from retint.io.picture import RenderPlan
from retint.io.video.sequence import Sequence, StillFrame
from retint.video.planning import painted_frames, planner_for


def run_sequence(job: Job, film: Sequence, targets: Mapping[Path, Path], record: Callable[[Outcome], None]) -> None:
    """A frame's colours depend on its neighbours, so an unreadable frame fails those still to come."""
    due: dict[Path, str] = {}
    frames = film.paths
    for source in filter(targets.__contains__, frames):
        stamp = job.decide(source, targets[source], film)
        if isinstance(stamp, Outcome):
            record(stamp)
        else:
            due[source] = stamp
    if not due:
        return

    def write(index: int, frame: StillFrame, plan: RenderPlan) -> None:
        if (source := frames[index]) in due:
            frame.picture().repaint(lambda _: plan).write(targets[source], job.save_options, due[source])
            del due[source]
            record(Outcome(source, targets[source], "written"))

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
