"""retint match: give pictures the colours of a reference."""

from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from retint.cli.batch import add_batch_arguments, only_input, run_batch
from retint.cli.display import say
from retint.cli.matching import add_applying_arguments, add_learning_arguments, paper_options
from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.models.matcher import Matcher

EXAMPLE = """
retint match photo.jpg --like reference.jpg
retint match photo.jpg --like reference.jpg --save look.cube
"""


def add_arguments(parser: ArgumentParser) -> None:
    add_batch_arguments(parser)
    add_learning_arguments(parser, needs_reference=True)
    add_applying_arguments(parser)
    parser.add_argument(
        "--save", metavar="MAP", help="also save the map: .retint, .cube, HaldCLUT .png or .icc"
    )


def run(arguments: Namespace) -> int:
    if arguments.save is None:
        return run_batch(lambda: _matcher(arguments), arguments)
    from retint.io.outputs import guard_output
    from retint.models.color_map import check_map_suffix

    check_map_suffix(arguments.save)
    source = only_input(arguments, "--save", arguments.save)
    if Path(arguments.save).resolve() == _result_in_folder(source, arguments).resolve():
        raise UsageError(
            f"{arguments.save}: would be both the result and the map. Give the map its own name."
        )

    @cache
    def make_matcher() -> "Matcher":
        matcher = _matcher(arguments)
        guard_output(arguments.save, reads=(source, *matcher.reads), overwrite=arguments.overwrite)
        return matcher

    code = run_batch(make_matcher, arguments)
    if code == 0 and not arguments.dry_run:
        make_matcher().fit(source).save(arguments.save, overwrite=arguments.overwrite)
        say(f"The map is in {arguments.save}.", arguments)
    return code


def _result_in_folder(source: Path, arguments: Namespace) -> Path:
    """The name that the batch gives the result, unless -o names a file."""
    from retint.io.formats.catalog import writable_format
    from retint.jobs import naming
    from retint.models.matcher import Matcher

    suffix = naming.result_suffix(source, arguments.format and writable_format(arguments.format), "rgb")
    folder = arguments.output and Path(arguments.output)
    return naming.name_results(naming.find_inputs(arguments.inputs), [suffix], folder, Matcher.word)[0]


def _matcher(arguments: Namespace) -> "Matcher":
    from retint.models.matcher import Matcher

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
