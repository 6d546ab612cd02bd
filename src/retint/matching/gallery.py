"""Any number of pictures, of which only those that a match needs are held, and the choice of those."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from retint.colormap.pairs import SIDE, lab_image_of
from retint.core.arrays import Floats
from retint.core.cache import cached, digest, file_digest
from retint.core.errors import MissingError
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.io.picture import Picture
from retint.matching.patches import describe
from retint.operations.masks import mask_digest
from retint.vision.backbone import Backbone, load_backbone
from retint.vision.components import unit_length
from retint.vision.mounts import bounds_of, find_photograph
from retint.vision.planes import stretched
from retint.vision.weights import has_weights

_SHORTLIST = 8
"""The references that one source is registered with, and the pictures of each side that are pooled if that fails."""
_MOST_COUPLES = 24
"""Registrations for a whole series."""
_HELD_IMAGES, _HELD_PATCHES = 16, 48
_EMBEDDING_SIDE, _EMBEDDING_TOKENS = 320, 12
_EMBEDDING_VERSION = 1
"""Raised with any change to the embeddings, so that cached ones are made again."""


class Gallery:
    """Pictures with their masks, read when they are asked for. Safe to share between threads.

    With `whole_files`, embeddings are cached by file. That is wrong for a source, which may be any page of its file.
    """

    def __init__(self, pictures: Sequence[Picture], masks: Sequence[Picture | None], whole_files: bool) -> None:
        self.pictures, self._masks, self._whole_files = pictures, masks, whole_files
        self.image = image = lru_cache(_HELD_IMAGES)(lambda index: lab_image_of(pictures[index], masks[index]))
        self.patches = lru_cache(_HELD_PATCHES)(lambda index, backbone: describe(image(index), backbone))
        if len(pictures) <= _SHORTLIST:
            parallel_map(image, range(len(pictures)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Gallery, (self.pictures, self._masks, self._whole_files)

    def __len__(self) -> int:
        return len(self.pictures)

    def prepare(self) -> None:
        """Read what every match will need, so that a damaged file is named at once."""
        if len(self) > _SHORTLIST and self.backbone:
            _ = self.embeddings

    def digests(self) -> list[str | None]:
        """They change whenever a picture or a mask does."""
        masks = {id(mask): mask for mask in self._masks}
        return [*parallel_map(_content_digest, self.pictures), *(mask_digest(mask, SIDE) for mask in masks.values())]

    def has_backbone(self) -> bool:
        """Whether `backbone` is sure to be there. Unlike that, it downloads nothing and gives no notice."""
        if "backbone" in vars(self):
            return self.backbone is not None
        try:
            return has_weights() and load_backbone() is not None
        except MissingError:
            return False

    @cached_property
    def backbone(self) -> Backbone | None:
        """None if its weights cannot be had."""
        try:
            return load_backbone()
        except MissingError as error:
            notice(f"Pairing objects by colour alone. {error}")
            return None

    @cached_property
    def embeddings(self) -> Floats:
        """(pictures, d) of unit length: close for pictures of like things, whatever their colours."""
        task = "Reading the pictures" if len(self) > _SHORTLIST else ""
        return np.array(parallel_map(_cached_embedding if self._whole_files else _embedding, self.pictures, task))


def shortlist_couples(sources: Gallery, references: Gallery) -> list[tuple[int, int]]:
    """The sources and references that may show the same scene. Without the backbone that is all of them."""
    couples = [(ours, theirs) for ours in range(len(sources)) for theirs in range(len(references))]
    if (len(references) <= _SHORTLIST and len(couples) <= _MOST_COUPLES) or not references.backbone:
        return couples
    distances = -sources.embeddings @ references.embeddings.T
    ranks = distances.argsort(1).argsort(1)
    near = [couple for couple in couples if ranks[couple] < _SHORTLIST]
    return sorted(sorted(near, key=lambda couple: (ranks[couple], distances[couple]))[:_MOST_COUPLES])


def shortlist_pools(sources: Gallery, references: Gallery) -> tuple[list[int], list[int]]:
    """Sources from all over a series, and the references that are most like them."""
    ours = _spread(len(sources))
    if len(references) <= _SHORTLIST or not references.backbone:
        return ours, _spread(len(references))
    distances = -references.embeddings @ sources.embeddings.mean(0)
    return ours, sorted(distances.argsort()[:_SHORTLIST].tolist())


def _spread(count: int) -> list[int]:
    taken = min(count, _SHORTLIST)
    return [(2 * step + 1) * count // (2 * taken) for step in range(taken)]


def _file_digest(picture: Picture) -> str | None:
    """None for a picture that is not simply a file's. The absolute path also holds on a cluster's worker."""
    return file_digest(picture.reads[0]) if picture.path and not picture.pages[0].render_plans else None


def _content_digest(picture: Picture) -> str:
    if known := _file_digest(picture):
        return known
    image = lab_image_of(picture)
    return digest(image.lab, image.weight)


def _embedding(picture: Picture) -> Floats:
    lightness = picture.preview(_EMBEDDING_SIDE).lab[..., 0].copy()
    grey = stretched(lightness[bounds_of(find_photograph(lightness))])
    tokens = load_backbone().tokens(grey, long_side=_EMBEDDING_TOKENS)
    return unit_length(unit_length(tokens).mean((0, 1, 2)))


def _cached_embedding(picture: Picture) -> Floats:
    if not (known := _file_digest(picture)):
        return _embedding(picture)
    key = digest("embedding", _EMBEDDING_VERSION, known)
    return cached(key, lambda: {"embedding": _embedding(picture)})["embedding"]
