"""The Colorize tab."""

from functools import partial

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel

from retint import Colorizer, Draft, Picture, Progress
from retint.core.arrays import Pixels
from retint.core.progress import emit
from retint.studio.pictures import QUICK_SIDE, grid, preview_side, shown
from retint.studio.session import Answer, CurrentSession, Session
from retint.studio.strokes import Share, Stroke, hint_layer

router = APIRouter(prefix="/colorize")


class Recipe(BaseModel):
    photo: str
    references: tuple[str, ...] = ()
    model: str | None = None
    recolor: bool = False
    strokes: list[Stroke] = []
    saturation: float = 1.0

    def colorizer(self, session: Session) -> Colorizer:
        if self.model:
            return session.model(self.model, Colorizer)
        # By name, as the command line reads a folder: the order of dropping must not change the result.
        paths = tuple(sorted((session.files[each] for each in self.references), key=lambda path: path.name))
        return session.cache.get("colorizer", paths, partial(Colorizer.fit, paths, seed=session.seed))

    def draft(self, session: Session) -> Draft:
        def make() -> Draft:
            colorizer = self.colorizer(session)
            emit(Progress("Choosing the colours", 0, 0))
            draft = colorizer.draft(session.files[self.photo], recolor=self.recolor)
            draft.render(points=[(draft.picture.width / 2, draft.picture.height / 2, "#808080")])
            return draft  # with the groundwork for hints done, so that the first is as quick as the rest

        return session.cache.get("draft", (self.photo, self.references, self.model, self.recolor), make, keep=8)

    def hints(self, session: Session) -> Pixels | None:
        return hint_layer(self.strokes, self.draft(session).picture) if self.strokes else None


@router.post("/prepare")
def prepare(session: CurrentSession, recipe: Recipe) -> Answer:
    with session.reporting("colorize") as notices:
        draft = recipe.draft(session)
        session.small(recipe.photo, QUICK_SIDE)
    doubt = grid((100 - draft.confidence * 100).round().astype(int))
    return {"notices": notices, "unsure": draft.unsure, "doubt": doubt}


@router.post("/preview")
def preview(session: CurrentSession, recipe: Recipe, sharp: bool = False) -> Response:
    onto = session.small(recipe.photo, preview_side(sharp))
    result = recipe.draft(session).render(onto, hints=recipe.hints(session), saturation=recipe.saturation)
    return shown(np.asarray(result))


@router.post("/suggestions")
def suggestions(session: CurrentSession, recipe: Recipe, across: Share, down: Share) -> list[str]:
    draft = recipe.draft(session)
    return draft.suggestions(across * draft.picture.width, down * draft.picture.height)


@router.post("/picture")
def picture(session: CurrentSession, recipe: Recipe) -> Answer:
    operation = recipe.colorizer(session).using(
        hints=recipe.hints(session), saturation=recipe.saturation, recolor=recipe.recolor
    )
    return session.offer_result(operation, recipe.photo)


@router.post("/hints")
def hints(session: CurrentSession, recipe: Recipe) -> Answer:
    layer = Picture.open(hint_layer(recipe.strokes, recipe.draft(session).picture))
    return session.offer(f"{session.files[recipe.photo].stem}.hints.png", layer.save)


@router.post("/model")
def model(session: CurrentSession, recipe: Recipe) -> Answer:
    return session.offer("scene.retint", recipe.colorizer(session).save)
