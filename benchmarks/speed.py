"""Time Retint beside its peers, and each feature at several sizes. Needs the `bench` extra and ffmpeg."""

import argparse
import os
import tempfile
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

import features
import peers
import previews
from material import Material
from measuring import call, process, race


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*names: str) -> None:
    print()
    show(*names)
    show(*["---"] * len(names))


def time_features(timed: Iterable[features.Feature], size: str) -> None:
    for feature in timed:
        whole = partial(process, peers.RETINT, *feature.words, "--overwrite")
        inside, outside = race(partial(call, feature.python), whole, rounds=2)
        show(
            feature.name,
            size,
            f"{inside.seconds:.2f} s",
            f"{outside.seconds:.2f} s",
            f"{outside.megabytes:.0f} MB",
        )


def time_library(material: Material) -> None:
    """One photo colorized from a growing library, with an empty cache and then with a full one."""
    folders = []
    for first, end in pairwise((0, 500, 1000, 2000)):
        folders.append(material.photos(0.3, range(first, end)))
        words = "colorize", material.photo(0.3, grey=True), "--like", *folders, "--overwrite"
        with tempfile.TemporaryDirectory() as cache:
            environment = {"RETINT_CACHE": cache, "RETINT_CACHE_MB": "1000"}
            cold, warm = (process(peers.RETINT, *words, environment=environment) for _ in range(2))
            stored = sum(each.stat().st_size for each in Path(cache).rglob("*")) / 1e6
        show(
            end,
            f"{cold.seconds:.0f} s",
            f"{warm.seconds:.1f} s",
            f"{max(cold.megabytes, warm.megabytes):.0f} MB",
            f"{stored:.0f} MB",
        )


def main() -> int:
    races = {each.__name__: each for each in (*peers.RACES, previews.studio)}
    parts = [*races, "features", "library"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=Path(__file__).parent.parent / "examples", help="a folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=float, default=[0.3, 12, 100], help="in megapixels")
    options = parser.parse_args()
    os.environ["RETINT_CACHE_MB"] = "0"

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        material = Material(options.photos, Path(folder))
        head("What", "Retint", "Peer", "Result", "Target", "Met")
        for row in (row for name in options.only if name in races for row in races[name](material)):
            show(row.what, row.ours, row.theirs, row.result, row.target, "yes" if row.met else "no")
            rows.append(row)
        if "features" in options.only:
            head("Feature", "Size", "Python, warm", "Whole process", "Peak memory")
            for size in options.sizes:
                time_features(features.sized(material, int(size) if size >= 1 else size), f"{size:g} MP")
            time_features(features.unsized(material), "")
        if "library" in options.only:
            head("Photos", "First run", "Second run", "Peak memory", "Cache")
            time_library(material)
    return not all(row.met for row in rows)


if __name__ == "__main__":
    raise SystemExit(main())
