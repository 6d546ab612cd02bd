"""From a photo, a choice of object and a colour to the plan that repaints the object."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retint.color.difference import delta_e
from retint.color.space import lab_to_bytes
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.progress import notice
from retint.io.picture import Picture, RenderPlan
from retint.recoloring.matting import Matte, estimate_matte
from retint.recoloring.rendering import ObjectPainter
from retint.recoloring.rough_selection import object_under, objects_at
from retint.recoloring.scene import Scene
from retint.recoloring.selection import snap_to_edges, weigh_evidence
from retint.recoloring.shading import fit_change, in_gamut

_TOLERANCE = 1.0
"""The CIEDE2000 beyond which the user is told that the target was missed."""


@serial_blas()
def select_objects(scene: Scene, *, places: Floats | None = None, mask: Floats | None = None) -> list[Matte]:
    """The slow half, which needs no colour: the object under a rough `mask`, or those at (n, 2) `places`.

    Places are down and across, as shares of the height and width. Those of one colour give one object.
    """
    mattes = []
    for rough in objects_at(scene, np.asarray(places)) if mask is None else [object_under(scene, mask)]:
        view = scene.close_up(rough.possible)
        evidence = weigh_evidence(view, rough)
        pixels = snap_to_edges(view, rough, evidence)
        mattes.append(estimate_matte(view, pixels))
    return mattes


def plan_recoloring(page: Picture, objects: Sequence[tuple[Matte, Floats]]) -> RenderPlan:
    """The quick half: give each object its CIELAB target. The page is the scene's photo, at any size."""
    changes, facts = [], []
    for matte, target in objects:
        change, reached = fit_change(matte.colors, target, page.space)
        changes.append((matte, change))
        facts.append(_report(page, change.old, target, reached))
    summary = "; ".join(f"{each['from']} to {each['to']}, ΔE {each['delta_e']:.1f}" for each in facts)
    painter = ObjectPainter(changes, page.space, (page.height, page.width))
    return RenderPlan(painter, {"objects": facts, "summary": summary})


def _report(page: Picture, old: Floats, target: Floats, reached: Floats) -> dict[str, Any]:
    error = float(delta_e(target, reached))
    limit = in_gamut(target, page.space)
    fits = bool(delta_e(target, limit) < _TOLERANCE / 2)
    if error > _TOLERANCE:
        cause = (
            "is so near the edge of the picture's gamut that shading has no room"
            if fits
            else f"is outside the picture's gamut, whose limit there is {_lab_text(limit)}"
        )
        notice(f"{page.name}: {_lab_text(target)} {cause}. The object is {_lab_text(reached)}, ΔE {error:.1f} away.")
    return {
        "from": _hex(old),
        "to": _hex(reached),
        "lab": [round(float(each), 2) for each in reached],
        "delta_e": round(error, 2),
        "in_gamut": fits,
    }


def _hex(lab: Floats) -> str:
    return f"#{lab_to_bytes(lab).tobytes().hex()}"


def _lab_text(lab: Floats) -> str:
    return "lab({:z.1f} {:z.1f} {:z.1f})".format(*lab.tolist())
