"""The options and the report that all commands from pictures to pictures share."""

import argparse
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from retint.cli.display import print_json, say, warn
from retint.core.errors import UsageError

if TYPE_CHECKING:
    from retint.batch.pipeline import Model, Summary
    from retint.batch.task import Outcome
    from retint.operations.base import Operation

_COUNTED = {
    "written": "written",
    "planned": "to write",
    "current": "already done",
    "skipped": "skipped",
    "failed": "failed",
}
_FAILURES_NAMED = 10


def add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a picture, a video, or a folder with its subfolders"
    )
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help="a file, or a folder (default: beside each input)")
    add("--overwrite", action="store_true", help="replace existing results; never an input")
    add("--resume", action="store_true", help="do only what is missing or out of date")
    add("--dry-run", action="store_true", help="list what would be done, and write nothing")
    add("--format", help="jpeg, png, tiff, webp, avif or jp2 (default: the input's)")
    add("--quality", type=int, metavar="1..100", help="of lossy formats (default: high)")
    add("--strip", action="store_true", help="drop captions, credits, dates and places")
    add("--output-profile", metavar="PROFILE", help="convert to an ICC file, srgb, p3, adobe-rgb or prophoto")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same folders")
    add = parser.add_argument_group("film").add_argument
    add("--codec", help="h264, hevc, prores, ffv1 or vp9 (default: the input's, or one like it)")
    add("--sequence", action="store_true", help="treat numbered pictures as the frames of a film")
    add("--fps", metavar="RATE", help="of a video made from a sequence (default 24)")


def run_batch(make_operation: "Callable[[], Model]", arguments: argparse.Namespace) -> int:
    """Check the call and its inputs, only then make the operation, run it, and return the exit code."""
    told: set[str] = set()
    summary = _process(
        make_operation, arguments, arguments.dry_run, lambda outcome: _show_outcome(outcome, arguments, told)
    )
    _show_summary(summary, arguments)
    return 1 if summary.failed else 0


def _process(
    make_operation: "Callable[[], Model]",
    arguments: argparse.Namespace,
    dry_run: bool,
    on_outcome: "Callable[[Outcome], None] | None" = None,
) -> "Summary":
    from retint.batch.pipeline import process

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


def only_input(arguments: argparse.Namespace, option: str, side_output: str, word: str) -> Path:
    """The one input that an option's extra file is about. `word` is that of the operation."""
    from retint.batch.naming import find_inputs, same_name
    from retint.batch.pipeline import only_result
    from retint.io.formats.catalog import is_video

    inputs = find_inputs(arguments.inputs)
    if len(inputs) > 1:
        raise UsageError(f"{option} writes one file, so it needs one input, not {len(inputs)}.")
    if is_video(inputs[0].path):
        raise UsageError(f"{inputs[0].path}: {option} is for a picture, not a video. Give it a still.")
    result = only_result(
        inputs[0], arguments.output, word, format=arguments.format, output_profile=arguments.output_profile
    )
    if any(same_name(Path(side_output), Path(taken)) for taken in (result, arguments.output) if taken):
        raise UsageError(f"{side_output}: would be both the result and the file of {option}. Give each its own name.")
    return inputs[0].path


def side_output_is_due(path: str, source: Path, operation: "Operation", arguments: argparse.Namespace) -> bool:
    """Raise if an option's extra file may not be written. --resume keeps that of a finished result."""
    from retint.io.outputs import guard_output

    is_kept = (
        arguments.resume
        and not arguments.overwrite
        and Path(path).is_file()
        and bool(_process(lambda: operation, arguments, dry_run=True).having("current"))
    )
    guard_output(path, reads=(source, *operation.reads), overwrite=arguments.overwrite or is_kept)
    if is_kept:
        say(f"{path} exists, and is left as it is.", arguments)
    return not is_kept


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
