"""retint match: give pictures the colours of a reference."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, run_batch
from retint.cli.colormap_options import (
    add_applying_arguments,
    add_learning_arguments,
    add_lut_arguments,
    lut_options,
    paper_options,
)

if TYPE_CHECKING:
    from retint.matching.matcher import Matcher

EXAMPLE = """
retint match photo.jpg --like reference.jpg
retint match photo.jpg --like reference.jpg --save look.cube
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add_learning_arguments(parser, needs_reference=True)
    add_applying_arguments(parser)
    parser.add_argument("--save", metavar="MAP", help="also save the map: .retint, .cube, HaldCLUT .png or .icc")
    add_lut_arguments(parser)


def run(arguments: Namespace) -> int:
    saving = lut_options(arguments, arguments.save)
    if arguments.save is None:
        return run_batch(lambda: _matcher(arguments), arguments)
    from retint.cli.side_output import run_with_side_output
    from retint.matching.matcher import Matcher

    return run_with_side_output(
        lambda: _matcher(arguments), arguments, option="--save", word=Matcher.word, what="map", **saving
    )


def _matcher(arguments: Namespace) -> "Matcher":
    from retint.matching.matcher import Matcher

    return Matcher(
        arguments.like,
        method=arguments.method,
        strength=arguments.strength,
        mask=arguments.mask,
        like_mask=arguments.like_mask,
        only=arguments.only,
        paper=paper_options(arguments),
        seed=arguments.seed,
    )
