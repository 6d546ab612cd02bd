"""retint evaluate: measure a colorizer on colour photos."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from retint.cli.colorizer_options import add_colorizer_arguments, colorizer_maker
from retint.cli.display import print_json, say

EXAMPLE = "retint evaluate held-out/ --like beach-photos/ -o report.html"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "photos",
        nargs="+",
        metavar="PHOTO",
        help="colour photos, or folders; each is left out of its own references",
    )
    add("-o", "--output", metavar="REPORT.html", help="also write a page with the pictures and error maps")
    add("--overwrite", action="store_true", help="replace an existing page")
    add("--likeness", action="store_true", help="also compare similar, mixed and dissimilar references")
    add_colorizer_arguments(parser)


def run(arguments: Namespace) -> int:
    from retint.io.outputs import guard_output
    from retint.io.sources import open_pictures
    from retint.reports.evaluation import COLUMNS, evaluate
    from retint.reports.page import check_report_suffix

    make_colorizer = colorizer_maker(arguments)
    if arguments.output:
        check_report_suffix(arguments.output)
        guard_output(arguments.output, overwrite=arguments.overwrite)
    photos = open_pictures(arguments.photos)
    evaluation = evaluate(make_colorizer(), photos, likeness=arguments.likeness)
    if arguments.output:
        evaluation.save(arguments.output, overwrite=arguments.overwrite)
    for name, *cells in [COLUMNS, *([name, *score.cells()] for name, score in evaluation.scores.items())]:
        say(f"{name:<12}" + "".join(f"{cell:>9}" for cell in cells), arguments)
    if arguments.json:
        means = {name: asdict(score) for name, score in evaluation.scores.items()}
        cases = [
            {"name": case.name} | {row: asdict(score) for row, score in case.scores.items()}
            for case in evaluation.cases
        ]
        print_json({"method": evaluation.method, "means": means, "photos": cases})
    return 0
