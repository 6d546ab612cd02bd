"""Restoring a film: one map for each shot."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, repeat
from typing import Generic

from retint.colormap.rendering import UNCHANGED
from retint.io.picture import RenderPlan
from retint.io.video.source import Film, Frame, Kind
from retint.restoration.restorer import Restorer
from retint.restoration.treatment import Treatment, left_alone, print_colorizer, with_tones
from retint.video.pipeline import Decision, colorizing_plans
from retint.video.shots import shots_from


class RestoringPlanner(Generic[Kind]):
    """A Planner. Raises SkippedError if every shot is sound, and reads only as far as it must to know that."""

    def __init__(self, restorer: Restorer, film: Film[Kind]) -> None:
        self._restorer, self._film = restorer, film
        # Following the motion is slow, so it is worth a pass to see whether any shot is to be colorized.
        colorizes = restorer.colorize and any(treatment.colorizes for treatment, _ in self._shots(0))
        if not colorizes and not any(treatment.corrects for treatment, _ in self._shots(0)):
            raise left_alone(film.first.name)
        self.colorizing = print_colorizer() if colorizes else None

    def __call__(self, start: int) -> Iterator[tuple[Decision, Kind | None]]:
        colorized: Iterator[tuple[Decision, Kind | None]] = (
            colorizing_plans(self.colorizing, self._film, start) if self.colorizing else repeat((_unchanged, None))
        )
        for treatment, count in self._shots(start):
            decide = self._decider(treatment)
            for colorize, frame in islice(colorized, count):
                yield partial(decide, colorize), frame

    def _shots(self, start: int) -> Iterator[tuple[Treatment, int]]:
        """Each shot's treatment, and how many of its frames lie at or after `start`."""
        for frames, end in shots_from(self._film, start):
            yield self._restorer.examine(frames), end - start
            start = end

    def _decider(self, treatment: Treatment) -> Callable[[Decision, Frame], RenderPlan]:
        """From how a frame of this shot would be colorized to its plan."""
        if treatment.colorizes:
            tones = treatment.tone_painter(self._film.first)
            return lambda colorize, frame: with_tones(colorize(frame), tones)
        plan = treatment.plan(self._film.first) if treatment.corrects else RenderPlan(UNCHANGED)
        return lambda colorize, frame: plan


def _unchanged(frame: Frame) -> RenderPlan:
    return RenderPlan(UNCHANGED)
