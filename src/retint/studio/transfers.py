"""Files on their way in and out: uploads, the sample, and downloads."""

import shutil
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, PlainTextResponse
from starlette.requests import ClientDisconnect

from retint import Colorizer, ColorMap, FileError, Picture
from retint.studio.pictures import THUMBNAIL_SIDE, preview_side, shown, small_copy
from retint.studio.session import Answer, CurrentSession, Session

# A wheel carries examples/ inside the package; a checkout has it at its root.
_HERE = Path(__file__).parent
_SAMPLE = _HERE / "sample" if (_HERE / "sample").is_dir() else _HERE.parents[2] / "examples"
_SAMPLE_PATTERNS = {
    "colorize": {"photos": "peaks-grey.jpg", "references": "references/*.jpg"},
    "match": {"photos": "peaks.jpg", "references": "references/ridge.jpg"},
}

router = APIRouter()


@router.post("/uploads/{kind}")
async def upload(
    session: CurrentSession, kind: Literal["picture", "colorizer", "map"], name: str, request: Request
) -> Answer:
    """The body is the file. It is decoded at once, so that a bad one is refused where it was dropped."""
    try:
        with session.files.adding(name) as (file_id, path):
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            if kind == "picture":
                return await run_in_threadpool(_described, session, file_id, name)
            if kind == "colorizer":
                await run_in_threadpool(session.model, file_id, Colorizer)
            else:
                await run_in_threadpool(session.model, file_id, ColorMap)
            return {"id": file_id, "name": name}
    except ClientDisconnect as error:
        raise FileError(f"{name}: it did not arrive whole. Add it again.") from error
    except OSError as error:
        raise FileError(f"{name}: cannot be kept ({error.strerror}). Make room on the disk.") from error


@router.delete("/uploads/{file_id}")
def remove(session: CurrentSession, file_id: str) -> None:
    session.files.remove(file_id)


@router.get("/uploads/{file_id}/thumbnail")
def thumbnail(session: CurrentSession, file_id: str) -> Response:
    path = session.files[file_id]
    return session.cache.get(
        "thumbnail", file_id, lambda: shown(small_copy(Picture.open(path), THUMBNAIL_SIDE)), keep=5000
    )


@router.get("/uploads/{file_id}/preview")
def preview(session: CurrentSession, file_id: str, sharp: bool = False) -> Response:
    return shown(session.small(file_id, preview_side(sharp)))


@router.post("/sample/{flow}")
def sample(session: CurrentSession, flow: Literal["colorize", "match"]) -> Answer:
    def add(source: Path) -> Answer:
        with session.files.adding(source.name) as (file_id, path):
            shutil.copyfile(source, path)
            return _described(session, file_id, source.name)

    return {
        role: [add(source) for source in sorted(_SAMPLE.glob(pattern))]
        for role, pattern in _SAMPLE_PATTERNS[flow].items()
    }


@router.get("/sample/credits")
def sample_credits() -> Response:
    return PlainTextResponse((_SAMPLE / "CREDITS.md").read_bytes())


@router.get("/downloads/{file_id}")
def download(session: CurrentSession, file_id: str) -> Response:
    path = session.files[file_id]
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def _described(session: Session, file_id: str, name: str) -> Answer:
    picture = Picture.open(session.files[file_id])
    thumbnail(session, file_id)
    return {"id": file_id, "name": name, "width": picture.width, "height": picture.height}
