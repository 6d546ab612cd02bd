"""The objects that matching sees in a picture, and what a match does to each."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retint.color.baking import nearest_rgb
from retint.core.arrays import Array, Floats, Pixels
from retint.core.errors import UsageError
from retint.io.picture import Picture, Source
from retint.matching.classes import Classes, moments
from retint.matching.learning import PAIR_COUNT, Match
from retint.matching.pairs import View
from retint.matching.paper import PaperMap, PaperOptions, find_classes
from retint.matching.patches import grid_shape
from retint.models.color_map import ColorMap
from retint.models.matcher import Matcher, check_method
from retint.models.views import open_mask, view_of
from retint.reports.drawing import (
    BLUE,
    FAINT,
    INK,
    ORANGE,
    Box,
    Canvas,
    Plot,
    ellipse,
    lab_to_bytes,
    lab_to_color,
)
from retint.reports.figure import Figure

_WIDTH, _MARGIN, _TILE, _COLUMNS = 1240, 20, 200, 6
_LINES = {"before": FAINT, "after": ORANGE, "reference": BLUE}


@dataclass(frozen=True)
class Cloud:
    """An object's colours in CIELAB."""

    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, lab: Floats) -> "Cloud":
        return cls(*moments(lab, np.ones(len(lab))))

    def outline(self) -> Floats:
        return ellipse(self.mean[1:], self.covariance[1:, 1:])


@dataclass(frozen=True)
class Segment:
    role: str
    """"paired", "unpaired" or "person" (these two get only the overall grade); empty with no reference."""
    area: float
    clouds: Mapping[str, Cloud]
    """Its colours "before" and, where known, "after" and in the "reference"."""


