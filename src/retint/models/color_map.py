"""A change of colours that can be applied to any picture, saved, and exported as a lookup table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retint.color.baking import TableMap, alike, bake
from retint.color.lut import Lut
from retint.color.space import SRGB, RgbSpace
from retint.core.files import PathLike
from retint.io.lut_files import read_lut
from retint.io.model_file import checksum
from retint.io.picture import Picture, Repainting
from retint.io.profiles import named_space
from retint.models.operation import Operation
from retint.models.painting import Layer, LayerPainter

KIND = "color-map"


@dataclass(frozen=True, eq=False)
class ColorMap:
    mapping: TableMap
    facts: Mapping[str, Any]
    reads: tuple[Path, ...] = ()

    @classmethod
    def from_lut(cls, path: PathLike, *, lut_space: PathLike | None = None) -> "ColorMap":
        space = SRGB if lut_space is None else named_space(lut_space)
        return cls(TableMap(read_lut(Path(path)), space), {}, (Path(path),))

    def lut(self, space: RgbSpace = SRGB, *, strength: float = 1.0) -> Lut:
        if strength == 1 and alike(space, self.mapping.space):
            return self.mapping.lut
        return bake(lambda lab: lab + strength * (self.mapping(lab) - lab), space, 65)

    def using(self, *, strength: float = 1.0) -> "Grading":
        return Grading(self, strength)


class Grading(Operation):
    word = "graded"

    def __init__(self, color_map: ColorMap, strength: float) -> None:
        self.color_map, self.strength, self.reads = color_map, strength, color_map.reads

    def plan(self, page: Picture) -> Repainting:
        layer = Layer(self.color_map.lut(page.space, strength=self.strength))
        return Repainting(LayerPainter([layer], page.height, page.width))

    def fingerprint(self, source: Path) -> str:
        return str(checksum({"strength": self.strength}, {"table": self.color_map.mapping.lut.table}))
