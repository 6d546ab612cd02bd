"""Matching a film: one map for each shot."""

from collections.abc import Iterator
from itertools import repeat

from retint.io.picture import RenderPlan
from retint.io.video.source import Film, Frame
from retint.matching.matcher import Matcher
from retint.video.shots import shots_from


def matching_plans(matcher: Matcher, film: Film[Frame], start: int) -> Iterator[RenderPlan]:
    for frames, end in shots_from(film, start):
        fitted = matcher.fit(frames)
        yield from repeat(matcher.applying(fitted).plan(film.first), end - start)
        start = end
