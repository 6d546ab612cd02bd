"""Telling what an uploaded file is, and which slot it belongs in."""

from contextlib import suppress
from pathlib import Path

import retint
from retint import Colorizer, FileError, Picture
from retint.io.formats.catalog import BY_SUFFIX, is_video
from retint.io.luts.files import READERS
from retint.io.picture import Preview
from retint.studio.workspace import Coloring, Kind, Slot, Upload
from retint.vision.monochrome import is_monochrome, is_neutral

MODEL_SUFFIXES = (".retint", *(suffix for suffix in READERS if suffix not in BY_SUFFIX))
HINTS_ENDING = ".hints"
MAP_SLOTS: tuple[Slot, ...] = ("look", "correction")

_MOST_LAYER_OPACITY = 0.25
"""Strokes cover little of a hints layer, and a cut-out photo most of its frame."""
_PICTURE_SLOTS: tuple[Slot, ...] = (
    "photos", "references", "match-photos", "match-references", "scan", "print-photo", "layer",
)  # fmt: skip
_SLOTS_THAT_TAKE: dict[Kind, tuple[Slot, ...]] = {
    "picture": _PICTURE_SLOTS,
    "video": ("photos", "match-photos"),
    "colorizer": ("colorizer",),
    "look": ("look",),
    "correction": ("correction",),
    "lut": MAP_SLOTS,
    "hald-like": (*_PICTURE_SLOTS, *MAP_SLOTS),
    "layer-like": _PICTURE_SLOTS,
}


def model_kind(path: Path) -> Kind:
    model = retint.load(path)
    if isinstance(model, Colorizer):
        return "colorizer"
    if "intent" in model.facts:
        return "correction"
    return "look" if model.facts else "lut"  # a table does not say what it is for


def picture_kind(path: Path, picture: Picture, small: Preview, *, in_folder: bool) -> Kind:
    """A smooth square photo can pass for a HaldCLUT, and a logo for a layer, so these two are only "like".

    In a folder, such files are far more often photos, and there could be hundreds to ask about.
    """
    if is_video(path):
        return "video"
    is_mostly_clear = small.alpha is not None and small.alpha.mean() < _MOST_LAYER_OPACITY
    if path.stem.endswith(HINTS_ENDING) or (is_mostly_clear and not in_folder):
        return "layer-like"
    if picture.width == picture.height and path.suffix.lower() in READERS and not in_folder:
        with suppress(FileError):
            retint.load(path)
            return "hald-like"
    return "picture"


def coloring_of(small: Preview) -> Coloring:
    if is_neutral(small.lab):
        return "grey"
    return "toned" if is_monochrome(small.lab, small.alpha) else "color"


def slot_for(upload: Upload) -> Slot:
    """The slot that it was meant for if that takes it, or else the one for its kind."""
    kind, meant_for = upload.kind, upload.meant_for
    if (kind == "hald-like" and meant_for not in MAP_SLOTS) or (kind == "layer-like" and meant_for != "layer"):
        return "undecided"
    if kind in ("picture", "video") or meant_for in _SLOTS_THAT_TAKE[kind]:
        return check_slot(upload, meant_for)
    if kind == "lut" and meant_for in ("scan", "print-photo"):
        return "correction"
    return _SLOTS_THAT_TAKE[kind][0]


def check_slot(upload: Upload, slot: Slot) -> Slot:
    if slot in _SLOTS_THAT_TAKE[upload.kind]:
        return slot
    if upload.kind == "video":
        raise FileError(f"{upload.path}: is a video, which cannot be used here. Add it under Photos.")
    raise FileError(f"{upload.path}: is not a saved model or a lookup table. Choose a .retint or .cube file.")
