"""Timing calls and whole processes, and the rows that report them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so a small launcher stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(code)
"""
SLOWING = {"PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENBLAS_CORETYPE"}
_NOT_PASSED_ON = {*SLOWING, "RETINT_CACHE_MB", "PYTHONPATH"}  # the last would put this checkout in the peer's place


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float = 0
    stderr: str = ""


@dataclass(frozen=True)
class Row:
    """A measurement beside its target."""

    what: str
    ours: str
    theirs: str
    result: str
    target: str
    met: bool
    in_processor_time: str = ""


def call(function: Callable[[], object]) -> Cost:
    start, processor_start = time.perf_counter(), time.process_time()
    function()
    return Cost(time.perf_counter() - start, time.process_time() - processor_start)


def process(*words: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Run a program, with Retint's cache empty unless the environment names one."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, words)],
            env={**inherited, "RETINT_CACHE": cache, **(environment or {})},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise RuntimeError(f"{words[0]} failed: {done.stderr.strip()}")
    seconds, processor_seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, processor_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, done.stderr)


def installed_retint() -> Path:
    """The script beside this Python."""
    return Path(sys.executable).with_name("retint")


def race(*contenders: Callable[[], Cost], rounds: int) -> list[Cost]:
    """Each one's best of several rounds, taken in turns so that a busy moment hits all alike."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(costs) for costs in zip(*results, strict=True)]


def faster(what: str, ours: Cost, theirs: Cost, times: float) -> Row:
    ratio, processor_ratio = theirs.seconds / ours.seconds, theirs.processor_seconds / ours.processor_seconds
    shown = in_seconds(ours.seconds), in_seconds(theirs.seconds), f"{ratio:.2f}×"
    return Row(what, *shown, f"≥ {times}×", ratio >= times, f"{processor_ratio:.2f}×")


def within(what: str, seconds: float, limit: float) -> Row:
    return Row(what, in_seconds(seconds), "", "", f"< {limit} s", seconds < limit)


def in_seconds(seconds: float) -> str:
    return f"{seconds:.3g} s"
