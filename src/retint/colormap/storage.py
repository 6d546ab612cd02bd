"""The three forms of a colour map, as the arrays of a .retint file."""

from typing import TypeAlias

import numpy as np

from retint.color.baking import TableMap
from retint.color.lut import Lut
from retint.color.space import CURVE_POINTS, RgbSpace
from retint.colormap.gaussian_classes import Classes
from retint.colormap.object_map import GRADE_TERMS, ObjectColorMap
from retint.colormap.paper import PaperMap
from retint.core.arrays import Array
from retint.io.model_file import ModelFile

ColorMapping: TypeAlias = ObjectColorMap | PaperMap | TableMap

f32, f64 = np.float32, np.float64
_MOST_CLASSES = 1024


def mapping_arrays(mapping: ColorMapping) -> dict[str, Array]:
    if isinstance(mapping, TableMap):
        arrays = {"table": mapping.lut.table, "to_xyz": mapping.space.to_xyz, "curves": mapping.space.curves}
        return arrays if mapping.lut.shaper is None else arrays | {"shaper": mapping.lut.shaper}
    classes = mapping.objects
    arrays = {"means": classes.means, "precisions": classes.precisions, "offsets": classes.offsets}
    return arrays | {"shifts" if isinstance(mapping, ObjectColorMap) else "polynomials": mapping.coefficients}


def read_mapping(file: ModelFile) -> ColorMapping:
    if "table" in file.arrays:
        return _read_table(file)
    means = file.array("means", f64, None, 3)
    count = len(means)
    file.require(0 < count <= _MOST_CLASSES, "bad means")
    classes = Classes(means, file.array("precisions", f64, count, 3, 3), file.array("offsets", f64, count))
    if "polynomials" in file.arrays:
        return PaperMap(classes, file.array("polynomials", f32, count, 10, 3))
    return ObjectColorMap(classes, file.array("shifts", f32, GRADE_TERMS + 4 * count, 3))


def _read_table(file: ModelFile) -> TableMap:
    table = file.array("table", f32, None, None, None, 3)
    file.require(len(table) >= 2 and table.shape[:3] == (len(table),) * 3, "bad table")
    shaper = file.array("shaper", f32, 3, None) if "shaper" in file.arrays else None
    file.require(shaper is None or shaper.shape[1] >= 2, "bad shaper")
    space = RgbSpace(file.array("to_xyz", f32, 3, 3), file.array("curves", f32, 3, CURVE_POINTS))
    file.require(abs(np.linalg.det(space.to_xyz)) > 1e-6, "bad to_xyz")
    return TableMap(Lut(table, shaper), space)
