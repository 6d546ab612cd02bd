"""Time Retint beside its targets, and each feature at several sizes. docs/speed.md says what it needs.

The tables go to stdout as Markdown. A part that fails is named on stderr, and the run goes on. The exit code is 1
if a part failed or a target was missed.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import features
import peers
import previews
import releases
from material import Material
from measuring import SLOWING, call, in_seconds, installed_retint, process, race
from tables import print_head, print_row

_TARGETS = {part.__name__: part for part in (*releases.PARTS, *peers.PARTS, previews.studio)}
_PARTS = [*_TARGETS, "features", "batches"]


class Run:
    def __init__(self, material: Material) -> None:
        self.material = material
        self.missed: list[str] = []
        self.failed: list[str] = []
        self.durations: dict[str, float] = {}

    def time_targets(self, names: Iterable[str]) -> None:
        print_head("Beside its targets", "What", "Retint", "Peer", "Result", "In processor time", "Target", "Met")
        for name in names:
            with self.part(name):
                for row in _TARGETS[name](self.material):
                    met = "yes" if row.met else "no"
                    print_row(row.what, row.ours, row.theirs, row.result, row.in_processor_time, row.target, met)
                    self.missed += [] if row.met else [row.what]

    def time_size(self, megapixels: float) -> None:
        size, in_studio = f"{megapixels:g} MP", {}
        with self.part(f"the studio at {size}"):
            in_studio.update(previews.first_previews(self.material, megapixels))
        with self.part(f"features at {size}"):
            self.time_features(features.sized(self.material, megapixels), size, in_studio, self.material.rounds)

    def time_features(
        self, timed: Iterable[features.Feature], size: str, in_studio: dict[str, float], rounds: int
    ) -> None:
        for feature in timed:
            with self.surviving(f"{feature.name} {size}"):
                inside = min(call(feature.python) for _ in range(2))
                (whole,) = race(partial(process, self.material.retint, *feature.words), rounds=rounds)
                studio = in_seconds(in_studio[feature.name]) if feature.name in in_studio else ""
                times = in_seconds(inside.seconds), studio, in_seconds(whole.seconds)
                print_row(feature.name, size, *times, f"{whole.megabytes:.0f} MB")

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        with self.surviving(name):
            yield
        self.durations[name] = time.perf_counter() - start

    @contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.failed.append(name)
            print(f"{name} failed. {type(error).__name__}: {error}", file=sys.stderr)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--retint", type=Path, default=installed_retint(), metavar="PATH", help="the `retint` command under test")
    add("--peer", type=Path, metavar="PATH", help="another installed `retint` command, to compare with")
    add("--photos", type=Path, default=Path(__file__).parent.parent / "examples", help="a folder to make inputs from")
    add("--only", nargs="+", choices=_PARTS, metavar="PART", help=", ".join(_PARTS))
    add("--skip", nargs="+", choices=_PARTS, default=[], metavar="PART")
    add("--sizes", nargs="+", type=float, default=[0.3, 12], metavar="MP", help="of the features (default 0.3 and 12)")
    add("--library", type=int, default=500, metavar="N", help="photos in the library (default 500)")
    add("--rounds", type=int, default=2, metavar="N", help="the best of so many counts (default 2)")
    add("--trial", action="store_true", help="use tiny inputs, to compile the kernels and see that every part works")
    options = parser.parse_args()
    needing_peer = [] if options.peer else [part.__name__ for part in releases.PARTS]
    if wanted := [name for name in options.only or [] if name in needing_peer]:
        parser.error(f"{wanted[0]} needs --peer")
    options.parts = [name for name in options.only or _PARTS if name not in (*options.skip, *needing_peer)]
    if options.trial:
        options.rounds, options.sizes = 1, options.sizes[:1]
    return options


def main() -> int:
    options = parse_options()
    if slowing := SLOWING & set(os.environ):
        print(f"Unset {', '.join(sorted(slowing))}, or the calls from Python are slowed.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"RETINT_CACHE_MB": "0", "RETINT_DATA": folder}
        programs = options.retint, options.peer
        run = Run(Material(options.photos, Path(folder), *programs, options.rounds, options.library, options.trial))
        if options.trial:
            print("This is a trial on tiny inputs. Its figures mean nothing.")
        if targets := [name for name in options.parts if name in _TARGETS]:
            run.time_targets(targets)
        if {"features", "batches"} & set(options.parts):
            print_head("Each feature", "Feature", "Size", "Python, warm", "Studio", "Whole process", "Peak memory")
        for megapixels in options.sizes if "features" in options.parts else []:
            run.time_size(megapixels)
        if "batches" in options.parts:
            with run.part("batches"):
                run.time_features(features.batches(run.material), "", {}, rounds=1)
    durations = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in run.durations.items())
    print(f"\nThe parts took: {durations}.\nFailed: {', '.join(run.failed) or 'none'}.", file=sys.stderr)
    return int(bool(run.failed or (run.missed and not options.trial)))


if __name__ == "__main__":
    raise SystemExit(main())
