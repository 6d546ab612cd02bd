"""The routes by which files come in, move between slots, and are shown."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from starlette.requests import ClientDisconnect

from retint import FileError
from retint.core.cache import file_digest
from retint.io.display import preview_bytes
from retint.studio.file_kinds import MODEL_SUFFIXES, check_slot, coloring_of, model_kind, picture_kind, slot_for
from retint.studio.pictures import THUMBNAIL_SIDE, image_response, preview_side, still_of
from retint.studio.session import EVERY_PHOTO, Answer, CurrentSession, Session
from retint.studio.workspace import Slot, Upload

# A wheel carries examples/ inside the package; a checkout has it at its root.
_HERE = Path(__file__).parent
_SAMPLE = _HERE / "sample" if (_HERE / "sample").is_dir() else _HERE.parents[2] / "examples"
_SAMPLE_PATTERNS: dict[str, list[tuple[Slot, str]]] = {
    "photos": [("photos", "peaks-grey.jpg"), ("photos", "shoebox/*.jpg"), ("photos", "references/ridge.jpg")],
    "match": [("match-references", "references/ridge.jpg"), ("match-photos", "peaks.jpg")],
}

router = APIRouter()


@router.post("/uploads")
async def upload(
    session: CurrentSession, request: Request, slot: Slot, name: str, folder: str = "", replace: bool = False
) -> Answer:
    """The body is the file. With `replace`, it takes the place of what the slot holds."""
    try:
        with session.files.adding(name) as (file_id, path):
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            return await run_in_threadpool(_admit, session, file_id, name, folder, slot, replace)
    except ClientDisconnect as error:
        raise FileError(f"{name}: it did not arrive whole. Add it again.") from error
    except OSError as error:
        raise FileError(f"{name}: cannot be kept ({error.strerror}). Make room on the disk.") from error


@router.post("/uploads/move/{slot}")
def move(session: CurrentSession, slot: Slot, upload_ids: Annotated[list[str], Body()], replace: bool = False) -> None:
    for number, each in enumerate([session.workspace[upload_id] for upload_id in upload_ids]):
        session.workspace.place(each, check_slot(each, slot), replace=replace and number == 0)


@router.post("/uploads/remove")
def remove(session: CurrentSession, upload_ids: Annotated[list[str], Body()]) -> None:
    session.workspace.remove(upload_ids)


@router.get("/uploads/{upload_id}/thumbnail")
def thumbnail(session: CurrentSession, upload_id: str) -> Response:
    def make() -> Response:
        return image_response(session.small(session.workspace[upload_id], THUMBNAIL_SIDE))

    return session.cache.get("thumbnail", upload_id, make, keep=EVERY_PHOTO)


@router.get("/uploads/{upload_id}/preview")
def preview(session: CurrentSession, upload_id: str, sharp: bool = False) -> Response:
    return image_response(session.small(session.workspace[upload_id], preview_side(sharp)))


@router.post("/sample/{tab}")
def sample(session: CurrentSession, tab: Literal["photos", "match"]) -> None:
    for slot, pattern in _SAMPLE_PATTERNS[tab]:
        for source in sorted(_SAMPLE.glob(pattern)):
            with session.files.adding(source.name) as (file_id, path):
                shutil.copyfile(source, path)
                _admit(session, file_id, source.name, "", slot, replace=False)


@router.get("/sample/credits")
def sample_credits() -> Response:
    return PlainTextResponse((_SAMPLE / "CREDITS.md").read_bytes())


def _admit(session: Session, file_id: str, name: str, folder: str, meant_for: Slot, replace: bool) -> Answer:
    """Decode a new file, so that a bad one is refused at once, and put it where it belongs."""
    path = session.files.paths[file_id]
    described = partial(Upload, file_id, name, folder, path, file_digest(path), meant_for)
    if path.suffix.lower() in MODEL_SUFFIXES:
        added = described(model_kind(path))
    else:
        picture = still_of(path)
        small = picture.preview(THUMBNAIL_SIDE)
        session.cache.get("thumbnail", file_id, lambda: image_response(preview_bytes(small)), keep=EVERY_PHOTO)
        kind = picture_kind(path, picture, small, in_folder=bool(folder))
        added = described(kind, picture.width, picture.height, coloring_of(small))
    slot = slot_for(added)
    placed = session.workspace.place(added, slot, replace=replace and slot == meant_for)
    return {"id": placed.id, "name": name, "kind": placed.kind, "coloring": placed.coloring, "slot": slot}
