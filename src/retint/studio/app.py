"""The page's own files, the work that it keeps here, and errors as the page shows them."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse, JSONResponse

from retint import Progress, RetintError, SkippedError
from retint.core.faults import describe_fault
from retint.io.formats.catalog import BY_SUFFIX
from retint.studio import transfers
from retint.studio.desk import Desk, TheDesk
from retint.studio.flows import colorizing, matching, printing
from retint.studio.guard import MOST_UPLOAD_BYTES

# Stated here, because on Windows `mimetypes` may call a script plain text, which browsers refuse to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE = {path.name: path for path in (Path(__file__).parent / "page").iterdir() if path.suffix in _TYPES}

router = APIRouter()


def make_app(desk: Desk) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.desk = desk
    for each in (transfers.router, colorizing.router, matching.router, printing.router, router):
        app.include_router(each)
    # Only what falls through to Exception is raised again, and so logged with a traceback.
    for kind in (RetintError, MemoryError, OSError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


@router.get("/work")
def read_work(desk: TheDesk) -> dict[str, Any]:
    return {"work": desk.work, "suffixes": list(BY_SUFFIX), "mostBytes": MOST_UPLOAD_BYTES}


@router.put("/work")
async def keep_work(desk: TheDesk, work: Annotated[dict[str, Any], Body()]) -> None:
    desk.work = work


@router.get("/progress/{flow}")
async def read_progress(desk: TheDesk, flow: str) -> Progress | None:
    return desk.progress.get(flow)


@router.get("/{name:path}")
def read_page(name: str) -> FileResponse:
    if (path := _PAGE.get(name or "index.html")) is None:
        raise HTTPException(404)
    return FileResponse(path, media_type=_TYPES[path.suffix])


def _explain(request: Request, error: Exception) -> JSONResponse:
    """The message, and the upload that it names, beside which the page shows it."""
    desk: Desk = request.app.state.desk
    expected = isinstance(error, RetintError)
    message = str(error) if expected else describe_fault(error)
    answer = {
        "error": desk.files.without_folders(message),
        "upload": desk.files.named_in(message),
        "skipped": isinstance(error, SkippedError),
    }
    return JSONResponse(answer, 400 if expected else 500)
