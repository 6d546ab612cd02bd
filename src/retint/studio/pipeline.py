"""From a photo and its edits to its result. Tiles, previews and downloads all take this one path."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from retint import Colorizer, ColorMap, Draft, MissingError, Picture, Progress, Restorer, SkippedError
from retint.color.names import parse_color
from retint.core.arrays import Pixels
from retint.core.progress import emit
from retint.operations.base import Operation
from retint.recoloring.matting import Matte
from retint.recoloring.pipeline import plan_recoloring, select_objects
from retint.recoloring.scene import Scene
from retint.studio.downloads import result_name, write_result
from retint.studio.edits import Edits, Place, Treatment
from retint.studio.hint_layers import draw_layer
from retint.studio.session import Session
from retint.studio.workspace import Upload

_DRAFTS_KEPT, _RESTORATIONS_KEPT, _MATTES_KEPT = 8, 32, 32
_WORDS = {"colorize": "colorized", "restore": "restored", "keep": "recolored"}


def render(setup: "PhotoSetup", canvas: Picture) -> Picture:
    """The photo's first page, or a smaller copy of it, with its treatment and edits."""
    edits = setup.edits
    if setup.treatment == "colorize":
        hints = draw_layer(edits.hints, setup.photo) if edits.hints else None
        return setup.draft().render(canvas, hints=hints, saturation=edits.saturation, levels=edits.levels)
    restored = setup.restored(canvas)
    objects = [(matte, parse_color(mark.color)) for mark in edits.recolorings for matte in setup.mattes(mark.points)]
    return restored.repaint(lambda page: plan_recoloring(page, objects)) if objects else restored


@dataclass(frozen=True)
class Steering:
    """The references or the saved model that steer the colorizer. Both are optional."""

    references: tuple[Upload, ...]
    model: Upload | None

    @classmethod
    def of(cls, session: Session) -> Self:
        model = session.workspace.one_in("colorizer")
        # By name, as the command line reads a folder: the order of dropping must not change the result.
        references = sorted(session.workspace.all_in("references"), key=lambda each: (each.folder, each.name))
        return cls(() if model else tuple(references), model)

    def colorizer(self, session: Session) -> Colorizer:
        if self.model:
            return session.model(self.model, Colorizer)
        paths = [each.path for each in self.references]
        learn = partial(Colorizer.fit, paths, seed=session.seed) if paths else Colorizer.pretrained
        return session.cache.get("colorizer", self, learn)


@dataclass(frozen=True)
class PhotoSetup:
    """All that decides a photo's result, fixed at one moment. Its slow steps are cached."""

    session: Session
    photo: Upload
    edits: Edits
    steering: Steering
    is_open: bool
    """Whether the user is working on it. The photos of a grid or a zip must not displace its draft."""

    @classmethod
    def of(cls, session: Session, photo: Upload, edits: Edits | None = None, *, is_open: bool = True) -> Self:
        return cls(session, photo, edits or session.workspace.edits(photo), Steering.of(session), is_open)

    @cached_property
    def treatment(self) -> Treatment:
        if self.edits.treatment:
            return self.edits.treatment
        if self.photo.coloring == "grey":
            return "colorize"
        if self.photo.coloring == "color":
            return "restore" if self._fit_restoration(force=False) else "keep"
        # A badly faded colour print looks toned too. References can colorize without the weights that tell.
        with suppress(MissingError):
            if (restoration := self._fit_restoration(force=False)) and restoration.facts["kind"] == "color":
                return "restore"
        return "colorize"

    def draft(self) -> Draft:
        def make() -> Draft:
            colorizer = self.steering.colorizer(self.session)
            emit(Progress("Choosing the colours", 0, 0))
            return colorizer.draft(self.session.still(self.photo), recolor=True)

        key = self.photo.id, self.steering
        return self.session.cache.get("draft", key, make, keep=_DRAFTS_KEPT if self.is_open else 0)

    def restored(self, canvas: Picture) -> Picture:
        """Unchanged unless that is its treatment. A user who chooses it has a sound photo restored too."""
        restoration = self.treatment == "restore" and self._fit_restoration(force=self.edits.treatment is not None)
        return restoration.apply(canvas, strength=self.edits.restore_strength) if restoration else canvas

    def mattes(self, points: Sequence[Place]) -> list[Matte]:
        """The objects at these points, with the colours that they have after restoring."""
        scene_key = self.photo.id, self.edits.treatment, self.edits.restore_strength

        def select() -> list[Matte]:
            scene = self.session.cache.get("scene", scene_key, lambda: Scene.of(self.restored(self._first_page)))
            return select_objects(scene, places=np.array(points)[:, ::-1])

        return self.session.cache.get("mattes", (scene_key, *points), select, keep=_MATTES_KEPT)

    def preview(self, side: int) -> Pixels:
        return np.asarray(render(self, Picture.open(self.session.small(self.photo, side))))

    @property
    def result_name(self) -> str:
        path = self.photo.path
        return path.name if self._is_untouched else result_name(path, _WORDS[self.treatment])

    def write(self, target: Path) -> None:
        """The result at full size. A photo that is left alone is copied byte for byte."""
        if self._is_untouched:
            shutil.copyfile(self.photo.path, target)
        elif self.photo.kind == "video":
            write_result(self._operation(), self.photo.path, target)
        else:
            picture = self.session.still(self.photo)
            first = render(self, self._first_page)
            later = [self._later_page(picture, index) for index in range(1, len(picture.pages))]
            replace(first, pages=tuple(each.pages[0] for each in (first, *later))).save(target)

    @property
    def _first_page(self) -> Picture:
        picture = self.session.still(self.photo)
        return replace(picture, pages=picture.pages[:1])

    @property
    def _is_untouched(self) -> bool:
        return self.treatment == "keep" and not self.edits.recolorings

    def _fit_restoration(self, *, force: bool) -> ColorMap | None:
        def fit() -> ColorMap | None:
            with suppress(SkippedError):
                return Restorer(force=force).fit(self.session.still(self.photo))
            return None

        return self.session.cache.get("restoration", (self.photo.id, force), fit, keep=_RESTORATIONS_KEPT)

    def _later_page(self, picture: Picture, index: int) -> Picture:
        """It gets the treatment but not the marks, which were made on another picture."""
        page = replace(picture, name=f"{picture.name} (page {index + 1})", pages=(picture.pages[index],))
        if self.treatment != "keep":
            with suppress(SkippedError):
                return page.repaint(self._operation().plan)
        return page

    def _operation(self) -> Operation:
        if self.treatment == "restore":
            return Restorer(strength=self.edits.restore_strength, force=self.edits.treatment is not None)
        colorizer = self.steering.colorizer(self.session)
        return colorizer.using(
            saturation=self.edits.saturation, levels=self.edits.levels, recolor=self.photo.coloring == "color"
        )
