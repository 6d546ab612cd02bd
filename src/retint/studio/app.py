"""The web application: the page's own files, the state that it follows, and errors as it shows them."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse
from pydantic import ValidationError

from retint import MissingError, RetintError, UsageError
from retint.io.formats.catalog import BY_SUFFIX, UNREAD_SUFFIXES, VIDEO_SUFFIXES
from retint.studio import uploads
from retint.studio.edits import Change
from retint.studio.file_kinds import MODEL_SUFFIXES
from retint.studio.flows import match_tab, photos_tab, print_tab
from retint.studio.guard import MOST_UPLOAD_BYTES
from retint.studio.messages import error_text
from retint.studio.session import Answer, CurrentSession, Session

# Stated here, because on Windows `mimetypes` may call a script plain text, which browsers refuse to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = {path.name: path for path in (Path(__file__).parent / "static").iterdir() if path.suffix in _TYPES}

router = APIRouter()


def make_app(session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.session = session
    for each in (uploads.router, photos_tab.router, match_tab.router, print_tab.router, router):
        app.include_router(each)
    # Only what falls through to Exception is raised again, and so logged with a traceback.
    for kind in (RetintError, MemoryError, OSError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


@router.get("/accepted")
async def accepted() -> Answer:
    return {
        "pictures": list(BY_SUFFIX),
        "videos": sorted(VIDEO_SUFFIXES),
        "models": MODEL_SUFFIXES,
        "unread": sorted(UNREAD_SUFFIXES),
        "most_bytes": MOST_UPLOAD_BYTES,
    }


@router.get("/state")
def state(session: CurrentSession, since: int = -1) -> Answer:
    """Every open page asks for this a few times a second."""
    return {
        "workspace": session.workspace.changes_since(since),
        "progress": dict(session.progress),
        "downloads": session.downloads.described(),
    }


@router.post("/edits")
def change_edits(session: CurrentSession, photos: Annotated[list[str], Body()], change: Change) -> None:
    try:
        for photo in photos:
            session.workspace.change(session.workspace[photo], change)
    except ValidationError as error:
        raise UsageError("That setting is out of range. Reload the page.") from error


@router.post("/edits/{photo}/{direction}")
def step(session: CurrentSession, photo: str, direction: Literal["undo", "redo"]) -> None:
    session.workspace.step(session.workspace[photo], direction)


@router.delete("/edits")
def forget(session: CurrentSession) -> None:
    session.workspace.forget()


@router.get("/downloads/{download_id}")
def fetch_download(session: CurrentSession, download_id: str) -> FileResponse:
    path = session.downloads.fetch(download_id)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


@router.delete("/downloads/{download_id}")
def cancel_download(session: CurrentSession, download_id: str) -> None:
    session.downloads.cancel(download_id)


@router.get("/{name:path}")
def static_file(name: str) -> FileResponse:
    if (path := _STATIC.get(name or "index.html")) is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _explain(request: Request, error: Exception) -> JSONResponse:
    session: Session = request.app.state.session
    answer = {"error": error_text(error, session.files), "missing": isinstance(error, MissingError)}
    return JSONResponse(answer, 400 if isinstance(error, RetintError) else 500)
