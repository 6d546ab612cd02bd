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
class MatchSetup:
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


def _setup(session: CurrentSession, photo: str, strength: Share = 1) -> MatchSetup:
    references = tuple(sorted(session.workspace.all_in("match-references"), key=lambda each: (each.folder, each.name)))
    return MatchSetup(session, session.workspace[photo], references, session.workspace.one_in("look"), strength)


CurrentSetup: TypeAlias = Annotated[MatchSetup, Depends(_setup)]


@router.post("/prepare")
def prepare(session: CurrentSession, setup: CurrentSetup) -> Answer:
    with session.reporting("match") as notices:
        setup.full_map()
    return {"notices": notices}


@router.post("/preview")
def preview(session: CurrentSession, setup: CurrentSetup, sharp: bool = False) -> Response:
    onto = session.small(setup.photo, preview_side(sharp))
    return image_response(setup.full_map().apply(onto, strength=setup.strength))


@router.post("/objects")
def objects(session: CurrentSession, setup: CurrentSetup) -> Answer:
    """What was paired, with the colours and the ΔE of the result at this strength. A saved look pairs nothing."""
    if setup.look:
        return {}
    found = segments_of(session.still(setup.photo), setup.matcher(setup.strength), setup.learnt()[0])
    partners = found.partner_labels if len(setup.references) == 1 else None
    return {
        "facts": found.facts,
        "objects": [_described(each) for each in found.objects],
        "labels": coarse_grid(found.labels),
        "partner_labels": None if partners is None else coarse_grid(partners),
    }


@router.post("/download/picture")
def download_picture(session: CurrentSession, setup: CurrentSetup) -> Answer:
    source, strength = setup.photo.path, setup.strength
    operation = setup.full_map().using(strength=strength) if setup.look else setup.matcher(strength)
    return session.downloads.start(
        result_name(source, operation.word), lambda path: write_result(operation, source, path)
    )


@router.post("/download/map/{suffix}")
def download_map(session: CurrentSession, setup: CurrentSetup, suffix: Literal["cube", "retint"]) -> Answer:
    def write(path: Path) -> None:
        if setup.look:
            loaded = setup.full_map()
            replace(loaded, strength=loaded.strength * setup.strength).save(path)
        else:
            setup.matcher(setup.strength).map_of([session.still(setup.photo)], setup.learnt()[0]).save(path)

    stem = setup.look.path.stem.removesuffix(".look") if setup.look else setup.photo.path.stem
    return session.downloads.start(f"{stem}.look.{suffix}", write)


def _described(segment: Segment) -> Answer:
    colors = {name: "#" + bytes(lab_to_bytes(cloud.mean)).hex() for name, cloud in segment.clouds.items()}
    return {"role": segment.role, "area": float(segment.area), "colors": colors}
