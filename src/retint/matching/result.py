"""A learnt map, with what it was learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from retint.color.baking import TableMap, bake, nearest_lab, weakened
from retint.color.difference import delta_e
from retint.color.space import RgbSpace
from retint.colormap.pairs import Pairs
from retint.colormap.storage import ColorMapping
from retint.core.arrays import Array, Floats
from retint.matching.optimal_transport import Basis, SceneObject

_SUMMARIES = {
    "registered": "same scene, registered",
    "areas": "not registered, the same areas of both frames paired",
    "features": "different scenes, {paired} of {objects} objects paired by what they show",
    "colors": "different scenes, {paired} of {objects} objects paired by colour",
    "masks": "the masked areas paired",
}
_TABLE_SIZE = 65
"""Fine enough for L* to stay within 8-bit rounding between the nodes."""
_MOST_CHROMA_GAIN = 1.5


@dataclass(frozen=True, eq=False)
class Match:
    mapping: ColorMapping
    pairing: Literal["registered", "areas", "masks"] | Basis
    object_count: int
    pairs: Pairs | None = None
    """Colours that belong together, evenly drawn. None for different scenes."""
    first_reference: int = 0
    """The position of the first reference that those came from."""
    objects: Sequence[SceneObject] = ()
    """For different scenes. Their indices count through `source_cells`, and through all `reference_cells`."""
    source_cells: Array = field(default_factory=lambda: np.empty(0, np.intp))
    reference_cells: dict[int, Array] = field(default_factory=dict)
    """Of the references that were used, by their position among those given."""

    def keeping_lightness(self, space: RgbSpace) -> "Match":
        """The same, with each colour's L* put back. Chroma gives way where the gamut needs it."""

        def mapped(lab: Floats) -> Floats:
            moved = self.mapping(lab)
            # A colour that is only lit more or less has a* and b* in proportion to L* + 16.
            gains = np.minimum((lab[:, :1] + 16) / (moved[:, :1].clip(0) + 16), _MOST_CHROMA_GAIN)
            return space.rgb_to_lab(space.lab_to_rgb(np.hstack([lab[:, :1], moved[:, 1:] * gains])))

        return replace(self, mapping=TableMap(bake(mapped, space, _TABLE_SIZE), space))

    def facts(self, space: RgbSpace, strength: float) -> dict[str, Any]:
        """How the pictures were paired and, if registered, their mean CIEDE2000 before and after."""
        facts: dict[str, Any] = {"pairing": self.pairing, "objects": self.object_count}
        if self.pairing == "masks":
            facts["paired"] = self.object_count
        elif self.objects:
            facts["paired"] = sum(each.partner is not None for each in self.objects)
        summary = _SUMMARIES[self.pairing].format(**facts)
        if self.pairing == "registered" and self.pairs:
            given = self.pairs.before
            result = nearest_lab(weakened(self.mapping, strength)(given), space)
            before, after = (float(delta_e(lab, self.pairs.after).mean()) for lab in (given, result))
            facts |= {"delta_e_before": round(before, 2), "delta_e_after": round(after, 2)}
            summary += f", ΔE {before:.1f} -> {after:.1f}"
        return facts | {"summary": summary}
