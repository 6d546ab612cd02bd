"""retint chart: write a page of colour patches for calibrate."""

from argparse import ArgumentParser, Namespace

from retint.cli.display import print_json, say

EXAMPLE = "retint chart -o chart.png"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", default="chart.png", metavar="FILE", help="default: chart.png")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing file")


def run(arguments: Namespace) -> int:
    from retint.printing.chart import chart

    chart().save(output := arguments.output, overwrite=arguments.overwrite)
    say(
        f"Print {output} and scan the print. Then: retint calibrate {output} SCAN -o printer.retint",
        arguments,
    )
    if arguments.json:
        print_json({"output": output})
    return 0
