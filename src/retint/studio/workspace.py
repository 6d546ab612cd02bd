"""The state that all open pages share: which files lie in which slot, and each photo's edits and undo history."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from retint import FileError
from retint.studio.edits import Change, Edits, EditStore, Mark
from retint.studio.files import Files

Slot: TypeAlias = Literal[
    "photos", "references", "colorizer",
    "match-photos", "match-references", "look",
    "scan", "correction", "print-photo",
    "layer", "undecided",
]  # fmt: skip
"""The Photos, Match and Print tabs' places for files. The last two hold a file until the page says what it is for."""
Kind: TypeAlias = Literal["picture", "video", "colorizer", "look", "correction", "lut", "hald-like", "layer-like"]
Coloring: TypeAlias = Literal["grey", "toned", "color"]

_SINGLE_SLOTS = ("colorizer", "look", "scan", "correction", "print-photo", "layer")
_UNDO_STEPS = 200


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    folder: str
    """Where it lay within what was dropped, with forward slashes. Empty for a file that came alone."""
    path: Path
    digest: str
    meant_for: Slot
    """The slot that it was given to, which is not always one that takes it."""
    kind: Kind
    width: int = 0
    height: int = 0
    coloring: Coloring = "color"


@dataclass
class _History:
    undo: deque[list[Mark]] = field(default_factory=lambda: deque(maxlen=_UNDO_STEPS))
    redo: deque[list[Mark]] = field(default_factory=deque)


class Workspace:
    def __init__(self, files: Files) -> None:
        self._files, self._store = files, EditStore()
        self._uploads: dict[str, Upload] = {}
        self._slots: dict[Slot, list[Upload]] = {slot: [] for slot in get_args(Slot)}
        self._histories: dict[str, _History] = defaultdict(_History)
        self._revision = 0
        self._changed_at: dict[str, int] = {}
        """For each digest, the revision in which its uploads or edits last changed."""
        self._lock = threading.RLock()

    def __getitem__(self, upload_id: str) -> Upload:
        if (upload := self._uploads.get(upload_id)) is None:
            raise FileError("That file is no longer in the studio. Add it again.")
        return upload

    def all_in(self, slot: Slot) -> tuple[Upload, ...]:
        return tuple(self._slots[slot])

    def one_in(self, slot: Slot) -> Upload | None:
        return next(iter(self.all_in(slot)), None)

    def place(self, upload: Upload, slot: Slot, *, replace: bool = False) -> Upload:
        """Add a file to a slot, or move it there. If the slot has the same file already, that one is returned."""
        with self._lock:
            self._take_out({upload.id})
            self._uploads[upload.id] = upload
            if replace or slot in _SINGLE_SLOTS:
                self.remove([each.id for each in self._slots[slot]])
            for other in self._slots[slot]:
                if (other.digest, other.folder, other.name) == (upload.digest, upload.folder, upload.name):
                    self.remove([upload.id])
                    return other
            self._slots[slot].append(upload)
            self._touch(upload.digest)
            return upload

    def remove(self, upload_ids: Iterable[str]) -> None:
        """Their edits stay remembered."""
        with self._lock:
            known = self._uploads.keys() & upload_ids
            self._take_out(known)
            for upload_id in known:
                del self._uploads[upload_id]
                self._files.remove(upload_id)
            self._touch()

    def edits(self, photo: Upload) -> Edits:
        return self._store.read(photo.digest)

    def change(self, photo: Upload, change: Change) -> None:
        with self._lock:
            before = self.edits(photo)
            after = before.changed(change)
            if after.marks != before.marks:
                self._histories[photo.digest].undo.append(before.marks)
                self._histories[photo.digest].redo.clear()
            self._keep(photo, after)

    def step(self, photo: Upload, direction: Literal["undo", "redo"]) -> None:
        with self._lock:
            history, edits = self._histories[photo.digest], self.edits(photo)
            source, target = (history.undo, history.redo) if direction == "undo" else (history.redo, history.undo)
            if source:
                target.append(edits.marks)
                self._keep(photo, edits.model_copy(update={"marks": source.pop()}))

    def forget(self) -> None:
        """Drop the edits of all photos, of this run and of earlier ones."""
        with self._lock:
            self._store.forget()
            self._histories.clear()
            self._touch(*self._changed_at)

    def changes_since(self, revision: int) -> dict[str, Any] | None:
        """What a page that knows this revision needs to catch up. None if it is up to date."""
        with self._lock:
            if revision == self._revision:
                return None
            changed = [each for each in self._uploads.values() if self._changed_at[each.digest] > revision]
            return {
                "revision": self._revision,
                "slots": {slot: [each.id for each in uploads] for slot, uploads in self._slots.items()},
                "uploads": [self._described(each) for each in changed],
                "remembered": len(self._store.digests),
                "unsaved": self._store.has_unsaved,
            }

    def _described(self, upload: Upload) -> dict[str, Any]:
        history = self._histories[upload.digest]
        facts = {name: value for name, value in vars(upload).items() if name != "path"}
        edits = self.edits(upload).model_dump()
        return facts | {"edits": edits, "can_undo": bool(history.undo), "can_redo": bool(history.redo)}

    def _take_out(self, upload_ids: set[str]) -> None:
        for slot, uploads in self._slots.items():
            self._slots[slot] = [each for each in uploads if each.id not in upload_ids]

    def _keep(self, photo: Upload, edits: Edits) -> None:
        self._store.write(photo.digest, edits)
        self._touch(photo.digest)

    def _touch(self, *digests: str) -> None:
        self._revision += 1
        self._changed_at |= dict.fromkeys(digests, self._revision)
