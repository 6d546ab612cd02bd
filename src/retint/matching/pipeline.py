"""From pictures to a map: choose how to pair them, and fit."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from retint.color.baking import nearest_lab, weakened
from retint.color.difference import delta_e
from retint.color.space import RgbSpace
from retint.colormap.object_map import ObjectMap
from retint.colormap.pairs import LabImage, Overlay, Pairs, overlay, softened
from retint.colormap.paper import PaperMap, PaperOptions, fit_paper
from retint.colormap.regression import MapPrior, fit_map
from retint.core.blas import serial_blas
from retint.core.errors import MissingError
from retint.core.progress import notice
from retint.core.threads import parallel_map
from retint.matching.optimal_transport import Basis, SceneObject, find_partners
from retint.matching.patches import Patches, describe
from retint.matching.scenes import scene_map
from retint.vision.backbone import load_backbone
from retint.vision.filters import resize
from retint.vision.registration import Registration, register

PAIR_COUNT = 12_000
_MOST_REFERENCES = 8
_HOW = {
    "registered": "same scene, registered",
    "areas": "not registered, the same areas of both frames paired",
    "features": "different scenes, {paired} of {objects} objects paired by what they show",
    "colors": "different scenes, {paired} of {objects} objects paired by colour",
    "masks": "the masked areas paired",
}


@dataclass(frozen=True, eq=False)
class Match:
    """A map, and what it was learnt from."""

    mapping: ObjectMap | PaperMap
    pairing: Literal["registered", "areas"] | Basis
    pairs: Pairs | None = None
    """Colours of the same spots in both pictures, evenly drawn. None for different scenes."""
    objects: Sequence[SceneObject] = ()
    """For different scenes. Their indices count through the sources' patches, and the references'."""
    sources: Sequence[Patches] = ()
    references: dict[int, Patches] = field(default_factory=dict)
    """The references that were used, by their position among those given."""
    registered: int = 0
    """For the same scene: the position of the first reference that shows it."""

    def facts(self, space: RgbSpace, strength: float) -> dict[str, Any]:
        """How the pictures were paired and, if registered, their mean CIEDE2000 before and after."""
        facts: dict[str, Any] = {
            "pairing": self.pairing,
            "objects": len(self.objects or self.mapping.objects.means),
        }
        if self.objects:
            facts["paired"] = sum(each.role == "paired" for each in self.objects)
        summary = _HOW[self.pairing].format(**facts)
        if self.pairing == "registered" and self.pairs:
            given = self.pairs.before
            result = nearest_lab(weakened(self.mapping, strength)(given), space)
            before, after = (float(delta_e(lab, self.pairs.after).mean()) for lab in (given, result))
            facts |= {"delta_e_before": round(before, 2), "delta_e_after": round(after, 2)}
            summary += f", ΔE {before:.1f} -> {after:.1f}"
        return facts | {"summary": summary}


class Learner:
    """Learns maps towards one set of references. Safe to share between threads."""

    def __init__(self, references: Sequence[LabImage], paper: PaperOptions | None, seed: int) -> None:
        self.references, self._paper, self._seed = references, paper, seed
        self._lock = threading.Lock()
        self._described: list[Patches] = []
        self._has_weights = True

    def __reduce__(self) -> tuple[Any, ...]:
        return Learner, (self.references, self._paper, self._seed)

    @serial_blas()
    def learn(self, sources: Sequence[LabImage]) -> Match:
        """One map for all the sources. Those that register with a reference decide it, if any do."""
        rng = np.random.default_rng(self._seed)
        couples = [(source, reference) for source in sources for reference in self.references]
        attempts = parallel_map(lambda couple: _registered(*couple), couples)
        found = [each for each in attempts if each]
        first = next((at % len(self.references) for at, each in enumerate(attempts) if each), 0)
        if self._paper:
            overlays = [plain for plain, _ in found] or [_same_areas(*couple, rng) for couple in couples]
            pairs = Pairs.joined(
                [each.pairs_at(each.even_pixels(4 * PAIR_COUNT // len(overlays), rng)) for each in overlays]
            )
            paper_map = fit_paper(pairs, self._paper, registered=bool(found))
            return Match(paper_map, "registered" if found else "areas", pairs[::10], registered=first)
        if not found:
            return self._learn_from_objects(sources, rng)
        overlays = [plain if how.exact else softened(plain, how) for plain, how in found]
        count = max(PAIR_COUNT // len(overlays), 500)
        varied = Pairs.joined([each.pairs_at(each.varied_pixels(count, rng)) for each in overlays])
        even = Pairs.joined([each.pairs_at(each.even_pixels(count // 3, rng)) for each in overlays])
        return Match(fit_map(varied, MapPrior(), rng), "registered", even, registered=first)

    def _learn_from_objects(self, sources: Sequence[LabImage], rng: np.random.Generator) -> Match:
        with self._lock:
            self._described = self._described or self._describe(self.references)
        described = self._describe(sources)
        ours = Patches.joined(described)
        gist = ours.features.mean(0)
        unlikeness = [np.linalg.norm(each.features.mean(0) - gist) for each in self._described]
        used = {int(at): self._described[at] for at in np.sort(np.argsort(unlikeness)[:_MOST_REFERENCES])}
        theirs = Patches.joined(list(used.values()))
        basis: Basis = "features" if self._has_weights else "colors"
        if sources[0].masked and self.references[0].masked:
            basis = "masks"
        objects = find_partners(ours, theirs, basis, rng)
        return Match(scene_map(ours, theirs, objects, rng), basis, None, objects, described, used)

    def _describe(self, views: Sequence[LabImage]) -> list[Patches]:
        try:
            backbone = load_backbone() if self._has_weights else None
        except MissingError as error:
            notice(f"Pairing objects by colour alone. {error}")
            backbone, self._has_weights = None, False
        task = "Finding objects" if len(views) > 2 else ""
        return parallel_map(lambda view: describe(view, backbone), views, task)


def _registered(source: LabImage, reference: LabImage) -> tuple[Overlay, Registration] | None:
    registration = register(source.lightness, reference.lightness)
    if registration is None:
        return None
    plain = overlay(source, reference, registration)
    # Two masks on different things in one scene ask for those things to be paired, not the same spots.
    least = 0.3 if source.masked and reference.masked else 0.02
    smaller = min(source.weight.sum(), reference.weight.sum() / registration.zoom**2)
    return (plain, registration) if plain.weight.sum() > least * smaller else None


def _same_areas(source: LabImage, reference: LabImage, rng: np.random.Generator) -> Overlay:
    """The paper's pairing, for want of a better one. Masks that do not overlap are paired by lightness."""
    weight = source.weight * resize(reference.weight, source.weight.shape)
    if weight.any():
        return Overlay(source.lab, resize(reference.lab, source.weight.shape), weight)
    before, after = (view.sample(PAIR_COUNT, rng) for view in (source, reference))
    return Overlay(before[before[:, 0].argsort()], after[after[:, 0].argsort()], np.ones(PAIR_COUNT, np.float32))
