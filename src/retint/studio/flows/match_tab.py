"""The Match tab."""

from dataclasses import replace
from typing import Literal, TypeAlias

from fastapi import APIRouter, Response
from pydantic import BaseModel

from retint import ColorMap, Matcher, Picture
from retint.color.space import lab_to_bytes
from retint.reports.segmentation import Segment, Segmentation
from retint.reports.segments import segments_of
from retint.studio.pictures import grid, preview_side, shown
from retint.studio.session import Answer, CurrentSession, Session
from retint.studio.strokes import Share

MapFormat: TypeAlias = Literal["cube", "png", "icc", "retint"]

router = APIRouter(prefix="/match")


class Recipe(BaseModel):
    photo: str
    reference: str = ""
    model: str | None = None
    strength: Share = 1.0

    def matcher(self, session: Session) -> Matcher:
        return Matcher(session.files[self.reference], strength=self.strength, seed=session.seed)

    def learnt(self, session: Session) -> tuple[ColorMap, Segmentation | None]:
        """The map at full strength, and the objects that it rests on, which a saved map does not have."""
        if self.model:
            return session.model(self.model, ColorMap), None

        def learn() -> tuple[ColorMap, Segmentation]:
            picture = Picture.open(session.files[self.photo])
            matcher = self.model_copy(update={"strength": 1.0}).matcher(session)
            match = matcher.learn([picture])
            return matcher.map_of([picture], match), segments_of(picture, matcher, match)

        return session.cache.get("match", (self.photo, self.reference), learn, keep=8)


@router.post("/prepare")
def prepare(session: CurrentSession, recipe: Recipe) -> Answer:
    with session.reporting("match") as notices:
        found = recipe.learnt(session)[1]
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
def preview(session: CurrentSession, recipe: Recipe, sharp: bool = False) -> Response:
    onto = session.small(recipe.photo, preview_side(sharp))
    return shown(recipe.learnt(session)[0].apply(onto, strength=recipe.strength))


@router.post("/picture")
def picture(session: CurrentSession, recipe: Recipe) -> Answer:
    if recipe.model:
        return session.offer_result(recipe.learnt(session)[0].using(strength=recipe.strength), recipe.photo)
    return session.offer_result(recipe.matcher(session), recipe.photo)


@router.post("/map/{suffix}")
def color_map(session: CurrentSession, recipe: Recipe, suffix: MapFormat) -> Answer:
    if recipe.model:
        loaded = recipe.learnt(session)[0]
        look = replace(loaded, strength=loaded.strength * recipe.strength)
    else:
        look = recipe.matcher(session).fit(session.files[recipe.photo])
    return session.offer(f"look.{suffix}", look.save)


def _described(segment: Segment) -> Answer:
    colors = {name: "#" + bytes(lab_to_bytes(cloud.mean)).hex() for name, cloud in segment.clouds.items()}
    return {"role": segment.role, "area": float(segment.area), "colors": colors}
