"""Finding where each pixel of one picture lies in another picture of the same thing."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.threads import parallel_map
from retint.vision.filters import blur, box_mean, resize, scaled_shape

f32 = np.float32

_FEATURE_SIDES = (480, 1600)
"""Features are sought on small copies first, and on large ones only if that fails."""
_LOWE_RATIO = 0.85
_LEAST_INLIERS, _SURE_INLIERS, _INLIER_SHARE = 10, 80, 0.7
"""Between those counts, this share of the matches must fit. Two faces in one pose have as many that do not."""
_REPROJECTION_ERROR = 3
_MOST_ZOOM = 12

_DETAIL_SIGMAS = (0.8, 3)
"""The band of detail that is compared: above the noise, and below uneven light."""
_DETAIL_RADIUS, _AGREEMENT_RADIUS = 7, 5
_DETAIL_FLOOR, _AGREEMENT_FLOOR = 0.3, 0.25
"""Variances that keep noise in flat areas from counting as detail."""
_DETAILED = 0.5
"""A spot has detail above this energy."""
_AGREES, _SURELY_AGREES = 0.6, 0.8

_SAME_ASPECT = 0.02
_LEAST_DETAILED_AREA = 0.01
_SMOOTH_CORRELATION = 0.97
"""Pictures with no detail are the same if their tones correlate this well."""
_SAME_FRAME_SHARED, _EXACT_SHARED, _EXACT_DRIFT = 0.5, 0.9, 0.2

_OUT_OF_FOCUS = 2.5
_SHARP_SHARED, _SOFT_SHARED = 0.7, 0.85
"""If less than the first share of detail agrees, both pictures are blurred, and must then reach the second."""
_COARSER_ZOOM = 0.7
_LEAST_POLISH_POINTS = 50
_FLOW_SHARED, _FLOW_GAIN = 0.1, 1.03
"""Flow can bend anything into place. It is kept only where the homography agrees a little, and it adds this much."""
_LEAST_AGREEING = 0.2
_SUPPORT_SIDE, _SUPPORT_SHARES = 96, (0.4, 0.7)
"""A flat area counts, from not at all to fully, as this much of the detail around it agrees."""
_LEAST_SHARED = 0.08
"""Less shared detail than this is a logo or a caption on two different pictures."""


@dataclass(frozen=True)
class Registration:
    homography: Floats
    """(3, 3): from a fixed pixel's (x, y) to its place in the moving picture, before any flow."""
    places: Floats
    """(height, width, 2): that place for each fixed pixel, with the flow where it helps."""
    agreement: Floats
    """(height, width) in 0..1: how alike the two pictures' detail is there; 0 outside the moving picture."""
    shared: float
    """The share of the overlap's detail that agrees."""
    exact: bool = False
    """The two have the same framing, pixel for pixel."""

    @property
    def zoom(self) -> float:
        """Moving pixels for each fixed pixel, along one side."""
        return _zoom(self.homography, self.places.shape)

    def inside(self, moving_shape: tuple[int, ...]) -> Array:
        """Which fixed pixels lie within the moving picture."""
        return _inside(self.places, moving_shape)

    def pull(self, moving: Floats) -> Floats:
        """The planes of the moving picture, in the fixed picture's frame."""
        if self.exact:
            return resize(moving, self.places.shape[:2])
        return _pull(moving, self.places, self.zoom)


def register(fixed: Floats, moving: Floats) -> Registration | None:
    """Register two (height, width) L* planes whose tones may differ. None if they show different things."""
    detail = _detail(fixed)
    same_frame = _same_frame(fixed, detail, moving)
    if same_frame and same_frame.exact:
        return same_frame
    longest = max(*fixed.shape, *moving.shape)
    for side in _FEATURE_SIDES[: 1 + (longest > 1.2 * _FEATURE_SIDES[0])]:
        homography = _homography_of_features(fixed, moving, side)
        if homography is None:
            continue
        found = _refined(detail, moving, homography)
        if not found or found.shared < _SHARP_SHARED:  # one of them may be out of focus
            spread = _OUT_OF_FOCUS * max(_zoom(homography, fixed.shape), 0.1)
            soft = _refined(_detail(blur(fixed, _OUT_OF_FOCUS)), blur(moving, min(spread, 30)), homography)
            found = soft if soft and soft.shared > _SOFT_SHARED else found
        if found:
            return found
    return _refined(detail, moving, same_frame.homography) if same_frame else None


def _detail(lightness: Floats) -> Floats:
    """Local contrast of about unit size, which a change of tones leaves alone."""
    stretched = (lightness - f32(lightness.mean())) * f32(20 / (lightness.std() + 0.01))
    band = blur(stretched, _DETAIL_SIGMAS[0]) - blur(stretched, _DETAIL_SIGMAS[1])
    detail: Floats = band / np.sqrt(box_mean(band * band, _DETAIL_RADIUS) + f32(_DETAIL_FLOOR))
    return detail


