"""The guard in front of every single file that Retint writes: a picture, a model, a LUT, a report."""

from collections.abc import Iterable
from pathlib import Path

from retint.core.files import PathLike, check_path, check_target, identities, remove_abandoned


def guard_output(path: PathLike, *, reads: Iterable[PathLike | None] = (), overwrite: bool = False) -> Path:
    """Return `path`, or raise FileError if it is one of `reads`, or exists and `overwrite` is not set.

    Call it before the slow work. `reads` are files; None is ignored, so `picture.path` will do.
    """
    check_path(path, "The place to save to")
    check_target(path, identities(filter(None, reads)), overwrite=overwrite)
    remove_abandoned(Path(path).parent)
    return Path(path)
