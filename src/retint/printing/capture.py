"""The conditions under which a print was captured, which say how far to trust its colours."""

from dataclasses import dataclass

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.difference import delta_e
from retint.core.arrays import Floats
from retint.io.metadata.ifd import Tag, child
from retint.io.picture import Picture
from retint.printing.camera import LEAST_UNEVENNESS, Camera
from retint.printing.illumination import Illumination
from retint.printing.probe_colors import photo_colors
from retint.printing.sampling import Placement

# Each of these is a sign of a camera, as is uneven light.
_LENS_TAGS = {33437, 37386}
"""EXIF's f-number and focal length."""
_KEYSTONE = 1.15
"""The ratio of opposite sides."""
_PROCESSED = 0.5
"""CIEDE2000."""

_USUAL_PROCESSING = 3
"""In CIEDE2000: what a phone does to colours, where that cannot be measured."""
_PROCESSING_LEFT = 0.5
"""Where it was undone without a ColorChecker, about this share as much is taken to remain."""


@dataclass(frozen=True)
class Capture:
    """How a print was scanned or photographed."""

    photographed: bool
    color_checker: bool
    unevenness: float
    """How far the dimmest part of the print was below the brightest, as a share."""
    glare: float
    """The strongest reflection, as a share of the paper's white."""
    processing: float
    """The mean CIEDE2000 by which undoing the camera changed the colours."""
    camera_error: float
    """The mean CIEDE2000 by which the camera may still have them wrong."""

    @property
    def rough(self) -> bool:
        """A camera's own rendering is in the colours, and nothing measured it."""
        return self.photographed and not self.color_checker


def describe_capture(
    scan: Picture, placement: Placement, camera: Camera, light: Illumination, paper: Floats, *, chart: bool
) -> Capture:
    seen = lab_to_linear(photo_colors())
    undone = camera.undone(seen * paper) / camera.undone(paper[None])
    processing = float(delta_e(linear_to_lab(undone), photo_colors()).mean())
    color_checker, opposite = camera.misfit is not None, placement.sides.reshape(2, 2)
    photographed = (
        not _LENS_TAGS.isdisjoint(child(scan.pages[0].raster.metadata.tags, Tag.EXIF))
        or light.unevenness > LEAST_UNEVENNESS
        or (opposite.max(0) / opposite.min(0)).max() > _KEYSTONE
        or (processing > _PROCESSED and not color_checker)
    )
    glare = light.glare_quantile(1) / float(paper.mean())
    error = _PROCESSING_LEFT * processing if chart and light.unevenness > LEAST_UNEVENNESS else _USUAL_PROCESSING
    error = error * photographed if camera.misfit is None else camera.misfit
    return Capture(bool(photographed), color_checker, light.unevenness, glare, processing, error)
