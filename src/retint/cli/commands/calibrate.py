"""retint calibrate: learn a printer's correction from scans of its prints."""

from argparse import ArgumentParser, Namespace
from itertools import combinations
from pathlib import Path

from retint.cli.colormap_options import add_lut_arguments, add_method_argument, lut_options
from retint.cli.display import print_json, say
from retint.core.errors import UsageError

EXAMPLE = """
retint calibrate chart.png scan.tif -o printer.retint --profile printer.icc --report report.html
retint apply printer.retint photo.jpg -o to-print.jpg
"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "pictures",
        nargs="+",
        metavar="ORIGINAL SCAN",
        help="each file that was printed, then its print's scan",
    )
    add("-o", "--output", metavar="MAP", help="the correction: .retint, .cube, HaldCLUT .png or device link .icc")
    add("--profile", metavar="FILE.icc", help="an ICC output profile, for photo editors and soft proofing")
    add("--report", metavar="FILE", help="the verdict with figures, as .html or as one .png")
    add("--overwrite", action="store_true", help="replace existing results; never an input")
    add(
        "--intent",
        choices=("relative", "perceptual"),
        default="relative",
        help="relative (default) keeps printable colours exact; perceptual keeps all shadow detail",
    )
    add_method_argument(parser)
    add_lut_arguments(parser)


def run(arguments: Namespace) -> int:
    pictures, output, profile, report = arguments.pictures, arguments.output, arguments.profile, arguments.report
    results = [path for path in (output, profile, report) if path is not None]
    if output is None and profile is None:
        raise UsageError("Name the correction with -o printer.retint, or a profile with --profile printer.icc.")
    if len(pictures) % 2:
        raise UsageError(f"{pictures[-1]}: it has no scan. Name each original, then the scan of its print.")

    from retint.batch.naming import same_name
    from retint.colormap.color_map import ColorMap
    from retint.io.outputs import guard_output
    from retint.printing.profile import check_profile_request, save_printer_profile
    from retint.printing.verdict import Verdict
    from retint.reports.printing import check_print_report_suffix, print_report

    for one, other in combinations(results, 2):
        if same_name(Path(one), Path(other)):
            raise UsageError(f"{other}: named for two results. Give -o, --profile and --report each its own name.")
    saving = lut_options(arguments, output)
    if profile is not None:
        check_profile_request(profile, arguments.method)
    if report is not None:
        check_print_report_suffix(report)
    for path in results:
        guard_output(path, reads=(*pictures, arguments.lut_space), overwrite=arguments.overwrite)
    correction = ColorMap.from_print(
        pictures[::2], pictures[1::2], method=arguments.method, intent=arguments.intent, seed=arguments.seed
    )
    if output:
        correction.save(output, overwrite=arguments.overwrite, **saving)
    if profile:
        save_printer_profile(correction, profile, overwrite=arguments.overwrite)
    if report:
        print_report(correction).save(report, overwrite=arguments.overwrite)

    for sentence in Verdict(**correction.facts["verdict"]).sentences:
        say(sentence, arguments)
    if uncovered := correction.facts["uncovered"]:
        say(f"Not in the print, so only estimated: {', '.join(uncovered)}.", arguments)
    say(f"Wrote {', '.join(results)}.", arguments)
    if arguments.json:
        print_json({"output": output, "profile": profile, "report": report, **correction.facts})
    return 0
