"""All results as one zip file, in the folders that their photos came from."""

import unicodedata
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from retint import FileError, MissingError, Progress
from retint.core.progress import emit, notice
from retint.studio.files import Files, portable_name
from retint.studio.messages import error_text
from retint.studio.pipeline import PhotoSetup
from retint.studio.workspace import Upload


def archive_name(photos: Sequence[Upload]) -> str:
    """After the folder that was dropped, if all came from one."""
    tops = {photo.folder.partition("/")[0] for photo in photos}
    return f"{(tops.pop() if len(tops) == 1 else '') or 'photos'}.retint.zip"


def write_archive(setups: Sequence[PhotoSetup], files: Files, target: Path) -> None:
    """Changed photos have new names, so unpacking it over the originals replaces none with other content."""
    taken: set[str] = set()
    failures: list[FileError] = []
    with ZipFile(target, "w") as archive:
        for done, setup in enumerate(setups):
            emit(Progress("Finishing the photos", done, len(setups), "photos"))
            try:
                with files.adding(setup.result_name) as (file_id, path):
                    setup.write(path)
            except Exception as error:  # whatever one photo provokes, the others go on
                if isinstance(error, MissingError) and setup.photo.kind != "video":
                    raise  # the weights, which every other photo needs too
                cause = error_text(error, files) if setup.photo.path.exists() else "It was removed from the studio."
                failures.append(FileError(f"{setup.photo.path} is not in the zip. {cause}"))
                notice(str(failures[-1]))
            else:
                archive.write(path, _free_name(setup.photo.folder, path, taken))
                files.remove(file_id)
    if failures and not taken:
        raise failures[0]


def _free_name(folder: str, result: Path, taken: set[str]) -> str:
    """A name that differs from all others, also on a disk that ignores letter case."""
    place = PurePosixPath(*(portable_name(part) for part in folder.split("/") if part))
    for number in count(1):
        name = str(place / (result.name if number == 1 else f"{result.stem}-{number}{result.suffix}"))
        if (folded := unicodedata.normalize("NFC", name).casefold()) not in taken:
            break
    taken.add(folded)
    return name
