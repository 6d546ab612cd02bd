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
from retint.core.wording import option
from retint.io.picture import Picture, RenderPlan, Source
from retint.io.sources import Sources, keeps_kind, open_pictures
from retint.matching.gallery import Gallery
from retint.matching.masked_object import object_region
from retint.matching.pipeline import learn_match
from retint.matching.result import Match
from retint.operations.base import Operation
from retint.operations.masks import FINE_MASK_SIDE, mask_digest, masks_for, open_mask
from retint.operations.options import check_method, check_seed, check_strength
from retint.vision.prior import prior_version


class Matcher(Operation):
    """Fits each picture to the references on its own. For one look over a series, `fit` and apply that.

    Parameters
    ----------
    like : picture, folder or list of them
        The references. Those most like each picture are used.
    method : {"objects", "paper"}
        "paper" is the method of Kotera, Morimoto and Saito as published.
    strength : float
        From 0, no change, to 1.
    keep_lightness : bool
        Change colour only, and leave each pixel's L* as it is.
    mask : picture or boolean array, optional
        The source's pixels to learn from.
    like_mask : picture, boolean array, folder or list of them, optional
        The same for the references: one for all, or one for each, paired by name or in order.
    only : picture or boolean array, optional
        The pixels to change.
    paper : PaperOptions, optional
        The options of `method="paper"`.
    seed : int
        For the choice of the pixels that are learnt from.

    Examples
    --------
    >>> photo = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    >>> Matcher(photo // 2).fit(photo).facts["pairing"]
    'registered'
    """

    word = "matched"

    def __init__(
        self,
        like: Source | Iterable[Source],
        *,
        method: str = "objects",
        strength: float = 1.0,
        keep_lightness: bool = False,
        mask: Source | None = None,
        like_mask: Source | Iterable[Source] | None = None,
        only: Source | None = None,
        paper: PaperOptions | None = None,
        seed: int = 0,
    ) -> None:
        if not isinstance(paper, PaperOptions | None):
            raise UsageError(f"paper must be a retint.PaperOptions, not {type(paper).__name__}.")
        if check_method(method) != "paper" and paper is not None:
            raise UsageError(
                f"The classifier, min-area, polynomial and reject options need {option('method', 'paper')}."
            )
        self.method, self.strength, self.seed = method, check_strength(strength), check_seed(seed)
        self.keep_lightness = bool(keep_lightness)
        self.paper = (paper or PaperOptions()) if method == "paper" else None
        self.mask, self.only = (None if each is None else open_mask(each) for each in (mask, only))
        references = open_pictures(like)
        masks = [None] * len(references) if like_mask is None else masks_for(references, like_mask)
        self.reads = tuple(path for each in (*references, *masks, self.mask, self.only) if each for path in each.reads)
        self.references = Gallery(references, masks, whole_files=True)
        self.references.prepare()

    def learn(self, pictures: list[Picture]) -> Match:
        """The map, with the pairs or objects that it rests on."""
        # A reference that is also in the series would register with itself, and teach no change at all.
        given = {path for picture in self.references.pictures for path in picture.reads}
        pictures = [each for each in pictures if given.isdisjoint(each.reads)] or pictures
        sources = Gallery(pictures, [self.mask] * len(pictures), whole_files=False)
        return learn_match(sources, self.references, self.paper, self.keep_lightness, self.seed)

    def fit(self, source: Source | Iterable[Source]) -> ColorMap:
        """Learn one map for a picture, or for several, such as a series or the frames of a shot.

        Parameters
        ----------
        source : picture, folder or list of them

        Returns
        -------
        ColorMap
            It keeps `strength`, but not `only`.
        """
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
        fitted, only = self.fit(page), self.only
        if only is None and fitted.facts["pairing"] == "masks":
            only = open_mask(object_region(lab_image_of(page, self.mask), fitted.mapping))
        return _FittedMatch(fitted, 1.0, only).plan(page)

    def fingerprint(self, source: Path) -> str:
        # Asked for each input, because the first one that needs the weights may download them.
        return digest(self._fingerprint, self.references.has_backbone())

    @cached_property
    def _fingerprint(self) -> str:
        masks = mask_digest(self.mask, SIDE), mask_digest(self.only, FINE_MASK_SIDE)
        options = self.strength, self.seed, self.keep_lightness, self.paper, masks
        return digest(prior_version(), options, *self.references.digests())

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
    keep_lightness: bool = False,
    mask: Source | None = None,
    like_mask: Source | Iterable[Source] | None = None,
    only: Source | None = None,
    seed: int = 0,
) -> Any:
    """Give a picture the colours of the references.

    Parameters
    ----------
    source : picture, list or batch
        Anything that `Picture.open` takes. Each picture is fitted on its own.
    like, method, strength, keep_lightness, mask, like_mask, only, seed
        As for `Matcher`.

    Returns
    -------
    result
        The same kind as `source`. A path gives a Picture.

    Examples
    --------
    >>> photo = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    >>> match(photo, like=photo // 2).shape
    (40, 60, 3)
    """
    matcher = Matcher(
        like,
        method=method,
        strength=strength,
        keep_lightness=keep_lightness,
        mask=mask,
        like_mask=like_mask,
        only=only,
        seed=seed,
    )
    return matcher.apply(source)
