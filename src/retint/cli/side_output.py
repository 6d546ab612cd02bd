"""Options that write one more file beside the result, such as `match --save` and `colorize --confidence`."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from retint.batch.naming import find_inputs, same_name
from retint.batch.pipeline import only_result
from retint.cli.batch import process_arguments, run_batch
from retint.cli.display import say
from retint.core.errors import SkippedError, UsageError
from retint.io.formats.catalog import is_video
from retint.io.outputs import guard_output
from retint.io.picture import Picture, RenderPlan
from retint.operations.base import Operation


def run_with_side_output(
    make_operation: Callable[[], Operation],
    arguments: argparse.Namespace,
    *,
    option: str,
    word: str,
    what: str,
    takes_series: bool = False,
    **saving: Any,
) -> int:
    """`run_batch` on one picture, and then save the side output of its plan where `option` says.

    `word` is that of the operation, and `what` names the side output for the user. `saving` goes to its `save`.
    With `takes_series` there may be several pictures, whose plans all have the same side output.
    """
    path = getattr(arguments, option.removeprefix("--"))
    sources = _inputs(arguments, option, path, word, takes_series)
    due: list[_Recording] = []

    def make_recording() -> Operation:
        recording = _Recording(make_operation())
        if _is_due(path, sources, recording, arguments):
            due.append(recording)
        return recording

    code = run_batch(make_recording, arguments)
    if due and (code == 0 or (len(sources) > 1 and due[0].first_plan)) and not arguments.dry_run:
        with suppress(SkippedError):  # the batch has said so
            # Nothing was planned here if --resume found the result finished, or a cluster made it.
            plan = due[0].first_plan or due[0].plan(Picture.open(sources[0]))
            assert plan.side_output
            plan.side_output().save(path, overwrite=arguments.overwrite, **saving)
            say(f"The {what} is in {path}.", arguments)
    return code


class _Recording(Operation):
    """Another operation, whose plan for the first page is kept."""

    def __init__(self, operation: Operation) -> None:
        self.operation, self.word, self.reads = operation, operation.word, operation.reads
        self.first_plan: RenderPlan | None = None

    def plan(self, page: Picture) -> RenderPlan:
        plan = self.operation.plan(page)
        self.first_plan = self.first_plan or plan
        return plan

    def fingerprint(self, source: Path) -> str:
        return self.operation.fingerprint(source)


def _inputs(arguments: argparse.Namespace, option: str, side_output: str, word: str, takes_series: bool) -> list[Path]:
    """The inputs that an option's extra file is about. `word` is that of the operation."""
    if arguments.sequence:
        raise UsageError(f"{option} is for pictures, not for the frames of a film. Leave out {option} or --sequence.")
    inputs = find_inputs(arguments.inputs)
    if len(inputs) > 1 and not takes_series:
        raise UsageError(f"{option} writes one file, so it needs one input, not {len(inputs)}.")
    for each in inputs:
        if is_video(each.path):
            raise UsageError(f"{each.path}: {option} is for a picture, not a video. Give it a still.")
        result = only_result(
            each, arguments.output, word, format=arguments.format, output_profile=arguments.output_profile
        )
        if any(same_name(Path(side_output), Path(taken)) for taken in (result, arguments.output) if taken):
            raise UsageError(
                f"{side_output}: would be both the result and the file of {option}. Give each its own name."
            )
    return [each.path for each in inputs]


def _is_due(path: str, sources: list[Path], operation: Operation, arguments: argparse.Namespace) -> bool:
    """Raise if an option's extra file may not be written. --resume keeps that of a finished result."""
    is_kept = (
        arguments.resume
        and not arguments.overwrite
        and Path(path).is_file()
        and any(
            each.status == "current" or (each.status == "skipped" and len(sources) == 1)
            for each in process_arguments(lambda: operation, arguments, dry_run=True).outcomes
        )
    )
    guard_output(path, reads=(*sources, *operation.reads), overwrite=arguments.overwrite or is_kept)
    if is_kept:
        say(f"{path} exists, and is left as it is.", arguments)
    return not is_kept
