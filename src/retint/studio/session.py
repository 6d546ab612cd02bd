"""All that one run of the studio holds, and the steps that its three flows share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import Depends, Request

import retint
from retint import Colorizer, ColorMap, FileError, Notice, Picture, Progress, listening
from retint.batch.naming import result_suffix
from retint.core.arrays import Pixels
from retint.operations.base import Operation
from retint.studio.files import Files
from retint.studio.pictures import small_copy
from retint.studio.result_cache import ResultCache

Model = TypeVar("Model", Colorizer, ColorMap)
Answer: TypeAlias = dict[str, Any]

_DOWNLOADS_KEPT = 4


class Session:
    def __init__(self, folder: Path, seed: int) -> None:
        self.files, self.cache, self.seed = Files(folder), ResultCache(), seed
        self.work: dict[str, Any] = {}
        """The page's state, which it reads back after a reload."""
        self.progress: dict[str, Progress] = {}
        self._downloads: list[str] = []

    @contextmanager
    def reporting(self, flow: str) -> Iterator[list[str]]:
        """Let the page see the progress of the block. Yields the list that its notices go into."""
        notices: list[str] = []

        def listen(event: Progress | Notice) -> None:
            if isinstance(event, Progress):
                self.progress[flow] = event
            elif event.kind == "wait":
                self.progress[flow] = Progress(event.text, 0, 0)
            elif (text := self.files.without_folders(event.text)) not in notices:
                notices.append(text)

        try:
            with listening(listen):
                yield notices
        finally:
            self.progress.pop(flow, None)

    def small(self, upload: str, side: int) -> Pixels:
        """An upload as uint8 sRGB. Sizes are kept apart, so that a large copy never holds up a quick one."""
        path = self.files[upload]
        return self.cache.get(f"copy {side}", upload, lambda: small_copy(Picture.open(path), side), keep=3)

    def model(self, upload: str, kind: type[Model]) -> Model:
        path = self.files[upload]
        model = self.cache.get("model", upload, lambda: retint.load(path), keep=3)
        if not isinstance(model, kind):
            right = "Colorize" if isinstance(model, Colorizer) else "Match or Print"
            raise FileError(f"{path}: this model is for another job. Load it under {right}.")
        return model

    def offer(self, name: str, save: Callable[[Path], object]) -> Answer:
        """Have a file written for the page to download."""
        with self.reporting("download") as notices, self.files.adding(name) as (file_id, path):
            save(path)
        self._downloads.append(file_id)
        while len(self._downloads) > _DOWNLOADS_KEPT:
            self.files.remove(self._downloads.pop(0))
        return {"id": file_id, "name": path.name, "notices": notices}

    def offer_result(self, operation: Operation, upload: str) -> Answer:
        """The full-size result, made and named as the command line does."""
        source = self.files[upload]

        def save(path: Path) -> None:
            (outcome,) = retint.process(operation, source, path).outcomes
            if outcome.status != "written":
                raise FileError(outcome.message)

        return self.offer(f"{source.stem}.{operation.word}{result_suffix(source, None, 'rgb')}", save)


async def _desk(request: Request) -> Session:
    session: Session = request.app.state.session
    return session


CurrentSession: TypeAlias = Annotated[Session, Depends(_desk)]
