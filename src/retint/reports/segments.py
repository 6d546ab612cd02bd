"""The objects that matching sees in a picture, and what a match does to each."""

from collections.abc import Iterable, Mapping

import numpy as np

from retint.color.baking import nearest_lab, weakened
from retint.color.space import lab_to_bytes
from retint.colormap.gaussian_classes import Classes
from retint.colormap.pairs import LabImage, lab_image_of
from retint.colormap.paper import PaperMap, PaperOptions, find_classes
from retint.core.arrays import Array, Floats
from retint.core.errors import UsageError
from retint.core.wording import option
from retint.io.picture import Picture, Source
from retint.matching.look import to_lab
from retint.matching.matcher import Matcher
from retint.matching.patches import grid_shape
from retint.matching.result import Match
from retint.matching.same_scene import PAIR_COUNT
from retint.operations.masks import open_mask
from retint.operations.options import check_method, check_seed
from retint.reports.segmentation import Cloud, Segment, Segmentation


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
    """Find a picture's objects and, with `like`, what matching does to them.

    Without a reference, and for a registered one, the objects shown are the paper's colour classes.

    Parameters
    ----------
    source : picture
        Anything that `Picture.open` takes.
    like : picture, folder or list of them, optional
        The references.
    method, mask, like_mask, paper, seed
        As for `Matcher`.

    Returns
    -------
    Segmentation
        `objects` lists them, and `save` draws them as a picture.

    Examples
    --------
    >>> retint.segment("photo.jpg", like="reference.jpg").save("objects.png")
    """
    picture = Picture.open(source)
    if like is not None:
        matcher = Matcher(like, method=method, mask=mask, like_mask=like_mask, paper=paper, seed=seed)
        return segments_of(picture, matcher, matcher.learn([picture]))
    check_method(method)
    if like_mask is not None:
        raise UsageError(f"{option('like_mask')} chooses pixels of a reference. Name one with {option('like')}.")
    chosen = None if mask is None else open_mask(mask)
    view = lab_image_of(picture, chosen)
    colors = view.sample(4 * PAIR_COUNT, np.random.default_rng(check_seed(seed)))
    classes = find_classes(colors.astype(np.float64), paper or PaperOptions())
    objects, labels = _by_class(view, classes, "", {"before": colors})
    facts = {"objects": len(objects), "summary": f"{len(objects)} objects"}
    reads = picture.reads + (chosen.reads if chosen else ())
    return Segmentation(objects, labels, {"picture": lab_to_bytes(view.lab)}, None, facts, reads)


def segments_of(picture: Picture, matcher: Matcher, match: Match) -> Segmentation:
    """The same for a match that is already made: `match` is `matcher.learn([picture])`."""
    view, references = lab_image_of(picture, matcher.mask), matcher.references

    def moved(lab: Floats) -> Floats:
        return nearest_lab(weakened(match.mapping, matcher.strength)(lab.astype(np.float32)), picture.space)

    shown, partner_labels = match.first_reference, None
    if match.pairs is not None:
        before = match.pairs.before
        mapping = match.mapping
        classes = (
            mapping.objects
            if isinstance(mapping, PaperMap)
            else find_classes(before.astype(np.float64), PaperOptions())
        )
        colors = {"before": before, "after": moved(before), "reference": match.pairs.after}
        objects, labels = _by_class(view, classes, "paired", colors)
    else:
        found = sorted(match.objects, key=lambda each: -each.area)
        labels, objects = np.full(grid_shape(view), -1), []
        for number, each in enumerate(found):
            labels.flat[match.source_cells[each.members]] = number
            before, partner = to_lab(each.colors), None if each.partner is None else to_lab(each.partner)
            clouds = {"before": before, "after": moved(before), "reference": partner}
            objects.append(
                Segment(
                    each.role,
                    each.area,
                    {name: Cloud.of(lab) for name, lab in clouds.items() if lab is not None},
                )
            )
        ends = np.cumsum([len(cells) for cells in match.reference_cells.values()])
        shares = dict(
            zip(
                match.reference_cells,
                np.hsplit(np.array([each.partner_shares for each in found]), ends[:-1]),
                strict=True,
            )
        )
        shown = max(shares, key=lambda at: shares[at].sum())
        partner_labels = np.full(grid_shape(references.image(shown)), -1)
        taken = shares[shown].max(0) > 0.02 / ends[-1]
        partner_labels.flat[match.reference_cells[shown][taken]] = shares[shown].argmax(0)[taken]
    small = lab_to_bytes(view.lab)
    look = matcher.map_of([picture], match)
    result = look.lut().apply(small)
    pictures = {"picture": small, "result": result, "reference": lab_to_bytes(references.image(shown).lab)}
    return Segmentation(objects, labels, pictures, partner_labels, look.facts, look.reads)


def _by_class(view: LabImage, classes: Classes, role: str, colors: Mapping[str, Floats]) -> tuple[list[Segment], Array]:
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
