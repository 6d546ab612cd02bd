"""A measured printer as an ICC output profile."""

import numpy as np

from retint.color.baking import TableMap, nearest_rgb
from retint.color.difference import delta_e
from retint.color.lut import identity_table
from retint.colormap.color_map import ColorMap
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.errors import UsageError
from retint.core.files import PathLike, whole_file
from retint.core.wording import option
from retint.io.icc_writing import D50_TAG, NO_COPYRIGHT_TAG, description_tag, profile_bytes, table_tag
from retint.io.outputs import guard_output
from retint.printing.inversion import INTENTS, invert
from retint.printing.pcs import from_pcs, to_pcs
from retint.printing.pipeline import fresh_correction
from retint.printing.printer import Printer

_DEVICE_NODES, _LAB_NODES, _CURVE_POINTS = 33, 45, 4096
_LAB_LOW, _LAB_SPAN = np.array([[0, -128, -128], [100 * 65535 / 65280, 65535 / 256, 65535 / 256]])
"""Version 2's encoding of L*a*b* in 16 bits."""
_COMPANDING = 2
"""The nodes of a* and b* are spaced as sinh of this range, so they are four times as dense at grey as at the ends."""
_FLAT_RAMP, _DIP = 3 / 255, 2 / 255
"""In the numbers sent, between the two darkest greys of the table."""
_IN_GAMUT = 2
"""The CIEDE2000 within which a colour counts as printable."""


def check_profile_request(path: PathLike, method: str) -> None:
    if not str(path).lower().endswith((".icc", ".icm")):
        raise UsageError(f"{path}: a profile's name ends in .icc or .icm.")
    if method == "paper":
        raise UsageError(
            f"The paper's method has no intents, so it makes no profile. Leave out {option('method', 'paper')}."
        )


@serial_blas()
def save_printer_profile(correction: ColorMap, path: PathLike, *, overwrite: bool = False) -> None:
    """Write an ICC output profile of the printer, for photo editors, print drivers and soft proofing.

    Parameters
    ----------
    correction : ColorMap
        Fresh from `ColorMap.from_print`, with the default method. The profile has both intents, whichever it has.
    path : str or Path
        Ends in .icc or .icm. Programs list the profile under this file's name.
    overwrite : bool
        Replace an existing file, but never an original or a scan.

    Examples
    --------
    >>> correction = retint.ColorMap.from_print(retint.chart(), "scan.tif")
    >>> retint.save_printer_profile(correction, "inkjet-matte.icc")
    """
    printer = fresh_correction(correction, "a profile").printer
    check_profile_request(path, correction.facts["method"])
    target = guard_output(path, reads=correction.reads, overwrite=overwrite)
    wanted, curves = _lab_grid()
    sent = {intent: _numbers_to_send(printer, intent, wanted) for intent in INTENTS}
    relative, perceptual = (table_tag(sent[intent], curves) for intent in ("relative", "perceptual"))
    forward = table_tag((to_pcs(_printed(printer, _grid(_DEVICE_NODES))) - _LAB_LOW) / _LAB_SPAN)
    beyond = delta_e(_printed(printer, sent["relative"]), wanted) - _IN_GAMUT
    tags = {b"desc": description_tag(target.path.stem), b"cprt": NO_COPYRIGHT_TAG, b"wtpt": D50_TAG}
    tags |= {b"A2B0": forward, b"A2B1": forward, b"A2B2": forward}
    tags |= {b"B2A0": perceptual, b"B2A1": relative, b"B2A2": perceptual}
    tags[b"gamt"] = table_tag(beyond[..., None] / 100, curves)
    with whole_file(target) as partial:
        partial.write_bytes(profile_bytes(b"prtr", b"RGB ", b"Lab ", tags))


def _grid(size: int) -> Floats:
    """(size, size, size, 3) in 0..1, with the first channel slowest."""
    return identity_table(size).transpose(2, 1, 0, 3)


def _lab_grid() -> tuple[Floats, Floats]:
    """The nodes' colours, and the input curves that lead to them. White and the greys lie exactly on nodes."""
    grid, reach = _grid(_LAB_NODES), 128 / np.sinh(_COMPANDING)
    nodes = np.concatenate([100 * grid[..., :1], reach * np.sinh(_COMPANDING * (2 * grid[..., 1:] - 1))], -1)
    lab = (np.linspace(0, 1, _CURVE_POINTS)[:, None] * _LAB_SPAN + _LAB_LOW).T
    curves = np.vstack([lab[0] / 100, (np.arcsinh(lab[1:] / reach) / _COMPANDING + 1) / 2])
    return from_pcs(nodes.astype(np.float32)), curves


def _numbers_to_send(printer: Printer, intent: str, wanted: Floats) -> Floats:
    sent = nearest_rgb(TableMap(invert(printer, intent), printer.space)(wanted), printer.space)
    greys = sent[:, _LAB_NODES // 2, _LAB_NODES // 2]
    greys[-1] = 1  # exactly, so that no ink falls on white
    # For 8-bit pictures, LittleCMS spaces its own table by the grey ramp, if that is monotone. Where the ramp is
    # nearly flat, as below the printer's black, all dark colours then fall into one cell. A slight dip prevents it.
    rises = greys[1] - greys[0]
    if rises.min() < _FLAT_RAMP:
        greys[0, rises.argmin()] = greys[1, rises.argmin()] + _DIP
    return sent


def _printed(printer: Printer, numbers: Floats) -> Floats:
    planes = [printer.forward(printer.space.rgb_to_lab(plane.reshape(-1, 3))) for plane in numbers]
    printed = np.reshape(planes, numbers.shape)
    printed[(numbers == 1).all(-1)] = 100, 0, 0
    return printed
