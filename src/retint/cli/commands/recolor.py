"""retint recolor: give one object an exact colour."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch

if TYPE_CHECKING:
    from retint.recoloring.recolorer import Recolorer

EXAMPLE = """
retint recolor cap.jpg --at 400,230 --to "#1f3a68"
retint recolor dress.tif --only rough-mask.png --like swatch.jpg
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser, film=False)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--at", type=_point, action="append", metavar="X,Y", help="a pixel on the object; repeat it for more parts")
    add("--only", metavar="MASK", help="a rough mask, white on the object; it snaps to the edges")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--to", metavar="COLOR", help='the new colour: "#1f3a68", navy or "lab(25 6 -30)"')
    add("--like", metavar="SWATCH", help="a photo with the new colour in its middle")


def run(arguments: Namespace) -> int:
    return run_batch(lambda: _recolorer(arguments), arguments)


def _point(word: str) -> tuple[float, float]:
    try:
        x, y = map(float, word.strip("() ").split(","))
    except ValueError as error:
        raise ArgumentTypeError(f"must be X,Y in pixels, such as 400,230, not {word!r}") from error
    return x, y


def _recolorer(arguments: Namespace) -> "Recolorer":
    from retint.recoloring.recolorer import Recolorer

    return Recolorer(at=arguments.at, only=arguments.only, to=arguments.to, like=arguments.like)
