"""retint apply: put pictures through a saved colour map or a lookup table."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch

if TYPE_CHECKING:
    from retint.models.operation import Operation

EXAMPLE = "retint apply look.cube holiday/ -o graded/"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "map", metavar="MAP", help="a .retint map, a .cube, a HaldCLUT .png or an ICC device link"
    )
    add_batch_arguments(parser)
    parser.add_argument("--strength", type=float, default=1.0, metavar="F", help="from 0 to 1 (default: 1)")
    parser.add_argument(
        "--lut-space",
        metavar="PROFILE",
        help="the space that the LUT was made for: an ICC file, p3, adobe-rgb or prophoto (default: srgb)",
    )


def run(arguments: Namespace) -> int:
    def make_operation() -> "Operation":
        from retint.models.loading import load_map

        return load_map(arguments.map, lut_space=arguments.lut_space).using(strength=arguments.strength)

    return run_batch(make_operation, arguments)
