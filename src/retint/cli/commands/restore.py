"""retint restore: mend faded prints, colour casts and lost contrast."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch
from retint.cli.colormap_options import add_lut_arguments, lut_options
from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.restoration.restorer import Restorer

EXAMPLE = """
retint restore print.jpg
retint restore box/ --colorize -o box-restored/
retint restore slide.tif --save roll.cube
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add = parser.add_argument
    add("--strength", type=float, default=1.0, metavar="F", help="from 0 to 1 (default: 1)")
    add("--colorize", action="store_true", help="also colorize black-and-white and toned prints")
    add("--force", action="store_true", help="also correct photos that look sound")
    add("--save", metavar="MAP", help="also save the map of one input: .retint, .cube, HaldCLUT .png or .icc")
    add_lut_arguments(parser)


def run(arguments: Namespace) -> int:
    saving = lut_options(arguments, arguments.save)
    if arguments.save is None:
        return run_batch(lambda: _restorer(arguments), arguments)
    if arguments.colorize:
        raise UsageError("--save writes a colour map, and colorizing is not one. Leave out --save or --colorize.")
    from retint.cli.side_output import run_with_side_output
    from retint.restoration.restorer import Restorer

    return run_with_side_output(
        lambda: _restorer(arguments), arguments, option="--save", word=Restorer.word, what="map", **saving
    )


def _restorer(arguments: Namespace) -> "Restorer":
    from retint.restoration.restorer import Restorer

    return Restorer(strength=arguments.strength, colorize=arguments.colorize, force=arguments.force)
