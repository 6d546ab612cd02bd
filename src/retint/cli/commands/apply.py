"""retint apply: put pictures through a saved colour map or a lookup table."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch
from retint.cli.colormap_options import add_applying_arguments
from retint.cli.display import say
from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.operations.base import Operation

EXAMPLE = "retint apply look.cube holiday/ -o graded/"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", help="a .retint map, a .cube, a LUT picture (.png) or an ICC device link")
    add_batch_arguments(parser)
    add_applying_arguments(parser)
    parser.add_argument(
        "--lut-space",
        metavar="PROFILE",
        help="the space that the LUT was made for: an ICC file, p3, adobe-rgb or prophoto (default: srgb)",
    )


def run(arguments: Namespace) -> int:
    if _names_a_map(arguments.inputs[-1]) and not _names_a_map(arguments.map):
        raise UsageError(f"The map comes first. Use: retint apply {arguments.inputs[-1]} {arguments.map}")

    def make_operation() -> "Operation":
        from retint.loading import load_map
        from retint.printing.verdict import saved_verdict

        color_map = load_map(arguments.map, lut_space=arguments.lut_space)
        if verdict := saved_verdict(color_map.facts):
            say(f"{arguments.map}: {' '.join(verdict.sentences)}", arguments)
        return color_map.using(strength=arguments.strength, only=arguments.only)

    return run_batch(make_operation, arguments)


def _names_a_map(name: str) -> bool:
    """A PNG could be a table or a photo, so it does not count."""
    return name.lower().endswith((".retint", ".cube", ".icc", ".icm"))
