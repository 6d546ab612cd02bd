"""The options and the report that all commands from pictures to pictures share."""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from retint.cli.display import print_json, say, warn

if TYPE_CHECKING:
    from retint.batch.pipeline import Summary
    from retint.batch.task import Outcome
    from retint.operations.base import Model

_COUNTED = {
    "written": "written",
    "planned": "to write",
    "current": "already done",
    "skipped": "skipped",
    "failed": "failed",
}
_FAILURES_NAMED = 10


def add_batch_arguments(parser: argparse.ArgumentParser, *, film: bool = True) -> None:
    kinds = "a picture, a video," if film else "a picture,"
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=f"{kinds} or a folder with its subfolders")
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help="a file, or a folder (default: beside each input)")
    add("--overwrite", action="store_true", help="replace existing results; never an input")
    add("--resume", action="store_true", help="do only what is missing or out of date; keep edited results")
    add("--dry-run", action="store_true", help="list what would be done, and write nothing")
    add("--format", help="jpeg, png, tiff, webp, avif or jp2 (default: the input's)")
    add("--quality", type=int, metavar="1..100", help="of lossy formats (default: high)")
    add("--strip", action="store_true", help="drop captions, credits, dates and places")
    add("--output-profile", metavar="PROFILE", help="convert to an ICC file, srgb, p3, adobe-rgb or prophoto")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same folders")
    if not film:
        parser.set_defaults(codec=None, sequence=False, fps=None)
        return
    add = parser.add_argument_group("film").add_argument
    add("--codec", help="h264, hevc, prores, ffv1 or vp9 (default: the input's, or one like it)")
    add("--sequence", action="store_true", help="treat numbered pictures as the frames of a film")
    add("--fps", metavar="RATE", help="of a video made from a sequence (default 24)")


def run_batch(make_operation: "Callable[[], Model]", arguments: argparse.Namespace) -> int:
    """Check the call and its inputs, only then make the operation, run it, and return the exit code."""
    told: set[str] = set()
    summary = process_arguments(
        make_operation, arguments, arguments.dry_run, lambda outcome: _show_outcome(outcome, arguments, told)
    )
    _show_summary(summary, arguments)
    return 1 if summary.failed else 0


def process_arguments(
    make_operation: "Callable[[], Model]",
    arguments: argparse.Namespace,
    dry_run: bool,
    on_outcome: "Callable[[Outcome], None] | None" = None,
) -> "Summary":
    from retint.batch.pipeline import process
    from retint.core.allocator import reuse_large_blocks
    from retint.io.formats.catalog import BY_SUFFIX

    if len(arguments.inputs) > 1 or Path(arguments.inputs[0]).suffix.lower() not in BY_SUFFIX:  # a folder, or a film
        reuse_large_blocks()
    return process(
        make_operation,
        arguments.inputs,
        arguments.output,
        overwrite=arguments.overwrite,
        resume=arguments.resume,
        dry_run=dry_run,
        format=arguments.format,
        quality=arguments.quality,
        strip=arguments.strip,
        output_profile=arguments.output_profile,
        codec=arguments.codec,
        sequence=arguments.sequence,
        fps=arguments.fps,
        scheduler=arguments.scheduler,
        on_outcome=on_outcome,
    )


def _show_outcome(outcome: "Outcome", arguments: argparse.Namespace, told: set[str]) -> None:
    if outcome.status == "failed" or (outcome.status == "skipped" and not arguments.quiet):
        if outcome.message not in told:  # the frames of a sequence fail together
            told.add(outcome.message)
            warn(outcome.message)
    elif outcome.status in ("written", "planned"):
        remark = f" ({outcome.facts['summary']})" if outcome.facts.get("summary") else ""
        say(f"{outcome.input} -> {outcome.output}{remark}", arguments)


def _show_summary(summary: "Summary", arguments: argparse.Namespace) -> None:
    counts: Counter[str] = Counter(outcome.status for outcome in summary.outcomes)
    if arguments.json:
        files = [
            {"input": each.input, "output": each.output, "status": each.status, "message": each.message}
            | dict(each.facts)
            for each in summary.outcomes
        ]
        print_json({status: counts[status] for status in _COUNTED} | {"files": files})
    elif len(summary.outcomes) > 1 or counts["current"] or counts["planned"]:
        line = ", ".join(f"{counts[status]} {words}" for status, words in _COUNTED.items() if counts[status])
        names = [str(outcome.input) for outcome in summary.failed]
        names[_FAILURES_NAMED:] = ["and more, named above"] if names[_FAILURES_NAMED:] else []
        say(f"{line}: {', '.join(names)}" if names else f"{line}.", arguments)
