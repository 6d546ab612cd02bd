"""A batch replaces only what is provably its own and unchanged."""

import os
import shutil
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from picture_files import Dim, listing, noise, read, scene, write
from PIL import Image

import retint
from retint import process
from retint.batch.stamps import Stamp
from retint.batch.task import Job
from retint.io.video.codecs import VideoOptions
from retint.io.writing import SaveOptions

OTHER = Dim((1, 1, 0))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def first_result(name="a.png"):
    write(Path("box", name), noise(80, 90, 3))
    return process(Dim(), "box", "out").written[0].output


def resumed(model=None, inputs="box", output="out", **options):
    [outcome] = process(model or Dim(), inputs, output, resume=True, **options).outcomes
    return outcome


def retouch(path):
    """As an editor does that keeps the metadata: one sample of the pixels changes."""
    data = bytearray(path.read_bytes())
    data[data.index(b"\xff\xdb") + 10] += 1
    path.write_bytes(data)


@dataclass
class Meanwhile(Dim):
    """Does something after the batch has decided to write, and before it does."""

    act: object = None

    def plan(self, page):
        self.act()
        return super().plan(page)


def test_copied_touched_and_moved_files_are_still_finished():
    first_result()
    for folder in ("box", "out"):
        shutil.copytree(folder, f"shelf/{folder}2", copy_function=shutil.copyfile)
    os.utime("shelf/box2/a.png", (0, 0))
    assert resumed(Dim(), "shelf/box2", "shelf/out2").status == "current"
    assert resumed(OTHER, "shelf/box2", "shelf/out2").status == "written"


def test_an_edited_result_is_kept():
    retouch(result := first_result("a.jpg"))
    edited = result.read_bytes()
    outcomes = [resumed(), resumed(overwrite=True), resumed(OTHER), resumed(OTHER, dry_run=True)]
    assert [outcome.status for outcome in outcomes] == ["skipped", "skipped", "failed", "failed"]
    assert all("has changed" in outcome.message for outcome in outcomes) and result.read_bytes() == edited
    assert resumed(OTHER, overwrite=True).status == "written"


def test_a_result_that_is_edited_during_the_run_is_kept():
    result = first_result("a.jpg")
    assert resumed(Meanwhile((1, 1, 0), act=lambda: retouch(result))).status == "failed"
    assert resumed().status == "skipped"


@pytest.mark.parametrize("resume", [False, True])
def test_a_file_that_appears_during_the_run_is_kept(resume):
    write(Path("box/a.png"))
    summary = process(Meanwhile(act=lambda: process(OTHER, "box", "out")), "box", "out", resume=resume)
    assert "already exists" in summary.failed[0].message and listing(Path("out")) == ["a.png"]
    assert np.array_equal(read("out/a.png"), OTHER.apply(scene()))


def test_the_result_of_another_photo_or_command_is_kept():
    result, source = first_result("a.bmp"), Path("box/a.bmp")
    before, status = result.read_bytes(), source.stat()
    assert resumed(Dim(word="other")).status == "failed"
    source.write_bytes(source.read_bytes()[:-9] + bytes(9))
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    for output in ("out", result):
        message = resumed(output=output).message
        assert "already exists" in message and "resume=True" not in message
    assert result.read_bytes() == before
    assert resumed(overwrite=True).status == "written"


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize(("share", "zeros"), [(0, False), (0.6, False), (0.6, True)])
def test_a_cut_result_is_made_whole(name, share, zeros):
    result = first_result(name)
    whole = result.read_bytes()
    result.write_bytes(whole[: int(len(whole) * share)].ljust(len(whole) * zeros, b"\0"))
    assert resumed().status == "written" and result.read_bytes() == whole


def test_a_damaged_file_that_is_not_the_result_is_kept():
    result = first_result()
    result.write_bytes(cut := result.read_bytes()[:5000])
    assert "damaged" in resumed(OTHER).message and result.read_bytes() == cut


def test_an_order_may_be_repeated_on_a_cluster_only():
    job = Job(Dim(), SaveOptions(), VideoOptions(), overwrite=False, resume=False, dry_run=False)
    order = job.decide(write(Path("a.png")), Path("b.png"))
    statuses = [each.render(order).status for each in (job, job, replace(job, may_repeat=True))]
    assert statuses == ["written", "failed", "written"]


def test_a_sealed_png_has_true_checksums():
    Image.open(first_result()).verify()


def test_the_seal_keeps_any_crc_and_sees_any_change(monkeypatch):
    random, blank, path = np.random.default_rng(0), Stamp("1_a", "graded", "b"), Path("file")
    for _ in range(200):
        monkeypatch.setattr("retint.batch.stamps._BLOCK_BYTES", int(random.integers(1, 400)))
        gaps = [random.bytes(random.integers(1, 300)) for _ in range(3)]
        path.write_bytes(before := str(blank).encode().join(gaps))
        blank.seal_file(path)
        after = bytearray(path.read_bytes())
        sealed = replace(blank, seal=after[len(gaps[0]) :][: len(str(blank))].decode().rpartition("-")[2])
        assert after == str(sealed).encode().join(gaps) != before and zlib.crc32(after) == zlib.crc32(before)
        assert sealed.is_intact(path)
        after[random.integers(len(after))] ^= 0x40
        path.write_bytes(after)
        assert not sealed.is_intact(path)


@pytest.mark.skipif(os.name != "posix", reason="uses permission bits")
def test_all_that_is_made_from_a_private_photo_is_private():
    (source := write(Path("a.png"))).chmod(0o600)
    look = retint.ColorMap.fit(source, like=scene() // 2, method="paper")
    process(Dim(), source, "out/batch.png")
    Dim().apply(source).save("out/saved.png")
    look.save("out/look.cube")
    look.save("out/look.retint")
    assert [path.stat().st_mode & 0o077 for path in Path("out").iterdir()] == [0] * 4
