"""retint train: learn a colorizer and save it."""

from argparse import ArgumentParser, Namespace

from retint.cli.colorizer_options import add_training_arguments, forest_settings, train
from retint.cli.display import print_json, say
from retint.core.errors import UsageError

EXAMPLE = """
retint train beach-photos/ -o beach.retint
retint colorize scan.tif --model beach.retint
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "references", nargs="+", metavar="REF", help="colour photos, folders of them, or one saved colorizer"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="the .retint file",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing model")
    add_training_arguments(parser)


def run(arguments: Namespace) -> int:
    from retint.colorization.colorizer import check_model_suffix
    from retint.io.outputs import guard_output
    from retint.loading import load_colorizer

    check_model_suffix(arguments.output)
    guard_output(arguments.output, overwrite=arguments.overwrite)
    first, *others = arguments.references
    is_saved = not others and first.lower().endswith(".retint")
    if is_saved and (arguments.method or forest_settings(arguments).chosen()):
        raise UsageError(f"{first}: a saved model keeps its own method and forest. Train on its photos to change them.")
    colorizer = load_colorizer(first) if is_saved else train(arguments.references, arguments)
    colorizer.save(arguments.output, overwrite=arguments.overwrite)
    names = list(colorizer.names_of(range(len(colorizer.signatures))))
    if arguments.json:
        print_json({"output": arguments.output, "method": colorizer.method, "references": names})
    photos = "1 photo" if len(names) == 1 else f"{len(names)} photos"
    say(f"{arguments.output}: learnt from {photos} ({colorizer.method}).", arguments)
    return 0
