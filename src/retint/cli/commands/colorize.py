"""retint colorize: give grey and toned pictures colour."""

from argparse import ArgumentParser, Namespace

from retint.cli.batch import add_batch_arguments, run_batch
from retint.cli.colorizer_options import add_colorizer_arguments, colorizer_maker
from retint.colorization.settings import DETAILS

EXAMPLE = """
retint colorize scan.tif --hint 480,230,navy
retint colorize box/ --like beach-photos/ -o box-colour/
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add_colorizer_arguments(parser)
    add = parser.add_argument
    add(
        "--hints",
        metavar="LAYER|FOLDER",
        help="strokes on a transparent layer, or a folder of layers named like the inputs; NAME@FRAME for a film",
    )
    add(
        "--hint",
        action="append",
        default=[],
        metavar="X,Y,COLOUR[@FRAME]",
        help="the colour of the object at a pixel, as #RRGGBB or a CSS name; in a film, for its shot; may be repeated",
    )
    add("--saturation", type=float, default=1.0, metavar="F", help="scale the estimated colour (default 1)")
    add(
        "--detail",
        type=int,
        choices=DETAILS,
        default=1,
        help="look 2 or 3 times closer, for small subjects; slower",
    )
    add("--levels", action="store_true", help="also stretch the tones of a flat scan")
    add("--recolor", action="store_true", help="also colorize inputs that have colour already")
    add("--confidence", metavar="FILE", help="also write a map of one input, dark where its colour is a guess")


def run(arguments: Namespace) -> int:
    from retint.cli.side_output import run_with_side_output
    from retint.colorization.colorizer import ColorizeOperation
    from retint.colorization.draft import check_saturation
    from retint.colorization.hints import Hints, parse_point

    make_colorizer = colorizer_maker(arguments)
    check_saturation(arguments.saturation)
    hints = Hints.of(arguments.hints, map(parse_point, arguments.hint))

    def make_operation() -> ColorizeOperation:
        return make_colorizer().using(
            hints=hints.layers,
            points=hints.points,
            saturation=arguments.saturation,
            detail=arguments.detail,
            recolor=arguments.recolor,
            levels=arguments.levels,
        )

    if not arguments.confidence:
        return run_batch(make_operation, arguments)
    return run_with_side_output(
        make_operation, arguments, option="--confidence", word=ColorizeOperation.word, what="confidence map"
    )
