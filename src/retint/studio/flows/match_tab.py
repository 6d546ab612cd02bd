"""The Match tab."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from fastapi import APIRouter, Depends, Response

from retint import ColorMap, Matcher
from retint.color.space import lab_to_bytes
from retint.matching.result import Match
from retint.reports.segmentation import Segment
from retint.reports.segments import segments_of
from retint.studio.downloads import result_name, write_result
from retint.studio.edits import Share
from retint.studio.pictures import coarse_grid, image_response, preview_side
from retint.studio.session import Answer, CurrentSession, Session
from retint.studio.workspace import Upload

_MATCHES_KEPT = 8

router = APIRouter(prefix="/match/{photo}")


@dataclass(frozen=True)
class Recipe:
    """A photo with the references or the saved look that it is to match, fixed at one moment."""

    session: Session
    photo: Upload
    references: tuple[Upload, ...]
    look: Upload | None
    strength: float

    def matcher(self, strength: float) -> Matcher:
        def make() -> Matcher:
            return Matcher([each.path for each in self.references], strength=strength, seed=self.session.seed)

        return self.session.cache.get("matcher", (self.references, strength), make, keep=3)

    def learnt(self) -> tuple[Match, ColorMap]:
        """The pairing, and its map at full strength."""

        def learn() -> tuple[Match, ColorMap]:
            matcher, pictures = self.matcher(1), [self.session.still(self.photo)]
            match = matcher.learn(pictures)
            return match, matcher.map_of(pictures, match)

        return self.session.cache.get("match", (self.photo.id, self.references), learn, keep=_MATCHES_KEPT)

    def full_map(self) -> ColorMap:
        return self.session.model(self.look, ColorMap) if self.look else self.learnt()[1]


def _recipe(session: CurrentSession, photo: str, strength: Share = 1) -> Recipe:
    references = tuple(sorted(session.workspace.all_in("match-references"), key=lambda each: (each.folder, each.name)))
    return Recipe(session, session.workspace[photo], references, session.workspace.one_in("look"), strength)


CurrentRecipe: TypeAlias = Annotated[Recipe, Depends(_recipe)]


@router.post("/prepare")
def prepare(session: CurrentSession, recipe: CurrentRecipe) -> Answer:
    with session.reporting("match") as notices:
        recipe.full_map()
    return {"notices": notices}


@router.post("/preview")
def preview(session: CurrentSession, recipe: CurrentRecipe, sharp: bool = False) -> Response:
    onto = session.small(recipe.photo, preview_side(sharp))
    return image_response(recipe.full_map().apply(onto, strength=recipe.strength))


@router.post("/objects")
def objects(session: CurrentSession, recipe: CurrentRecipe) -> Answer:
    """What was paired, with the colours and the ΔE of the result at this strength. A saved look pairs nothing."""
    if recipe.look:
        return {}
    found = segments_of(session.still(recipe.photo), recipe.matcher(recipe.strength), recipe.learnt()[0])
    partners = found.partner_labels if len(recipe.references) == 1 else None
    return {
        "facts": found.facts,
        "objects": [_described(each) for each in found.objects],
        "labels": coarse_grid(found.labels),
        "partner_labels": None if partners is None else coarse_grid(partners),
    }


@router.post("/download/picture")
def download_picture(session: CurrentSession, recipe: CurrentRecipe) -> Answer:
    source, strength = recipe.photo.path, recipe.strength
    operation = recipe.full_map().using(strength=strength) if recipe.look else recipe.matcher(strength)
    return session.downloads.start(
        result_name(source, operation.word), lambda path: write_result(operation, source, path)
    )


@router.post("/download/map/{suffix}")
def download_map(session: CurrentSession, recipe: CurrentRecipe, suffix: Literal["cube", "retint"]) -> Answer:
    def write(path: Path) -> None:
        if recipe.look:
            loaded = recipe.full_map()
            replace(loaded, strength=loaded.strength * recipe.strength).save(path)
        else:
            recipe.matcher(recipe.strength).map_of([session.still(recipe.photo)], recipe.learnt()[0]).save(path)

    stem = recipe.look.path.stem.removesuffix(".look") if recipe.look else recipe.photo.path.stem
    return session.downloads.start(f"{stem}.look.{suffix}", write)


def _described(segment: Segment) -> Answer:
    colors = {name: "#" + bytes(lab_to_bytes(cloud.mean)).hex() for name, cloud in segment.clouds.items()}
    return {"role": segment.role, "area": float(segment.area), "colors": colors}
