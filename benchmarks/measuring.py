"""Timing calls and whole processes."""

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
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float = 0
    stderr: str = ""


def call(function: Callable[[], object]) -> Cost:
    start = time.perf_counter()
    function()
    return Cost(time.perf_counter() - start)


def process(*words: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Run a program, with Retint's cache empty unless the environment names one."""
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, words)],
            env={**os.environ, "RETINT_CACHE": cache, **(environment or {})},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stderr)


def program(name: str) -> Path:
    """A script installed beside this Python."""
    return Path(sys.executable).with_name(name)


def race(*contenders: Callable[[], Cost], rounds: int = 3) -> list[Cost]:
    """Each one's best of several rounds, taken in turns so that a busy moment hits all alike."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(costs) for costs in zip(*results, strict=True)]