@dataclass(frozen=True, eq=False)
class Segmentation(Figure):
    """Objects are in order of size. Labels are indices into them, and -1 where no object is."""

    objects: list[Segment]
    labels: Array
    """(h, w), stretched over the picture."""
    pictures: Mapping[str, Pixels]
    """Small uint8 copies: "picture" and, with a reference, "result" and "reference"."""
    partner_labels: Array | None
    """For different scenes: which object each part of that reference was paired with."""
    facts: Mapping[str, Any]
    reads: tuple[Path, ...]

    def draw(self) -> Pixels:
        panels: list[tuple[str, Pixels, Array | None]] = [
            (name, each, None) for name, each in self.pictures.items()
        ]
        panels.insert(1, ("objects", self.pictures["picture"], self.labels))
        if self.partner_labels is not None:
            panels[-1] = (
                "reference, with the objects' partners",
                self.pictures["reference"],
                self.partner_labels,
            )
        width = (_WIDTH - _MARGIN) / len(panels)
        height = min(420, max((width - _MARGIN) * len(each) / each.shape[1] for _, each, _ in panels))
        top = height + 100
        canvas = Canvas(_WIDTH, round(top) + (len(self.objects) // _COLUMNS + 1) * (_TILE + 5))
        for at, (name, pixels, labels) in enumerate(panels):
            canvas.text(_MARGIN + at * width, 14, name)
            shown = pixels if labels is None else self._painted(pixels, labels, flat=name == "objects")
            box = canvas.picture(Box(_MARGIN + at * width, 36, width - _MARGIN, height), shown)
            if labels is not None:
                _number(canvas, box, labels)
        canvas.text(_MARGIN, height + 46, self.facts["summary"].replace("ΔE", "CIEDE2000"))
        canvas.legend(
            _MARGIN, height + 70, {name: _LINES[name] for name in list(_LINES)[: 1 + 2 * (len(panels) > 2)]}
        )

        outlines = [
            (lab_to_color(each.clouds["before"].mean), each.clouds["before"].outline())
            for each in self.objects
        ]
        tiles = [("all objects, before", outlines)]
        for number, each in enumerate(self.objects, 1):
            lines = [
                (_LINES[name], each.clouds[name].outline())
                for name in ("before", "reference", "after")
                if name in each.clouds
            ]
            tiles.append((f"{number}: {each.area:.0%} {each.role}", lines))
        for at, (title, lines) in enumerate(tiles):
            left, upper = _MARGIN + at % _COLUMNS * _TILE + 24, top + at // _COLUMNS * (_TILE + 5)
            canvas.text(left, upper, title, size=13)
            if at:
                canvas.rectangle(Box(left + _TILE - 60, upper, 20, 15), outlines[at - 1][0], INK)
            points = np.vstack([line for _, line in lines])
            middle, reach = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() / 2 + 3
            plot = Plot(
                canvas,
                Box(left, upper + 20, _TILE - 40, _TILE - 40),
                middle - reach,
                middle + reach,
                ("a*", "b*"),
            )
            for color, line in lines:
                plot.curve(line, color, 3.5 if color == BLUE else 1.5)
        return canvas.pixels()

    def _painted(self, pixels: Pixels, labels: Array, *, flat: bool) -> Pixels:
        """With the objects' borders in white and, if `flat`, each object in its mean colour."""
        rows, columns = (
            np.arange(pixels.shape[axis]) * labels.shape[axis] // pixels.shape[axis] for axis in (0, 1)
        )
        fine = labels[np.ix_(rows, columns)]
        palette = lab_to_bytes(
            np.array([*(each.clouds["before"].mean for each in self.objects), (100, 0, 0)])
        )
        painted = palette[fine] if flat else pixels.copy()
        if fine.shape != labels.shape:
            painted[1:][fine[1:] != fine[:-1]] = painted[:, 1:][fine[:, 1:] != fine[:, :-1]] = 255
        return np.asarray(painted)


def _number(canvas: Canvas, box: Box, labels: Array) -> None:
    """Write each object's number where the object is thickest."""
    for label in np.unique(labels[labels >= 0]):
        depth = cv2.distanceTransform(np.pad(labels == label, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        y, x = (np.array(np.unravel_index(depth.argmax(), depth.shape)) + 0.5) / depth.shape
        canvas.text(
            box.left + x * box.width,
            box.top + y * box.height,
            str(label + 1),
            size=12,
            anchor="mm",
            halo=True,
        )


def segment(
    source: Source,
    *,
    like: Source | Iterable[Source] | None = None,
    method: str = "objects",
    mask: Source | None = None,
    like_mask: Source | Iterable[Source] | None = None,
    paper: PaperOptions | None = None,
    seed: int = 0,
) -> Segmentation:
    """Find a picture's objects and, with `like`, what matching does to them. `.save()` draws it all.

    Without a reference, and for a registered one, the objects shown are the paper's colour classes.
    """
    picture = Picture.open(source)
    if like is not None:
        matcher = Matcher(like, method=method, mask=mask, like_mask=like_mask, paper=paper, seed=seed)
        return segments_of(picture, matcher, matcher.learn([picture]))
    check_method(method)
    if like_mask is not None:
        raise UsageError("--like-mask chooses pixels of a reference. Name one with --like.")
    chosen = None if mask is None else open_mask(mask)
    view = view_of(picture, chosen)
    colors = view.sample(4 * PAIR_COUNT, np.random.default_rng(seed))
    classes = find_classes(colors.astype(np.float64), paper or PaperOptions())
    objects, labels = _by_class(view, classes, "", {"before": colors})
    facts = {"objects": len(objects), "summary": f"{len(objects)} objects"}
    reads = picture.reads + (chosen.reads if chosen else ())
    return Segmentation(objects, labels, {"picture": lab_to_bytes(view.lab)}, None, facts, reads)


def segments_of(picture: Picture, matcher: Matcher, match: Match) -> Segmentation:
    """The same for a match that is already made: `match` is `matcher.learn([picture])`."""
    view, references = view_of(picture, matcher.mask), matcher.learner.references

    def moved(lab: Floats) -> Floats:
        lab = lab.astype(np.float32)
        return picture.space.rgb_to_lab(
            nearest_rgb(lab + matcher.strength * (match.mapping(lab) - lab), picture.space)
        )

    shown, partner_labels = 0, None
    if match.pairs is not None:
        before = match.pairs.before
        is_paper = isinstance(match.mapping, PaperMap)
        classes = (
            match.mapping.objects if is_paper else find_classes(before.astype(np.float64), PaperOptions())
        )
        colors = {"before": before, "after": moved(before), "reference": match.pairs.after}
        objects, labels = _by_class(view, classes, "paired", colors)
    else:
        found = sorted(match.objects, key=lambda each: -each.area)
        labels, objects = np.full(grid_shape(view), -1), []
        for number, each in enumerate(found):
            labels.flat[match.sources[0].cells[each.members]] = number
            clouds = {"before": each.colors, "after": moved(each.colors), "reference": each.partner}
            objects.append(
                Segment(
                    each.role,
                    each.area,
                    {name: Cloud.of(lab) for name, lab in clouds.items() if lab is not None},
                )
            )
        ends = np.cumsum([len(patches.cells) for patches in match.references.values()])
        shares = dict(
            zip(
                match.references,
                np.hsplit(np.array([each.partner_shares for each in found]), ends[:-1]),
                strict=True,
            )
        )
        shown = max(shares, key=lambda at: shares[at].sum())
        partner_labels = np.full(grid_shape(references[shown]), -1)
        taken = shares[shown].max(0) > 0.02 / ends[-1]
        partner_labels.flat[match.references[shown].cells[taken]] = shares[shown].argmax(0)[taken]
    small = lab_to_bytes(view.lab)
    result = ColorMap(match.mapping, strength=matcher.strength).lut().apply(small)
    pictures = {"picture": small, "result": result, "reference": lab_to_bytes(references[shown].lab)}
    facts = {"method": matcher.method} | match.facts(picture.space, matcher.strength)
    return Segmentation(objects, labels, pictures, partner_labels, facts, (*picture.reads, *matcher.reads))


def _by_class(
    view: View, classes: Classes, role: str, colors: Mapping[str, Floats]
) -> tuple[list[Segment], Array]:
    of_colors = classes.labels(colors["before"])
    areas = np.bincount(of_colors, minlength=len(classes.means)) / len(of_colors)
    order = np.argsort(-areas)[: np.count_nonzero(areas)]
    objects = [
        Segment(role, float(areas[k]), {name: Cloud.of(lab[of_colors == k]) for name, lab in colors.items()})
        for k in order
    ]
    ranks = np.full(len(areas), -1)
    ranks[order] = np.arange(len(order))
    labels = ranks[classes.labels(view.lab.reshape(-1, 3))].reshape(view.weight.shape)
    return objects, np.where(view.weight > 0, labels, -1)
