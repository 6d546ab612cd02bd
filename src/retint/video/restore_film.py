"""Restoring a film: one map for each shot."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat

from retint.colormap.rendering import UNCHANGED
from retint.io.picture import Picture, RenderPlan
from retint.io.video.source import Film, Frame
from retint.restoration.pipeline import Restoration, estimate_restoration
from retint.restoration.restorer import Restorer, skipped
from retint.video.colorize_film import Decision, Kind, colorizing_plans
from retint.video.shots import shots_from


def restoring_planner(restorer: Restorer, film: Film[Kind]) -> Callable[[int], Iterator[tuple[Decision, Kind | None]]]:
    """Raises SkippedError if every shot is sound. It reads only as far as the first shot that is not."""
    if not any(restorer.changes(found) for found, _ in _restorations(film, 0)):
        raise skipped(film.first.name)
    # Following the motion is slow, so it is worth a pass to see whether any shot is to be colorized.
    colorizes = restorer.colorize and any(restorer.colorizes(found) for found, _ in _restorations(film, 0))
    return partial(_plans, restorer, film, colorizes)


def _restorations(film: Film[Frame], start: int) -> Iterator[tuple[Restoration, int]]:
    """Each shot's restoration, and how many of its frames lie at or after `start`."""
    for frames, end in shots_from(film, start):
        yield estimate_restoration(frames), end - start
        start = end


def _plans(restorer: Restorer, film: Film[Kind], colorizes: bool, start: int) -> Iterator[tuple[Decision, Kind | None]]:
    colorized = colorizing_plans(restorer.colorizer(), film, start) if colorizes else repeat((_unchanged, None))
    for restoration, count in _restorations(film, start):
        finish = _shot_finisher(restorer, restoration, film.first)
        for _, (colorize, frame) in zip(range(count), colorized, strict=False):
            yield partial(finish, colorize), frame


def _shot_finisher(
    restorer: Restorer, restoration: Restoration, canvas: Picture
) -> Callable[[Decision, Frame], RenderPlan]:
    """From how a frame of this shot would be colorized to its plan."""
    if not restorer.changes(restoration):
        return lambda _, frame: _unchanged(frame)
    if restorer.colorizes(restoration):
        tones = restorer.tone_painter(restoration, canvas)
        return lambda colorize, frame: restorer.after_colorizing(colorize(frame), tones, restoration)
    plan = restorer.plan_of(restoration, canvas)
    return lambda _, frame: plan


def _unchanged(frame: Frame) -> RenderPlan:
    return RenderPlan(UNCHANGED)
