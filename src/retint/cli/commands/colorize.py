"""retint colorize: give grey pictures the colours of like scenes."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from retint.cli.batch import add_batch_arguments, only_input, run_batch, side_output_is_due
from retint.cli.colorizer_options import add_colorizer_arguments, colorizer_maker
from retint.cli.display import say
from retint.colorization.settings import DETAILS
from retint.core.errors import SkippedError

EXAMPLE = """
retint colorize scan.tif --like beach-photos/
retint colorize box/ --model beach.retint -o box-colour/
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add_colorizer_arguments(parser)
    add = parser.add_argument
    add(
        "--hints",
        metavar="LAYER|FOLDER",
        help="strokes on a transparent layer, or a folder of layers named like the inputs",
    )
    add(
        "--hint",
        action="append",
        default=[],
        metavar="X,Y,#RRGGBB",
        help="the colour at a pixel; may be repeated",
    )
    add("--saturation", type=float, default=1.0, metavar="F", help="scale the estimated colour (default 1)")
    add(
        "--detail",
        type=int,
        choices=DETAILS,
        default=1,
        help="look 2 or 3 times closer, for small subjects; slower",
    )
    add("--recolor", action="store_true", help="also colorize inputs that have colour already")
    add("--confidence", metavar="FILE", help="also write a map of one input, dark where its colour is a guess")


def run(arguments: Namespace) -> int:
    from retint.colorization.draft import check_saturation
    from retint.colorization.hints import Hints, parse_point
    from retint.colorization.operation import ColorizeOperation
    from retint.io.picture import Picture

    make_colorizer = colorizer_maker(arguments)
    check_saturation(arguments.saturation)
    hints = Hints.of(arguments.hints, map(parse_point, arguments.hint))
    map_file = arguments.confidence
    source = only_input(arguments, "--confidence", map_file, ColorizeOperation.word) if map_file else None
    due: list[ColorizeOperation] = []

    def make_operation() -> ColorizeOperation:
        colorizing = make_colorizer().using(
            hints=hints.layers,
            points=hints.points,
            saturation=arguments.saturation,
            detail=arguments.detail,
            recolor=arguments.recolor,
        )
        if source and side_output_is_due(map_file, source, colorizing, arguments):
            due.append(colorizing)
        return colorizing

    code = run_batch(make_operation, arguments)
    if source and due and code == 0 and not arguments.dry_run:
        with suppress(SkippedError):  # the batch has said so
            confidence = due[0].draft(Picture.open(source)).confidence_picture()
            confidence.save(map_file, overwrite=arguments.overwrite)
            say(f"The confidence map is in {map_file}.", arguments)
    return code
