"""retint calibrate: learn a printer's correction from scans of its prints."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from retint.cli.colormap_options import add_method_argument
from retint.cli.display import print_json, say
from retint.core.errors import UsageError

EXAMPLE = """
retint calibrate chart.png scan.tif -o printer.retint --report report.png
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
    add(
        "-o",
        "--output",
        required=True,
        metavar="MAP",
        help=".retint, .cube, HaldCLUT .png or device link .icc",
    )
    add("--report", metavar="FILE", help="also draw the result, as a .png")
    add("--overwrite", action="store_true", help="replace existing results; never an input")
    add(
        "--intent",
        choices=("relative", "perceptual"),
        default="relative",
        help="relative (default) keeps printable colours exact; perceptual keeps all shadow detail",
    )
    add_method_argument(parser)


def run(arguments: Namespace) -> int:
    pictures, report = arguments.pictures, arguments.report
    if len(pictures) % 2:
        raise UsageError(f"{pictures[-1]}: it has no scan. Name each original, then the scan of its print.")
    if report and Path(report).resolve() == Path(arguments.output).resolve():
        raise UsageError(f"{report}: named by both -o and --report. Give each its own name.")
    if report and Path(report).suffix.lower() != ".png":
        raise UsageError(f"{report}: the report is a picture. End its name in .png.")

    from retint.colormap.color_map import ColorMap, check_map_suffix
    from retint.io.outputs import guard_output

    for path in filter(None, (check_map_suffix(arguments.output), report)):
        guard_output(path, reads=pictures, overwrite=arguments.overwrite)
    correction = ColorMap.from_print(
        pictures[::2], pictures[1::2], method=arguments.method, intent=arguments.intent, seed=arguments.seed
    )
    correction.save(arguments.output, overwrite=arguments.overwrite)
    if report:
        from retint.reports.printing import print_report

        print_report(correction).save(report, overwrite=arguments.overwrite)
    say(f"{arguments.output}: {correction.facts['summary']}.", arguments)
    if uncovered := correction.facts["uncovered"]:
        say(
            f"Not in the print, so only estimated: {', '.join(uncovered)}. 'retint chart' has them all.",
            arguments,
        )
    if arguments.json:
        print_json({"output": arguments.output, "report": report, **correction.facts})
    return 0
