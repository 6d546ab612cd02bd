"""Opening whatever a caller gives as one or several pictures."""

import os
from collections.abc import Iterable
from pathlib import Path

from retint.core.errors import FileError
from retint.io.finding import as_list, files_in, without_clutter
from retint.io.picture import Picture, Source


def open_pictures(sources: Source | Iterable[Source]) -> list[Picture]:
    """Open files, folders (with their subfolders, sorted), Pictures and arrays. Finding none is an error."""
    listed: list[Source] = as_list(sources)
    wanted = set(without_clutter([Path(source) for source in listed if isinstance(source, str | os.PathLike)]))
    pictures: list[Picture] = []
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            pictures.append(Picture.open(source))
        elif Path(source) in wanted:
            pictures += map(Picture.open, files_in(Path(source)))
    if not pictures:
        raise FileError("No pictures were given. Name at least one file or folder.")
    return pictures
