"""The page's own files, the work that it keeps here, and errors as the page shows them."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse

from retint import Progress, RetintError, SkippedError
from retint.core.errors import describe_fault
from retint.io.formats.catalog import BY_SUFFIX
from retint.studio import transfers
from retint.studio.flows import colorize_tab, match_tab, print_tab
from retint.studio.guard import MOST_UPLOAD_BYTES
from retint.studio.session import CurrentSession, Session

# Stated here, because on Windows `mimetypes` may call a script plain text, which browsers refuse to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE = {path.name: path for path in (Path(__file__).parent / "static").iterdir() if path.suffix in _TYPES}

router = APIRouter()


def make_app(session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.session = session
    for each in (transfers.router, colorize_tab.router, match_tab.router, print_tab.router, router):
        app.include_router(each)
    # Only what falls through to Exception is raised again, and so logged with a traceback.
    for kind in (RetintError, MemoryError, OSError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


@router.get("/work")
def read_work(session: CurrentSession) -> dict[str, Any]:
    return {"work": session.work, "suffixes": list(BY_SUFFIX), "mostBytes": MOST_UPLOAD_BYTES}


@router.put("/work")
async def keep_work(session: CurrentSession, work: Annotated[dict[str, Any], Body()]) -> None:
    session.work = work


@router.get("/progress/{flow}")
async def read_progress(session: CurrentSession, flow: str) -> Progress | None:
    return session.progress.get(flow)


@router.get("/{name:path}")
def read_page(name: str) -> FileResponse:
    if (path := _PAGE.get(name or "index.html")) is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _explain(request: Request, error: Exception) -> JSONResponse:
    """The message, and the upload that it names, beside which the page shows it."""
    session: Session = request.app.state.session
    expected = isinstance(error, RetintError)
    message = str(error) if expected else describe_fault(error)
    answer = {
        "error": session.files.without_folders(message),
        "upload": session.files.named_in(message),
        "skipped": isinstance(error, SkippedError),
    }
    return JSONResponse(answer, 400 if expected else 500)
