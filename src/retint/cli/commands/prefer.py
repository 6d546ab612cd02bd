"""retint prefer: move skin, sky, foliage and remembered objects towards their preferred colours."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch

if TYPE_CHECKING:
    from retint.operations.base import Operation

EXAMPLE = "retint prefer holiday/ -o preferred/"


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser, film=False)
    parser.add_argument(
        "--colors", metavar="FILE", help="a TOML file that changes or adds preferred colours; see 'remember'"
    )
    parser.add_argument(
        "--strength", type=float, default=1.0, metavar="0..1", help="how much of each move (default: 1)"
    )


def run(arguments: Namespace) -> int:
    def make_operation() -> "Operation":
        from retint.preferred.preference import Preference

        return Preference(arguments.colors, strength=arguments.strength)

    return run_batch(make_operation, arguments)
