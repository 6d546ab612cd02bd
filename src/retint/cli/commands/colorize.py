"""retint colorize: give grey pictures the colours of like scenes."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, only_input, run_batch
from retint.cli.colorizing import add_colorizer_arguments, colorizer_maker
from retint.cli.display import say
from retint.colorization.settings import DETAILS
from retint.core.errors import SkippedError

if TYPE_CHECKING:
    from retint.models.colorizing import Colorizing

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
    add(
        "--confidence", metavar="FILE", help="also write a map of one input, dark where its colour is a guess"
    )


def run(arguments: Namespace) -> int:
    from retint.io.outputs import guard_output
    from retint.io.picture import Picture
    from retint.models.draft import check_saturation
    from retint.models.hints import Hints, parse_point

    make_colorizer = colorizer_maker(arguments)
    check_saturation(arguments.saturation)
    hints = Hints.of(arguments.hints, map(parse_point, arguments.hint))
    source = only_input(arguments, "--confidence", arguments.confidence) if arguments.confidence else None
    made: list[Colorizing] = []

    def make_operation() -> "Colorizing":
        made.append(
            make_colorizer().using(
                hints=hints.layers,
                points=hints.points,
                saturation=arguments.saturation,
                detail=arguments.detail,
                recolor=arguments.recolor,
            )
        )
        if arguments.confidence:
            guard_output(arguments.confidence, reads=(source, *made[0].reads), overwrite=arguments.overwrite)
        return made[0]

    code = run_batch(make_operation, arguments)
    if source and code == 0 and not arguments.dry_run:
        with suppress(SkippedError):  # the batch has said so
            confidence = made[0].draft(Picture.open(source)).confidence_picture()
            confidence.save(arguments.confidence, overwrite=arguments.overwrite)
            say(f"The confidence map is in {arguments.confidence}.", arguments)
    return code
