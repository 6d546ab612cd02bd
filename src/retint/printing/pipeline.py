"""From originals and the scans of their prints to a printer's correction."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.colormap.color_map import ColorMap
from retint.colormap.pairs import LabImage
from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.core.errors import FitError, UsageError
from retint.core.progress import Progress, emit
from retint.io.picture import Picture, Source
from retint.io.sources import open_pictures
from retint.operations.options import check_method, check_seed
from retint.printing.printer import INTENTS, Printer
from retint.printing.scans import Print, read_print

_ORIGINAL_SIDE, _SCAN_SIDE = 900, 4000
_LEAST_FOUND = 0.55
_LEAST_TONES = 25
_TASK = "Reading prints"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrintCorrection(ColorMap):
    """A correction together with the measured printer, which `print_report` draws and a saved map lacks."""

    printer: Printer


@serial_blas()
def calibrate(
    original: Source | Iterable[Source],
    scan: Source | Iterable[Source],
    *,
    method: str,
    intent: str,
    seed: int,
) -> ColorMap:
    """The work of `ColorMap.from_print`."""
    if intent not in INTENTS:
        raise UsageError(f"intent must be {' or '.join(INTENTS)}, not {intent!r}.")
    if check_method(method) == "paper" and intent != "relative":
        raise UsageError("The paper's method has no rendering intents. Leave out --intent or --method paper.")
    originals, scans = open_pictures(original), open_pictures(scan)
    if len(originals) != len(scans):
        raise UsageError(f"{len(originals)} originals but {len(scans)} scans. Give one scan for each original.")
    rng = np.random.default_rng(check_seed(seed))
    prints: list[Print] = []
    for couple in zip(originals, scans, strict=True):
        emit(Progress(_TASK, len(prints), len(scans)))
        prints.append(_read(*couple, rng))
    emit(Progress(_TASK, len(prints), len(scans)))
    printer = Printer.fit(prints, originals[0].space, method=method, intent=intent, rng=rng)
    reads = tuple(path for picture in (*originals, *scans) for path in picture.reads)
    return PrintCorrection(
        printer.correction, {"method": method, "intent": intent} | printer.facts(), reads, printer=printer
    )


def _read(original: Picture, scan: Picture, rng: np.random.Generator) -> Print:
    lab = _on_paper(original)
    found = read_print(LabImage(lab, np.ones(lab.shape[:2], np.float32)), scan.preview(_SCAN_SIDE).lab, rng)
    if found is None:
        raise FitError(
            f"{scan.name}: no print of {original.name} was found in it. "
            "Give each original, then the scan of its print, sharp and filling much of the frame."
        )
    if found.found < _LEAST_FOUND:
        raise FitError(
            f"{scan.name}: it shows only {found.found:.0%} of {original.name}. "
            "Name the original first and the scan second, and scan the whole print."
        )
    sent, printed = found.even.before, found.even.after
    if _colorfulness(printed) < 0.1 * _colorfulness(sent) - 0.1:
        raise FitError(f"{scan.name}: it is grey, and {original.name} is not. Print and scan in colour.")
    if np.ptp(sent[:, 0]) < _LEAST_TONES:
        raise FitError(f"{original.name}: too few tones to learn a printer from. Print 'retint chart' instead.")
    return found


def _on_paper(original: Picture) -> Floats:
    """Where a picture is transparent, nothing is printed."""
    preview = original.preview(_ORIGINAL_SIDE)
    if preview.alpha is None:
        return preview.lab
    return linear_to_lab(1 + (lab_to_linear(preview.lab) - 1) * preview.alpha[..., None])


def _colorfulness(lab: Floats) -> float:
    return float(np.sqrt(lab[:, 1:].var(0).sum()))
