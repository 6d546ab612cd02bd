"""What a user has chosen for a photo, and the files that remember it from one run to the next."""

import os
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from platformdirs import user_data_path
from pydantic import BaseModel, Field, ValidationError

from retint import FileError
from retint.core.files import whole_file

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Place: TypeAlias = tuple[Share, Share]
"""Across and down, as shares of the upright picture's width and height."""
Treatment: TypeAlias = Literal["colorize", "restore", "keep"]


class _Mark(BaseModel):
    id: str
    color: str = Field(pattern="^#[0-9a-fA-F]{6}$")


class Stroke(_Mark):
    """A hint from the brush or, with one point, from a click."""

    kind: Literal["stroke"] = "stroke"
    size: Share
    """Its width, as a share of the picture's longer side."""
    points: list[Place] = Field(min_length=1)


class Patch(_Mark):
    """A hint from a loaded layer."""

    kind: Literal["patch"] = "patch"
    outlines: list[Annotated[list[Place], Field(min_length=1)]] = Field(min_length=1)
    """Polygons, filled by the even-odd rule."""


class Recoloring(_Mark):
    """A new colour for the object at these points of a colour photo."""

    kind: Literal["recoloring"] = "recoloring"
    points: list[Place] = Field(min_length=1)


Mark: TypeAlias = Annotated[Stroke | Patch | Recoloring, Field(discriminator="kind")]


class Change(BaseModel):
    """One step. It names only what it changes, so a page that is out of date cannot undo another page's work."""

    settings: dict[str, Any] = {}
    put: list[Mark] = []
    """Each replaces the mark with its id, or is added."""
    remove: list[str] = []


class Edits(BaseModel):
    format: Literal[1] = 1
    treatment: Treatment | None = None
    """None leaves the choice to Retint."""
    marks: list[Mark] = []
    saturation: float = Field(default=1, ge=0, le=2)
    levels: bool = False
    restore_strength: Share = 1
    match_strength: Share = 1
    look_strength: Share = 1
    look: str = ""
    """The digest of the look that `look_strength` was set for. Any other look starts as it was saved."""

    @property
    def hints(self) -> list[Stroke | Patch]:
        return [mark for mark in self.marks if not isinstance(mark, Recoloring)]

    @property
    def recolorings(self) -> list[Recoloring]:
        return [mark for mark in self.marks if isinstance(mark, Recoloring)]

    def changed(self, change: Change) -> "Edits":
        marks = {mark.id: mark for mark in (*self.marks, *change.put) if mark.id not in change.remove}
        return Edits.model_validate(dict(self) | change.settings | {"marks": list(marks.values())})


class EditStore:
    """One JSON file for each edited photo, named by the digest of its content. It holds no pixel and no name."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("RETINT_DATA") or user_data_path("retint")) / "edits"
        self._digests = {path.stem for path in self._folder.glob("*.json")}
        self._unsaved: dict[str, Edits] = {}
        self._protected: set[str] = set()
        """Files that may be sound but could not be read, such as those of a later release. They are not written."""

    @property
    def digests(self) -> Collection[str]:
        return self._digests

    @property
    def has_unsaved(self) -> bool:
        """Whether some edits are only in memory, because their file cannot or may not be written."""
        return bool(self._unsaved)

    def read(self, digest: str) -> Edits:
        """From the file each time, because another studio may run beside this one."""
        if digest in self._unsaved:
            return self._unsaved[digest]
        try:
            return Edits.model_validate_json(self._path(digest).read_bytes())
        except FileNotFoundError:
            pass
        except OSError:
            self._protected.add(digest)
        except ValidationError as error:
            if any(fault["loc"] == ("format",) for fault in error.errors()):
                self._protected.add(digest)
            else:
                self._set_aside(digest)
        return Edits()

    def write(self, digest: str, edits: Edits) -> None:
        """Replace the edits that `read` gave."""
        if digest in self._protected:
            self._unsaved[digest] = edits
            return
        try:
            if edits == Edits():
                self._path(digest).unlink(missing_ok=True)
                self._digests.discard(digest)
            else:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with whole_file(self._path(digest)) as partial:
                    partial.write_bytes(edits.model_dump_json().encode())
                self._digests.add(digest)
            self._unsaved.pop(digest, None)
        except (OSError, FileError):
            self._unsaved[digest] = edits

    def forget(self) -> None:
        for path in (*self._folder.glob("*.json"), *self._folder.glob("*.damaged")):
            path.unlink(missing_ok=True)
        self._digests.clear()
        self._unsaved.clear()
        self._protected.clear()

    def _set_aside(self, digest: str) -> None:
        """Keep a damaged file under another name, since most of its hints may still be recovered by hand."""
        try:
            self._path(digest).rename(self._folder / f"{digest}.{secrets.token_hex(4)}.damaged")
            self._digests.discard(digest)
        except FileNotFoundError:
            pass  # another request was first
        except OSError:
            self._protected.add(digest)

    def _path(self, digest: str) -> Path:
        return self._folder / f"{digest}.json"
