"""Reading the colour photos that a colorizer learns from."""

from collections.abc import Iterable
from pathlib import Path

from retint.colorization.recipe import REVISION
from retint.colorization.reference import SIDE, Reference
from retint.core.blas import serial_blas
from retint.core.cache import Arrays, cached, digest, file_digest
from retint.core.errors import FitError
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.io.picture import Picture, Source
from retint.io.sources import open_pictures
from retint.vision.monochrome import is_monochrome


@serial_blas()
def read_references(sources: Source | Iterable[Source]) -> tuple[list[Reference], tuple[Path, ...]]:
    """Small copies of the colour ones, each once, and the paths of all."""
    pictures = open_pictures(sources)
    copies = parallel_map(_small_copy, pictures, "Reading the references")
    references: dict[str, Reference] = {}
    for number, (picture, copy) in enumerate(zip(pictures, copies, strict=True), 1):
        name = picture.path.name if picture.path else f"reference {number}"
        if copy:
            reference = Reference(name, copy["jpeg"], copy["mask"])
            if (first := references.setdefault(reference.key, reference)) is not reference:
                notice(f"{picture.path or name}: left out, because it is the same picture as {first.name}.")
        elif any(copies):
            notice(f"{picture.path or name}: left out, because it is grey or toned. References must be in colour.")
    if not references:
        which = (
            f"{pictures[0].name}: it is" if len(pictures) == 1 else f"{pictures[0].name} and the other references are"
        )
        raise FitError(f"{which} grey or toned, so there is no colour to learn. Name colour photos of a like scene.")
    return list(references.values()), tuple(path for picture in pictures for path in picture.reads)


def _small_copy(picture: Picture) -> Arrays:
    """Empty for a monochrome picture."""

    def make() -> Arrays:
        preview = picture.preview(SIDE)
        if is_monochrome(preview.lab, preview.alpha):
            return {}
        reference = Reference.from_lab("", preview.lab, preview.alpha)
        return {"jpeg": reference.jpeg, "mask": reference.mask}

    if picture.path is None or picture.pages[0].render_plans:
        return make()
    return cached(digest("reference", REVISION, file_digest(picture.reads[0])), make)
