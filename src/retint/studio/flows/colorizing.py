"""The Colorize tab."""

from functools import partial

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel

from retint import Colorizer, Draft, Picture, Progress
from retint.core.arrays import Pixels
from retint.core.progress import emit
from retint.studio.desk import Answer, Desk, TheDesk
from retint.studio.pictures import QUICK_SIDE, grid, preview_side, shown
from retint.studio.strokes import Share, Stroke, hint_layer

router = APIRouter(prefix="/colorize")


class Recipe(BaseModel):
    photo: str
    references: tuple[str, ...] = ()
    model: str | None = None
    recolor: bool = False
    strokes: list[Stroke] = []
    saturation: float = 1.0

    def colorizer(self, desk: Desk) -> Colorizer:
        if self.model:
            return desk.model(self.model, Colorizer)
        # By name, as the command line reads a folder: the order of dropping must not change the result.
        paths = tuple(sorted((desk.files[each] for each in self.references), key=lambda path: path.name))
        return desk.memo.get("colorizer", paths, partial(Colorizer.fit, paths, seed=desk.seed))

    def draft(self, desk: Desk) -> Draft:
        def make() -> Draft:
            colorizer = self.colorizer(desk)
            emit(Progress("Choosing the colours", 0, 0))
            draft = colorizer.draft(desk.files[self.photo], recolor=self.recolor)
            draft.render(points=[(draft.picture.width / 2, draft.picture.height / 2, "#808080")])
            return draft  # with the groundwork for hints done, so that the first is as quick as the rest

        return desk.memo.get("draft", (self.photo, self.references, self.model, self.recolor), make, keep=8)

    def hints(self, desk: Desk) -> Pixels | None:
        return hint_layer(self.strokes, self.draft(desk).picture) if self.strokes else None


@router.post("/prepare")
def prepare(desk: TheDesk, recipe: Recipe) -> Answer:
    with desk.reporting("colorize") as notices:
        draft = recipe.draft(desk)
        desk.small(recipe.photo, QUICK_SIDE)
    doubt = grid((100 - draft.confidence * 100).round().astype(int))
    return {"notices": notices, "unsure": draft.unsure, "doubt": doubt}


@router.post("/preview")
def preview(desk: TheDesk, recipe: Recipe, sharp: bool = False) -> Response:
    onto = desk.small(recipe.photo, preview_side(sharp))
    result = recipe.draft(desk).render(onto, hints=recipe.hints(desk), saturation=recipe.saturation)
    return shown(np.asarray(result))


@router.post("/suggestions")
def suggestions(desk: TheDesk, recipe: Recipe, across: Share, down: Share) -> list[str]:
    draft = recipe.draft(desk)
    return draft.suggestions(across * draft.picture.width, down * draft.picture.height)


@router.post("/picture")
def picture(desk: TheDesk, recipe: Recipe) -> Answer:
    operation = recipe.colorizer(desk).using(
        hints=recipe.hints(desk), saturation=recipe.saturation, recolor=recipe.recolor
    )
    return desk.offer_result(operation, recipe.photo)


@router.post("/hints")
def hints(desk: TheDesk, recipe: Recipe) -> Answer:
    layer = Picture.open(hint_layer(recipe.strokes, recipe.draft(desk).picture))
    return desk.offer(f"{desk.files[recipe.photo].stem}.hints.png", layer.save)


@router.post("/model")
def model(desk: TheDesk, recipe: Recipe) -> Answer:
    return desk.offer("scene.retint", recipe.colorizer(desk).save)
