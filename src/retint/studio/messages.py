"""The library's messages as the page shows them: without private folders, flags, commands or Python arguments."""

import os
import re

from retint import RetintError
from retint.core.errors import MissingPackageError, MissingWeightsError, NotALutError, describe_fault
from retint.studio.files import Files

_CLAUSE_WITH_ARGUMENT = re.compile(r", or [^,.]*\w=[^,.]*")
_FOR_PROGRAMMERS = re.compile(r"(?<!\w)--[a-z]|\bretint[ .][a-z]|\w=|RETINT_")
_NAME = "\0"
"""Stands in for a file's name, which may contain anything, while the rest is reworded."""


def page_text(message: str, files: Files) -> str:
    paths = [files.paths[file_id] for file_id in named_files(message, files)]
    for path in paths:
        message = message.replace(str(path), f"{_NAME}{paths.index(path)}{_NAME}")
    cause, *remedies = re.split(r"(?<=\.) ", _CLAUSE_WITH_ARGUMENT.sub("", message))
    kept = " ".join([cause, *(each for each in remedies if not _FOR_PROGRAMMERS.search(each))])
    return re.sub(rf"{_NAME}(\d+){_NAME}", lambda found: paths[int(found[1])].name, _subfolder(files).sub("", kept))


def error_text(error: Exception, files: Files) -> str:
    match error:
        case MissingPackageError():
            message = f"{error.problem} Add the package “{error.packages}” to Retint's Python."
        case MissingWeightsError():
            message = f"{error.problem} The manual's page on the studio says how to install them by hand."
        case NotALutError():
            message = error.problem
        case RetintError():
            message = str(error)
        case _:
            message = describe_fault(error)
    return page_text(message, files)


def named_files(message: str, files: Files) -> list[str]:
    """The ids of the files that a message names."""
    return [file_id for file_id in _subfolder(files).findall(message) if file_id in files.paths]


def _subfolder(files: Files) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(f'{files.folder}{os.sep}')}(\w+){re.escape(os.sep)}")