def _agreement(one: Floats, other: Floats) -> Floats:
    """1 where two details are the same or both are flat, 0 where they are unrelated."""
    energy = box_mean(one * one + other * other, _AGREEMENT_RADIUS) + f32(_AGREEMENT_FLOOR)
    alike: Floats = 1 - box_mean((one - other) ** 2, _AGREEMENT_RADIUS) / energy
    return alike.clip(0, 1)


def _shared(one: Floats, other: Floats, agreement: Floats, inside: Array) -> tuple[float, float]:
    """The share of the overlap's detail that agrees, and the area of that detail in pixels."""
    detailed = inside & (box_mean(one * one + other * other, _AGREEMENT_RADIUS) > _DETAILED)
    agreeing = int(np.count_nonzero(detailed & (agreement > _AGREES)))
    return agreeing / max(int(detailed.sum()), 1), agreeing


def _same_frame(fixed: Floats, detail: Floats, moving: Floats) -> Registration | None:
    """The commonest case, an edit of the same picture, needs no features."""
    (height, width), (rows, columns) = fixed.shape, moving.shape
    if abs(np.log(width * rows / (height * columns))) > _SAME_ASPECT:
        return None
    resized = resize(moving, fixed.shape)
    other = _detail(resized)
    agreement = _agreement(detail, other)
    shared, area = _shared(detail, other, agreement, np.ones(fixed.shape, bool))
    is_smooth = area < _LEAST_DETAILED_AREA * fixed.size
    if is_smooth:  # like a ramp: the tones must rise and fall together
        covariance = np.mean((fixed - fixed.mean()) * (resized - resized.mean()))
        spreads = fixed.std(), resized.std()
        together = min(covariance / (np.prod(spreads) + 1e-4), agreement.mean()) > _SMOOTH_CORRELATION
        shared = float(together or max(spreads) < 0.05)
        agreement[:] = 1
    if shared < _SAME_FRAME_SHARED:
        return None
    homography = _scaling(fixed.shape, moving.shape)
    exact = shared > _EXACT_SHARED and (is_smooth or _drift(detail, other) < _EXACT_DRIFT)
    return Registration(homography, _places(homography, fixed.shape), agreement, shared, exact)


def _drift(one: Floats, other: Floats) -> float:
    """The largest shift in pixels of any quarter of the picture, from one Lucas-Kanade step."""
    both = one + other
    slopes = (cv2.Sobel(both, cv2.CV_32F, dx, 1 - dx, scale=1 / 16) for dx in (0, 1))
    quarters = (resize(np.dstack([(one - other) * slope, slope * slope]), (2, 2)) for slope in slopes)
    return max(float(np.abs(sums[..., 0] / (sums[..., 1] + 1e-3)).max()) for sums in quarters)


def _scaling(given: tuple[int, ...], wanted: tuple[int, ...]) -> Floats:
    x, y = wanted[1] / given[1], wanted[0] / given[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def _features(lightness: Floats, side: int) -> tuple[Floats, Floats]:
    small = resize(lightness, scaled_shape(lightness.shape, min(side, max(lightness.shape))))
    low, high = np.percentile(small[::2, ::2], [0.5, 99.5])
    grey = ((small - low) * (255 / (high - low + 0.01))).clip(0, 255).astype(np.uint8)
    evened = cv2.createCLAHE(2.0, (4, 4)).apply(grey)
    points, descriptors = cv2.SIFT.create(3 * side, contrastThreshold=0.02).detectAndCompute(evened, None)
    if not points:
        return np.empty((0, 2), f32), np.empty((0, 128), f32)
    places = np.array([point.pt for point in points])
    rooted = np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-6))  # RootSIFT: unit vectors
    return _transform(_scaling(small.shape, lightness.shape), places), rooted


def _homography_of_features(fixed: Floats, moving: Floats, side: int) -> Floats | None:
    (here, ours), (there, theirs) = parallel_map(lambda plane: _features(plane, side), (fixed, moving))
    if min(len(here), len(there)) < _LEAST_INLIERS:
        return None
    similarity = ours @ theirs.T
    every, best = np.arange(len(here)), similarity.argmax(1)
    first = similarity[every, best]
    mutual = first >= similarity.max(0)[best]
    similarity[every, best] = 0
    kept = mutual & (1 - first < _LOWE_RATIO**2 * (1 - similarity.max(1)))
    if kept.sum() < _LEAST_INLIERS:
        return None
    tolerance = _REPROJECTION_ERROR * max(1, max(moving.shape) / side)
    homography, inliers = cv2.findHomography(here[kept], there[best[kept]], cv2.USAC_MAGSAC, tolerance, maxIters=5000)
    enough = max(_LEAST_INLIERS, min(_INLIER_SHARE * kept.sum(), _SURE_INLIERS))
    return homography if homography is not None and inliers.sum() >= enough else None


