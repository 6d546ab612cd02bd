"""Colour spaces that a file names without an ICC profile: by code points (ITU-T H.273), or by chromaticities."""

from functools import lru_cache

import numpy as np

from retint.io.icc import BT2020_PRIMARIES, D65, bt2020, built_in, matrix_profile
from retint.io.raster import UnsupportedError

Chromaticities = tuple[float, ...]
"""The x and y of white, red, green and blue."""

BT709, BT2020, DISPLAY_P3 = 1, 9, 12
_ILLUMINANT_C = (0.310, 0.316)
_P3_PRIMARIES = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
PRIMARIES: dict[int, Chromaticities] = {
    BT709: (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060),
    4: (*_ILLUMINANT_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    BT2020: (*D65, *BT2020_PRIMARIES),
    11: (0.314, 0.351, *_P3_PRIMARIES),
    DISPLAY_P3: (*D65, *_P3_PRIMARIES),
}
# The primaries of standard-definition television are so near BT.709 that players take them for it.
PRIMARIES |= dict.fromkeys((5, 6, 7, 22), PRIMARIES[BT709])

_TELEVISION_CURVES = (1, 6, 7, 11, 12, 14, 15)
_GAMMAS: dict[int, float | None] = {4: 2.2, 5: 2.8, 8: 1.0, 13: None, 17: 2.6} | dict.fromkeys(_TELEVISION_CURVES)
"""None is sRGB's curve, with which computers also show television's."""
_UNSPECIFIED, _PQ, _HLG = 2, 16, 18
_SAME_CHROMATICITY = 0.002


def coded_profile(primaries: int, transfer: int) -> bytes:
    """The profile for a pair of code points. It is empty for sRGB, which is also assumed where one is unspecified."""
    refuse_hdr(transfer)
    if primaries not in (*PRIMARIES, 0, _UNSPECIFIED) or transfer not in (*_GAMMAS, 0, _UNSPECIFIED):
        raise UnsupportedError(
            f"is in a colour space that Retint does not know (CICP {primaries}/{transfer}). Export it as sRGB."
        )
    if primaries == BT2020 and transfer in (*_TELEVISION_CURVES, _UNSPECIFIED):
        return bt2020()  # as for video
    return described_profile(PRIMARIES.get(primaries, PRIMARIES[BT709]), _GAMMAS.get(transfer))


@lru_cache(16)
def described_profile(chromaticities: Chromaticities, gamma: float | None) -> bytes:
    """The profile for these primaries and this decoding exponent, or sRGB's curve for None. It is empty for sRGB."""
    if gamma is None and are_primaries(chromaticities, BT709):
        return b""
    if gamma is None and are_primaries(chromaticities, DISPLAY_P3):
        return built_in("p3")
    name = "RGB, sRGB curve" if gamma is None else f"RGB, gamma {gamma:.3g}"
    return matrix_profile(chromaticities[:2], chromaticities[2:], gamma, name)


def are_known(primaries: int, transfer: int) -> bool:
    return primaries in PRIMARIES and transfer in _GAMMAS


def are_primaries(chromaticities: Chromaticities, code: int) -> bool:
    return np.allclose(chromaticities, PRIMARIES[code], atol=_SAME_CHROMATICITY)


def refuse_hdr(transfer: int) -> None:
    if transfer in (_PQ, _HLG):
        raise UnsupportedError("is an HDR picture. Export it with a standard range first.")


def refuse_hdr_profile(profile: bytes) -> None:
    """An ICC profile for HDR says so in its `cicp` tag. Its curves only approximate the picture."""
    table = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    for at in range(0, len(table), 12):
        if table.startswith(b"cicp", at):
            offset = int.from_bytes(table[at + 4 : at + 8])
            refuse_hdr(int.from_bytes(profile[offset + 9 : offset + 10]))
