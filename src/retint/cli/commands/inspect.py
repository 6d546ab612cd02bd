"""retint inspect: say what a saved file holds."""

from argparse import ArgumentParser, Namespace

from retint.cli.display import print_json, say

EXAMPLE = "retint inspect beach.retint -o beach.html"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .retint model or a lookup table")
    parser.add_argument("-o", "--output", metavar="REPORT.html", help="also write a page with figures")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing page")


def run(arguments: Namespace) -> int:
    from retint.reports.inspection import inspect

    inspection = inspect(arguments.file)
    if arguments.output:
        inspection.save(arguments.output, overwrite=arguments.overwrite)
    for name, text in inspection.lines():
        say(f"{name}: {text}", arguments)
    if arguments.json:
        print_json(inspection.facts)
    return 0
