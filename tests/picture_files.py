"""Generated pictures, and the simplest operation, for the tests of files and batches."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import retint
from retint.io.picture import RenderPlan
from retint.operations.base import Operation


def scene(height=40, width=56, channels=3, dtype=np.uint8):
    """Smooth, and different in every channel and corner."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    unit = np.dstack([0.2 + 0.6 * x, 0.15 + 0.5 * y + 0.2 * x, 0.7 - 0.4 * x * y, 1 - 0.8 * y][:channels])
    is_float = np.dtype(dtype).kind == "f"
    return (unit if is_float else np.rint(unit * np.iinfo(dtype).max)).astype(dtype)


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def write(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.squeeze(scene() if pixels is None else pixels)).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@contextmanager
def notices():
    texts = []
    with retint.listening(lambda event: isinstance(event, retint.Notice) and texts.append(event.text)):
        yield texts


def exiftool(*words):
    if not shutil.which("exiftool"):
        pytest.skip("needs exiftool")
    return subprocess.run(["exiftool", *map(str, words)], capture_output=True, check=True).stdout


def tags_of(*paths):
    return json.loads(exiftool("-j", "-G0", "-n", "-a", *paths))


@dataclass
class Dim(Operation):
    """Scales each channel, and skips pictures that are 13 pixels wide."""

    gains: tuple[float, float, float] = (1, 0.5, 0.25)
    word: str = "dimmed"
    reads: tuple[Path, ...] = ()
    estimated: str | None = None

    def plan(self, page):
        if page.width == 13:
            raise retint.SkippedError(f"{page.name}: needs no work.")

        def paint(strip, top):
            assert strip.flags.c_contiguous and strip.flags.writeable
            return (strip * np.array(self.gains)).astype(strip.dtype)

        return RenderPlan(paint, {"summary": "dimmed", "width": np.int64(page.width)}, self.estimated)

    def fingerprint(self, source):
        return repr(self.gains)


@dataclass
class Poisonous(Dim):
    """Kills every worker that plans 0.png, and keeps the others waiting until it has done so."""

    deaths: Path | None = None

    def plan(self, page):
        if page.path.name == "0.png":
            time.sleep(0.2)
            with self.deaths.open("a") as log:
                log.write("x")
            os.kill(os.getpid(), signal.SIGKILL)
        while not self.deaths.stat().st_size:
            time.sleep(0.05)
        return super().plan(page)


@dataclass
class Fatal(Dim):
    """Kills the first worker that paints 3.png, in the middle of writing it, and counts its own journeys."""

    folder: Path | None = None
    home: int = 0

    def __getstate__(self):
        if os.getpid() == self.home:
            with (self.folder / "sent").open("a") as log:
                log.write("x")
        return self.__dict__

    def plan(self, page):
        render_plan = super().plan(page)

        def paint(strip, top):
            if page.path.name == "3.png" and os.getpid() != self.home and not (self.folder / "killed").exists():
                (self.folder / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return render_plan.paint(strip, top)

        return RenderPlan(paint, render_plan.facts)
