"""No LUT format has a field for its colour space, so a table that Retint writes states it in its title."""

import re
from pathlib import Path

from retint.core.errors import UsageError
from retint.core.files import PathLike
from retint.core.wording import option

_SPACES = {"srgb": "sRGB", "p3": "Display P3", "adobe-rgb": "Adobe RGB", "prophoto": "ProPhoto RGB"}
_OTHER_SPACE = "custom RGB"
_TITLE = re.compile(rb"Retint colour map, ([\w ]+) to \1")
_HEAD_BYTES = 4096
"""All three formats have their title this near the start."""


def title_for(space: str) -> str:
    return f"Retint colour map, {space} to {space}"


def space_in_title(profile: PathLike | None) -> str:
    """How a title calls a built-in profile or an ICC file."""
    return _SPACES.get(str(profile or "srgb").lower(), _OTHER_SPACE)


def stated_profile(path: Path) -> str:
    """The built-in profile that a table's title names. Another maker's table is taken to be for sRGB."""
    with path.open("rb") as file:
        found = _TITLE.search(file.read(_HEAD_BYTES))
    space = found[1].decode() if found else "sRGB"
    if space == _OTHER_SPACE:
        raise UsageError(f"{path}: this table was written for an ICC file's space. Name it with {option('lut_space')}.")
    return next((name for name, titled in _SPACES.items() if titled == space), "srgb")
