"""Finding roughly where the chosen object is in the whole photo, and what colour it has."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.errors import FitError
from retint.recoloring.material import (
    ALIKE,
    DOUBTFUL,
    SAME_DYE,
    UNLIKE,
    chromaticity,
    color_deviation,
    color_distance,
    few,
    typical_color,
)
from retint.recoloring.scene import Scene
from retint.vision.filters import resize, scaled_shape
from retint.vision.regions import dilated, eroded, largest_parts, opened, parts_touching
from retint.vision.selection import select

_SIDE = 384
OUTLINE_ERROR = 0.12
"""How far a rough outline may lie from the true one, as a share of the object's size."""
_STRAP = 0.04
"""Parts that are within twice this share of the object's size touch, as across a strap."""
_GAP, _RELATED = 0.8, 0.3
"""Other parts must lie within this share of its size. One that was missed must have this similarity to it."""
_RIM = np.array([(0.02, 0.02), (0.02, 0.5), (0.02, 0.98), (0.3, 0.02), (0.3, 0.98), (0.6, 0.02), (0.6, 0.98)])
_BACKDROP = 0.55
"""What has this similarity to a place on the picture's rim is the backdrop. People are often cut at the bottom."""
_VIVID_CHROMA, _VIVID_PART, _DULL_PART = 30, 2.0, 0.08
"""The greatest missed part, as a share of the object's area. Things seldom share a vivid colour by chance."""
_FAR_DEVIATION, _ROUNDS = 4.0, 3


@dataclass(frozen=True, eq=False)
class RoughObject:
    """Where an object is likely to be and where it may be, as booleans over the whole photo at any size."""

    likely: Array
    possible: Array
    color: Floats
    """(3,) its typical CIELAB."""
    places: Floats | None = None
    """(n, 2) the spots that the user chose. None if the user gave a mask."""

    def takes(self, place: Floats, color: Floats) -> bool:
        """Whether another spot shows the same material: its very colour anywhere, or a shade of it close by."""
        is_near = self.possible[tuple((place * self.possible.shape).astype(int))]
        return bool(color_distance(color, self.color) < (UNLIKE if is_near else SAME_DYE))


def objects_at(scene: Scene, places: Floats) -> list[RoughObject]:
    """One object for the (n, 2) places on each material."""
    found: list[RoughObject] = []
    for place in places:
        color = scene.color_at(place)
        for index, earlier in enumerate(found):
            if earlier.places is not None and earlier.takes(place, color):
                found[index] = _object_at(scene, np.vstack([earlier.places, place]), earlier.color)
                break
        else:
            found.append(_object_at(scene, place[None], color))
    return found


def object_under(scene: Scene, mask: Floats) -> RoughObject:
    """The object of the commonest colour under a mask in 0..1."""
    chosen = resize(mask, scene.shape) * scene.opacity
    if not chosen.any():
        raise FitError(f"{scene.name}: the picture is transparent under the mask. Paint the object white.")
    inside = chosen >= chosen.max() / 2
    return RoughObject(inside, dilated(inside, OUTLINE_ERROR), typical_color(scene.lab[eroded(inside, OUTLINE_ERROR)]))


def _object_at(scene: Scene, places: Floats, color: Floats) -> RoughObject:
    """The backbone also selects other things of the same kind. Colour and connectedness sort them out."""
    objects, shape = scene.objects, scaled_shape(scene.shape, min(_SIDE, max(scene.shape)))
    similarity = scene.similarity_to(places)
    lab, selected = resize(scene.lab, shape), resize(select(objects, similarity)[..., 0], shape) > 0.25
    spots = np.zeros(shape, bool)
    spots[tuple((places * shape).astype(int).T)] = True
    color = typical_color(lab[selected | spots], color)
    distance = color_distance(lab, color)
    alike = (selected & (distance < ALIKE)) | spots
    likely = parts_touching(alike, spots)
    color = typical_color(lab[likely], color)

    # The other half of an open jacket lies beyond a shirt. Another cap lies beyond a wall or a third cap.
    likeness = resize(similarity[..., 0], shape)
    is_backdrop = resize(scene.similarity_to(_RIM)[..., 0], shape) > _BACKDROP
    between = ~is_backdrop & ~eroded(selected, _STRAP) & dilated(likely, _GAP)
    for part in largest_parts(alike & ~likely & parts_touching(dilated(alike, _STRAP) | between, spots)):
        if color_distance(np.median(lab[part], axis=0), color) < SAME_DYE:
            likely |= part

    # The backbone misses sleeves and brims. They continue the object's colour, and unlike a backdrop they end.
    possible = parts_touching(selected & (distance < DOUBTFUL), likely)
    is_vivid = np.hypot(*chromaticity(color)) > _VIVID_CHROMA
    largest = likely.sum() * (_VIVID_PART if is_vivid else _DULL_PART)
    for _ in range(_ROUNDS):  # each part that joins shows more of the material's shades
        for part in _continuations(lab, likely, color):
            if part.sum() < largest:
                possible |= part
                if is_vivid and np.median(likeness[part]) > _RELATED:
                    likely |= part
        color = typical_color(lab[likely], color)
    possible |= dilated(likely, OUTLINE_ERROR)
    return RoughObject(likely, possible, color, places)


def _continuations(lab: Floats, mask: Array, color: Floats) -> list[Array]:
    """The areas that touch a mask and have the colours of its material."""
    fits = (color_distance(lab, color) < ALIKE) & (color_deviation(lab, few(lab[mask])) < _FAR_DEVIATION)
    return largest_parts(parts_touching(opened(fits, 1) & ~mask, dilated(mask, 0)))
