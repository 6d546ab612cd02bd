"""The guard in front of every single file that Retint writes: a picture, a model, a LUT, a report."""

from collections.abc import Iterable
from pathlib import Path

from retint.core.files import Destination, PathLike, check_path, check_target, identities, remove_abandoned


def guard_output(
    path: PathLike,
    *,
    reads: Iterable[PathLike | None] = (),
    overwrite: bool = False,
    source: Path | None = None,
) -> Destination:
    """Check that a file may be written. Call it before the slow work.

    Parameters
    ----------
    path : path
        The file to write.
    reads : iterable of path or None
        The files that it is made from, which it never replaces. None is ignored, so `picture.path` will do.
    overwrite : bool
        Replace another file of that name.
    source : Path, optional
        The file whose permissions limit those of the new one. By default all of `reads` do.

    Returns
    -------
    Destination
        For `whole_file`, which checks the name again at the moment when the file gets it.
    """
    check_path(path, "The place to save to")
    files = tuple(Path(each) for each in reads if each)
    check_target(path, identities(files), overwrite=overwrite)
    remove_abandoned(Path(path).parent)
    return Destination(Path(path), bool(overwrite), (source,) if source else files)
