"""The Match tab."""

from dataclasses import replace
from typing import Literal, TypeAlias

from fastapi import APIRouter, Response
from pydantic import BaseModel

from retint import ColorMap, Matcher, Picture
from retint.reports.drawing import lab_to_bytes
from retint.reports.segmentation import Segment, Segmentation
from retint.reports.segments import segments_of
from retint.studio.desk import Answer, Desk, TheDesk
from retint.studio.pictures import grid, preview_side, shown
from retint.studio.strokes import Share

MapFormat: TypeAlias = Literal["cube", "png", "icc", "retint"]

router = APIRouter(prefix="/match")


class Recipe(BaseModel):
    photo: str
    reference: str = ""
    model: str | None = None
    strength: Share = 1.0

    def matcher(self, desk: Desk) -> Matcher:
        return Matcher(desk.files[self.reference], strength=self.strength, seed=desk.seed)

    def learnt(self, desk: Desk) -> tuple[ColorMap, Segmentation | None]:
        """The map at full strength, and the objects that it rests on, which a saved map does not have."""
        if self.model:
            return desk.model(self.model, ColorMap), None

        def learn() -> tuple[ColorMap, Segmentation]:
            picture = Picture.open(desk.files[self.photo])
            matcher = self.model_copy(update={"strength": 1.0}).matcher(desk)
            match = matcher.learn([picture])
            return matcher.map_of([picture], match), segments_of(picture, matcher, match)

        return desk.memo.get("match", (self.photo, self.reference), learn, keep=8)


@router.post("/prepare")
def prepare(desk: TheDesk, recipe: Recipe) -> Answer:
    with desk.reporting("match") as notices:
        found = recipe.learnt(desk)[1]
    if found is None:
        return {"notices": notices}
    return {
        "notices": notices,
        "facts": found.facts,
        "objects": [_described(each) for each in found.objects],
        "labels": grid(found.labels),
        "partnerLabels": None if found.partner_labels is None else grid(found.partner_labels),
    }


@router.post("/preview")
def preview(desk: TheDesk, recipe: Recipe, sharp: bool = False) -> Response:
    onto = desk.small(recipe.photo, preview_side(sharp))
    return shown(recipe.learnt(desk)[0].apply(onto, strength=recipe.strength))


@router.post("/picture")
def picture(desk: TheDesk, recipe: Recipe) -> Answer:
    if recipe.model:
        return desk.offer_result(recipe.learnt(desk)[0].using(strength=recipe.strength), recipe.photo)
    return desk.offer_result(recipe.matcher(desk), recipe.photo)


@router.post("/map/{suffix}")
def color_map(desk: TheDesk, recipe: Recipe, suffix: MapFormat) -> Answer:
    if recipe.model:
        loaded = recipe.learnt(desk)[0]
        look = replace(loaded, strength=loaded.strength * recipe.strength)
    else:
        look = recipe.matcher(desk).fit(desk.files[recipe.photo])
    return desk.offer(f"look.{suffix}", look.save)


def _described(segment: Segment) -> Answer:
    colors = {name: "#" + bytes(lab_to_bytes(cloud.mean)).hex() for name, cloud in segment.clouds.items()}
    return {"role": segment.role, "area": float(segment.area), "colors": colors}