def _refined(detail: Floats, moving: Floats, homography: Floats) -> Registration | None:
    """Polish the homography on the optical flow, and keep the flow too if the scene is not flat."""
    zoom = _zoom(homography, detail.shape)
    if not 1 / _MOST_ZOOM < zoom < _MOST_ZOOM:
        return None

    def scored(homography: Floats, places: Floats) -> tuple[Registration, Floats, float]:
        inside = _inside(places, moving.shape)
        other = _detail(_pull(moving, places, zoom)) * inside
        agreement = _agreement(detail * inside, other) * inside
        shared, area = _shared(detail, other, agreement, inside)
        return Registration(homography, places, agreement, shared), other, area

    if zoom < _COARSER_ZOOM:  # the moving picture is the coarser one, and lacks the finest detail
        detail = _detail(blur(detail, 0.5 / zoom))
    flat, other, area = scored(homography, _places(homography, detail.shape))
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setVariationalRefinementIterations(0)
    flow.setPatchStride(4)
    if min(detail.shape) >= 32:
        as_bytes = (cv2.convertScaleAbs(plane.clip(-3, 3), alpha=42, beta=128) for plane in (detail, other))
        grid = _places(np.eye(3), detail.shape)
        flowed = _transform(homography, grid + blur(flow.calc(*as_bytes, None), 2))  # type: ignore[call-overload]
        dense, _, dense_area = scored(homography, flowed)
        sure = ((dense.agreement > _SURELY_AGREES) & (detail * detail > _DETAILED))[::6, ::6]
        if sure.sum() > _LEAST_POLISH_POINTS:
            polished, _ = cv2.findHomography(grid[::6, ::6][sure], flowed[::6, ::6][sure], cv2.USAC_MAGSAC, zoom)
            if polished is not None:
                better, _, better_area = scored(polished, _places(polished, detail.shape))
                if better.agreement.sum() > flat.agreement.sum():
                    flat, area = better, better_area
        if flat.shared > _FLOW_SHARED and dense.agreement.sum() > _FLOW_GAIN * flat.agreement.sum():
            flat, area = dense, dense_area
    smaller_frame = min(detail.size, moving.size / zoom**2)
    if flat.shared < _LEAST_AGREEING or area < _LEAST_SHARED * smaller_frame * flat.shared / 2:
        return None
    agreement = flat.agreement * _support(detail, flat, moving.shape)
    is_sure = np.count_nonzero(agreement > _AGREES) > _LEAST_SHARED * smaller_frame / 2
    return replace(flat, agreement=agreement) if is_sure else None


def _inside(places: Floats, shape: tuple[int, ...]) -> Array:
    x, y = places[..., 0], places[..., 1]
    return np.asarray((x >= 0) & (y >= 0) & (x <= shape[1] - 1) & (y <= shape[0] - 1))


def _support(detail: Floats, found: Registration, moving_shape: tuple[int, ...]) -> Floats:
    """Any two flat areas agree, so they count only where the detail around them agrees too."""
    shape = scaled_shape(detail.shape, _SUPPORT_SIDE)
    agreement = resize(found.agreement, shape)
    inside = resize(found.inside(moving_shape).astype(f32), shape) > 0.99
    agreeing = resize((detail * detail > _DETAILED) * found.agreement, shape) * (agreement > _AGREES)
    near = blur(np.dstack([agreeing, (1 - agreement) * (agreement < _AGREES) * inside]), 3)
    share = (near[..., 0] + f32(1e-3)) / (near.sum(2) + f32(1e-3))
    return resize(np.interp(share, _SUPPORT_SHARES, (0, 1)).astype(f32), detail.shape)


def _zoom(homography: Floats, shape: tuple[int, ...]) -> float:
    """At the middle of the fixed picture. 0 for a mirror image."""
    depth = homography[2] @ (shape[1] / 2, shape[0] / 2, 1)
    return float(np.sqrt(max(np.linalg.det(homography) / depth**3, 0)))


def _transform(homography: Floats, points: Floats) -> Floats:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(f32), homography).reshape(points.shape)


def _places(homography: Floats, shape: tuple[int, ...]) -> Floats:
    return _transform(homography, np.dstack(np.meshgrid(*(np.arange(n, dtype=f32) for n in shape[1::-1]))))


def _pull(moving: Floats, places: Floats, zoom: float) -> Floats:
    smooth = blur(moving, 0.4 * zoom) if zoom > 1.4 else moving
    return cv2.remap(smooth, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
