"""From originals and the scans of their prints to a printer's correction."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

import numpy as np

from retint.color.baking import TableMap, lab_to_linear, linear_to_lab
from retint.colormap.color_map import ColorMap
from retint.colormap.pairs import LabImage, Pairs
from retint.colormap.paper import PaperMap, PaperOptions, fit_paper
from retint.core.blas import serial_blas
from retint.core.errors import UsageError
from retint.core.progress import Progress, emit
from retint.core.wording import option
from retint.io.picture import Picture, Source
from retint.io.sources import open_pictures
from retint.operations.options import check_method, check_seed
from retint.printing import checks
from retint.printing.accuracy import Accuracy
from retint.printing.camera import Camera, fit_to_chart, fit_to_color_checker
from retint.printing.capture import describe_capture
from retint.printing.chart import is_chart
from retint.printing.color_checker import find_color_checker
from retint.printing.illumination import LightRegression
from retint.printing.inversion import INTENTS, invert
from retint.printing.printer import Printer, equalize_exposures, fit_printer
from retint.printing.prints import Print, paper_white, relative_to, usable_pairs
from retint.printing.sampling import locate_print, sample_border, sample_print
from retint.printing.verdict import judge

_ORIGINAL_SIDE, _SCAN_SIDE = 900, 4000
_ORIGINAL_COLORS = 4000
_TASK = "Reading prints"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PrintCorrection(ColorMap):
    """A correction together with the measured printer, which the report and the profile need and a saved map lacks."""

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
        raise UsageError(
            f"The paper's method has no rendering intents. Leave out {option('intent')} or {option('method', 'paper')}."
        )
    originals, scans = open_pictures(original), open_pictures(scan)
    if len(originals) != len(scans):
        raise UsageError(f"{len(originals)} originals but {len(scans)} scans. Give one scan for each original.")
    rng = np.random.default_rng(check_seed(seed))

    prints: list[Print] = []
    for couple in zip(originals, scans, strict=True):
        emit(Progress(_TASK, len(prints), len(scans)))
        prints.append(measure_print(*couple, rng))
    emit(Progress(_TASK, len(prints), len(scans)))
    printer = fit_printer(equalize_exposures(prints, rng), originals[0].space, rng)
    correction = _fit_backward(printer) if method == "paper" else TableMap(invert(printer, intent), printer.space)
    accuracy = Accuracy(printer, correction)
    facts = {"verdict": asdict(judge(accuracy)), "method": method, "intent": intent} | accuracy.facts()
    reads = tuple(path for picture in (*originals, *scans) for path in picture.reads)
    return PrintCorrection(correction, facts, reads, printer=printer)


def measure_print(original: Picture, scan: Picture, rng: np.random.Generator) -> Print:
    """Read one print from its scan, free of the camera, the light and the paper's tint. Refuse it if it cannot be."""
    sent, seen = _on_paper(original), scan.preview(_SCAN_SIDE).lab
    chart, names = is_chart(sent.lightness), (original.name, scan.name)
    placement = checks.check_placement(locate_print(sent, seen), *names)
    samples = sample_print(sent, placement, scan.space, rng, chart=chart)
    checks.check_subject(samples, *names, chart=chart)
    checks.check_exposure(samples, scan.name)

    regression = LightRegression(samples, rng, local=chart)
    if checker := find_color_checker(seen, placement):
        camera = fit_to_color_checker(checker, regression, scan.space)
        checks.check_color_checker(camera, scan.name)
    else:
        camera = fit_to_chart(regression, scan.space) if chart else Camera(scan.space)
    light, _ = regression.fit(camera.undone(regression.samples.seen))
    evened = samples.showing(light.removed(camera.undone(samples.seen), samples.places))

    pairs, (border, border_places) = usable_pairs(evened, rng, chart=chart), sample_border(placement)
    border = light.removed(camera.undone(border), border_places)
    paper = paper_white(pairs, border[:0] if chart else border, rng)  # the chart has a bare margin of its own
    pairs = relative_to(paper.color, pairs)
    capture = describe_capture(scan, placement, camera, light, paper.color, chart=chart)
    checks.check_highlights(pairs, scan.name)
    checks.check_glare(light, pairs, paper.color, scan.name)
    checks.check_processing(capture, scan.name)
    checks.check_black(pairs, paper.color, scan.name)
    return Print(pairs, sent.sample(_ORIGINAL_COLORS, rng), chart, paper, capture)


def fresh_correction(correction: ColorMap, wanted: str) -> PrintCorrection:
    if not isinstance(correction, PrintCorrection):
        raise UsageError(f"Only a map fresh from ColorMap.from_print has {wanted}. Calibrate again to make one.")
    return correction


def _fit_backward(printer: Printer) -> PaperMap:
    """The paper's method fits print → original directly."""
    pairs = printer.pairs
    return fit_paper(Pairs(pairs.after, pairs.before, pairs.weights), PaperOptions(), registered=True)


def _on_paper(original: Picture) -> LabImage:
    """Where a picture is transparent, nothing is printed."""
    preview = original.preview(_ORIGINAL_SIDE)
    lab = preview.lab
    if preview.alpha is not None:
        lab = linear_to_lab(1 + (lab_to_linear(lab) - 1) * preview.alpha[..., None])
    return LabImage(lab, np.ones(lab.shape[:2], np.float32))
