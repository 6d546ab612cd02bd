"""Giving each picture the colours of the references."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from retint.colormap.color_map import ApplyOperation, ColorMap
from retint.colormap.pairs import SIDE, lab_image_of
from retint.colormap.paper import PaperOptions
from retint.core.cache import digest
from retint.core.errors import UsageError
from retint.core.threads import parallel_map
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind, open_pictures
from retint.matching.pipeline import Learner, Match
from retint.operations.base import Operation
from retint.operations.masks import FINE_MASK_SIDE, mask_digest, masks_for, open_mask
from retint.operations.options import check_method, check_seed, check_strength


class Matcher(Operation):
    """Fits each picture to the references on its own. For one look over a series, `fit` and apply that.

    `mask` and `like_mask` choose the pixels to learn from, and `only` those to change. `like_mask` is one
    mask, or one for each reference, paired by name or in order.
    `paper` holds the options of `method="paper"`.
    """

    word = "matched"

    def __init__(
        self,
        like: Source | Iterable[Source],
        *,
        method: str = "objects",
        strength: float = 1.0,
        mask: Source | None = None,
        like_mask: Source | Iterable[Source] | None = None,
        only: Source | None = None,
        paper: PaperOptions | None = None,
        seed: int = 0,
    ) -> None:
        if check_method(method) != "paper" and paper is not None:
            raise UsageError(
                f"The classifier, min-area, polynomial and reject options need {option('method', 'paper')}."
            )
        self.method, self.strength, self.seed = method, check_strength(strength), check_seed(seed)
        self.paper = (paper or PaperOptions()) if method == "paper" else None
        self.mask, self.only = (None if each is None else open_mask(each) for each in (mask, only))
        references = open_pictures(like)
        masks = [None] * len(references) if like_mask is None else masks_for(references, like_mask)
        self.reads = tuple(path for each in (*references, *masks, self.mask, self.only) if each for path in each.reads)
        views = parallel_map(lambda couple: lab_image_of(*couple), zip(references, masks, strict=True))
        self.learner = Learner(views, self.paper, seed)

    def learn(self, pictures: list[Picture]) -> Match:
        """The map, with the pairs or objects that it rests on."""
        return self.learner.learn(parallel_map(lambda picture: lab_image_of(picture, self.mask), pictures))

    def fit(self, source: Source | Iterable[Source]) -> ColorMap:
        """One map for a picture, or for several, such as the frames of a shot. `only` is not part of it."""
        pictures = open_pictures(source)
        return self.map_of(pictures, self.learn(pictures))

    def map_of(self, pictures: list[Picture], match: Match) -> ColorMap:
        """The second half of `fit`: `match` is `learn(pictures)`."""
        reads = (*self.reads, *(path for picture in pictures for path in picture.reads))
        facts = {"method": self.method} | match.facts(pictures[0].space, self.strength)
        return ColorMap(match.mapping, facts, reads, self.strength)

    def applying(self, fitted: ColorMap) -> Operation:
        """What this would do to the pictures that `fitted` came from, without fitting again."""
        return _FittedMatch(fitted, 1.0, self.only)

    def plan(self, page: Picture) -> RenderPlan:
        return self.applying(self.fit(page)).plan(page)

    def fingerprint(self, source: Path) -> str:
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        planes = (plane for view in self.learner.references for plane in (view.lab, view.weight))
        masks = mask_digest(self.mask, SIDE), mask_digest(self.only, FINE_MASK_SIDE)
        return digest((self.strength, self.seed, self.paper, masks), *planes)

    def __repr__(self) -> str:
        return f"<Matcher {self.method!r}, strength {self.strength:g}>"


class _FittedMatch(ApplyOperation):
    word = Matcher.word

    def plan(self, page: Picture) -> RenderPlan:
        return replace(super().plan(page), facts=self.color_map.facts, side_output=lambda: self.color_map)


@keeps_kind
def match(
    source: Sources,
    *,
    like: Source | Iterable[Source],
    method: str = "objects",
    strength: float = 1.0,
    mask: Source | None = None,
    like_mask: Source | Iterable[Source] | None = None,
    only: Source | None = None,
    seed: int = 0,
) -> Any:
    """Give a picture the colours of the references, object by object. The options are those of `Matcher`.

    The result is of the same kind as `source`. A path gives a Picture.
    """
    matcher = Matcher(like, method=method, strength=strength, mask=mask, like_mask=like_mask, only=only, seed=seed)
    return matcher.apply(source)
