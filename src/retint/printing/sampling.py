"""Finding a print in its scan, and pairing the colours that were sent with those that the scan shows."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.space import RgbSpace
from retint.colormap.pairs import LabImage, Overlay, softened
from retint.core.arrays import Array, Floats
from retint.printing.chart import patch_centres
from retint.vision.filters import blur, resize, scaled_shape
from retint.vision.registration import Registration, register

_WORKING_SIDE = 2000
_SAMPLE_COUNT = 16_000
_LEAST_AGREEMENT = 0.3
"""Where the detail of original and scan agrees less, something covers the print."""
_HALFTONE_BLUR = 0.7
"""In pixels of the original's small copy."""
_BORDER = 0.03
"""How far outside the picture the bare paper is looked for, as a share of the longer side."""
_CROP_MARGIN = 0.15
"""Kept around a print that is small in the frame, as a share of its size."""
_BARE = 99.5
CLIPPED = 0.975
"""Linear. A channel above this, 252 of 255 in sRGB, may have been brighter than the file can say."""


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a print lies in its scan."""

    linear: Floats
    """(h, w, 3): linear sRGB of the scan, or of the part around the print."""
    registration: Registration
    """From the original to `linear`."""
    to_scan: Floats
    """(3, 3): the homography from the original's x and y, both from -1 to 1, to the pixels of the whole scan."""

    @property
    def corners(self) -> Floats:
        """(4, 2): the print's corners in the whole scan, clockwise from its top left."""
        square = np.array([[[-1.0, -1], [1, -1], [1, 1], [-1, 1]]])
        return np.asarray(cv2.perspectiveTransform(square, self.to_scan)[0])

    @property
    def sides(self) -> Floats:
        """(4,): the lengths in pixels of its top, right, bottom and left sides."""
        return np.asarray(np.linalg.norm(np.roll(self.corners, -1, 0) - self.corners, axis=1))

    @property
    def visible(self) -> float:
        """The share of the original that lies inside the scan."""
        return float(self.registration.inside(self.linear.shape).mean())


@dataclass(frozen=True, eq=False)
class Samples:
    """Spots of a print."""

    sent: Floats
    """(n, 3): L*a*b* in the original."""
    seen: Floats
    """(n, 3): linear sRGB in the scan."""
    places: Floats
    """(n, 2): x and y in the original, from -1 to 1."""
    clipped: Array
    """(n, 3): the channels that are at the top of the scan's range."""

    def __len__(self) -> int:
        return len(self.sent)

    def __getitem__(self, chosen: Array | slice) -> "Samples":
        return Samples(self.sent[chosen], self.seen[chosen], self.places[chosen], self.clipped[chosen])

    @property
    def white(self) -> Array:
        """(n,): where no ink was sent."""
        return self.sent[:, 0] > _BARE

    @property
    def intact(self) -> Array:
        """(n,): where no channel is clipped."""
        return np.asarray(~self.clipped.any(1))

    def showing(self, seen: Floats) -> "Samples":
        return replace(self, seen=seen.astype(np.float32))


def locate_print(original: LabImage, scan: Floats) -> Placement | None:
    """`scan` is (h, w, 3) L*a*b*, as fine as can be had. None if it does not show the original."""
    whole = _registered(original, scan, np.zeros(2))
    if whole is None or whole.registration.zoom >= 1 or max(scan.shape) <= _WORKING_SIDE:
        return whole
    # The print is small in the frame, and the working copy has lost detail that the scan has.
    low, high = whole.corners.min(0), whole.corners.max(0)
    margin = _CROP_MARGIN * (high - low)
    (left, top), (right, bottom) = (low - margin).clip(0).astype(int), (high + margin).astype(int)
    return _registered(original, scan[top:bottom, left:right], np.array([left, top])) or whole


def sample_print(
    original: LabImage, placement: Placement, space: RgbSpace, rng: np.random.Generator, *, chart: bool
) -> Samples:
    """Sample the centres of the chart's patches, or the plainer parts of a photo. `space` is the scan's."""
    registration = placement.registration
    weight = (registration.agreement > _LEAST_AGREEMENT).astype(np.float32)
    # The eye averages halftone dots in linear light, not in L*.
    planes = lab_to_linear(original.lab), registration.pull(placement.linear)
    sent, seen = (linear_to_lab(blur(plane, _HALFTONE_BLUR)) for plane in planes)
    if chart:
        both = Overlay(sent, blur(seen, 1), weight * patch_centres(weight.shape))
    else:
        both = softened(Overlay(sent, seen, weight), registration)
    pixels = both.varied_pixels(_SAMPLE_COUNT, rng)
    pairs, (rows, columns) = both.pairs_at(pixels), np.divmod(pixels, weight.shape[1])
    places = (np.column_stack([columns, rows]) + 0.5) / weight.shape[::-1] * 2 - 1
    return Samples(pairs.before, lab_to_linear(pairs.after), places, lab_to_linear(pairs.after, space) > CLIPPED)


def sample_border(placement: Placement) -> tuple[Floats, Floats]:
    """Linear sRGB (n, 3) just outside the picture, as far as the scan shows it, and its places (n, 2)."""
    size = np.array(placement.registration.agreement.shape[::-1])
    along, out = np.linspace(-1, 1, 100), np.ones(100)
    sides = (along, out), (along, -out), (out, along), (-out, along)
    places = np.vstack([np.column_stack(side) for side in sides]) * (1 + _BORDER * size.max() / size)
    spots = cv2.perspectiveTransform(((places + 1) * size / 2)[None], placement.registration.homography)[0]
    inside = ((spots >= 0) & (spots < placement.linear.shape[1::-1])).all(1)
    columns, rows = spots[inside].astype(int).T
    return blur(placement.linear, 2)[rows, columns], places[inside]


def _registered(original: LabImage, part: Floats, offset: Floats) -> Placement | None:
    """`part` of the scan has its top left at `offset`."""
    linear = np.empty_like(part)
    for top in range(0, len(part), 64):  # in strips, to spare memory
        linear[top : top + 64] = lab_to_linear(part[top : top + 64])
    linear = resize(linear, scaled_shape(part.shape, min(_WORKING_SIDE, max(part.shape))))
    registration = register(original.lightness, np.ascontiguousarray(linear_to_lab(linear)[..., 0]))
    if registration is None or registration.agreement.max() <= _LEAST_AGREEMENT:
        return None
    (height, width), scale = original.weight.shape, max(part.shape[:2]) / max(linear.shape[:2])
    to_pixels = np.array([[width / 2, 0, (width - 1) / 2], [0, height / 2, (height - 1) / 2], [0, 0, 1]])
    to_whole = np.array([[scale, 0, offset[0]], [0, scale, offset[1]], [0, 0, 1]])
    return Placement(linear, registration, to_whole @ registration.homography @ to_pixels)
