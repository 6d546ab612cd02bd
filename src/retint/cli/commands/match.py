"""retint match: give pictures the colours of a reference."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, process_arguments, run_batch
from retint.cli.colormap_options import (
    add_applying_arguments,
    add_learning_arguments,
    add_lut_arguments,
    lut_options,
    paper_options,
)
from retint.core.errors import RetintError

if TYPE_CHECKING:
    from retint.io.picture import Picture
    from retint.matching.matcher import Matcher
    from retint.operations.base import Operation

EXAMPLE = """
retint match photo.jpg --like reference.jpg
retint match series/ --like reference.jpg --save look.cube
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add_learning_arguments(parser, needs_reference=True)
    add_applying_arguments(parser)
    parser.add_argument("--keep-lightness", action="store_true", help="change colour only")
    parser.add_argument(
        "--save", metavar="MAP", help="fit one map to all inputs, and save it: .retint, .cube, HaldCLUT .png or .icc"
    )
    add_lut_arguments(parser)


def run(arguments: Namespace) -> int:
    saving = lut_options(arguments, arguments.save)
    if arguments.save is None:
        return run_batch(lambda: _matcher(arguments), arguments)
    from retint.cli.side_output import run_with_side_output
    from retint.matching.matcher import Matcher

    return run_with_side_output(
        lambda: _with_one_map(arguments),
        arguments,
        option="--save",
        word=Matcher.word,
        what="map",
        takes_series=True,
        **saving,
    )


def _with_one_map(arguments: Namespace) -> "Operation":
    from retint.core.threads import parallel_map

    matcher = _matcher(arguments)
    # The batch knows which files are inputs, and which are earlier results.
    planned = process_arguments(lambda: matcher, arguments, dry_run=True).outcomes
    paths = [each.input for each in planned if each.status != "skipped"]
    if len(paths) < 2 or not (pictures := [each for each in parallel_map(_if_readable, paths) if each]):
        return matcher
    fitted = matcher.fit(pictures)
    facts = {**fitted.facts, "summary": f"one map for all: {fitted.facts['summary']}"}
    return matcher.applying(replace(fitted, facts=facts, reads=matcher.reads))


def _if_readable(path: Path) -> "Picture | None":
    """A damaged file is left out of the fit, and fails in its turn."""
    from retint.colormap.pairs import lab_image_of
    from retint.io.picture import Picture

    try:
        lab_image_of(picture := Picture.open(path))
    except RetintError:
        return None
    return picture


def _matcher(arguments: Namespace) -> "Matcher":
    from retint.matching.matcher import Matcher

    return Matcher(
        arguments.like,
        method=arguments.method,
        strength=arguments.strength,
        keep_lightness=arguments.keep_lightness,
        mask=arguments.mask,
        like_mask=arguments.like_mask,
        only=arguments.only,
        paper=paper_options(arguments),
        seed=arguments.seed,
    )
