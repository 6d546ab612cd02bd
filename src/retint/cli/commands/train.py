"""retint train: learn a colorizer and save it."""

from argparse import ArgumentParser, Namespace

from retint.cli.colorizer_options import add_training_arguments, train
from retint.cli.display import print_json, say

EXAMPLE = """
retint train beach-photos/ -o beach.retint
retint colorize scan.tif --model beach.retint
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("references", nargs="+", metavar="REF", help="colour photos, or folders of them")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="the .retint file, which holds small copies of the photos",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing model")
    add_training_arguments(parser)


def run(arguments: Namespace) -> int:
    from retint.colorization.colorizer import check_model_suffix
    from retint.io.outputs import guard_output

    check_model_suffix(arguments.output)
    guard_output(arguments.output, overwrite=arguments.overwrite)
    colorizer = train(arguments.references, arguments)
    colorizer.save(arguments.output, overwrite=arguments.overwrite)
    names = [reference.name for reference in colorizer.references]
    if arguments.json:
        print_json({"output": arguments.output, "method": colorizer.method, "references": names})
    photos = "1 photo" if len(names) == 1 else f"{len(names)} photos"
    say(f"{arguments.output}: learnt from {photos} ({colorizer.method}).", arguments)
    say("The file holds small copies of them: whoever gets it can see them.", arguments)
    return 0
