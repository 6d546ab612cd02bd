import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from picture_files import Dim, listing, noise, notices, read, scene, write
from PIL import Image

from retint import FileError, Progress, UsageError, process
from retint.io.icc import built_in
from retint.io.picture import RenderPlan


@pytest.fixture
def box(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "b [1].JPG", "deep/er/c.tif"):
        write(Path("box", name))
    return Path("box")


def statuses(summary):
    return {outcome.input.name: outcome.status for outcome in summary.outcomes}


def test_a_folder_is_mirrored_and_clutter_passed_over(box):
    for name in ("Thumbs.db", "._a.png", "a.xmp", "negative.NEF"):
        (box / name).write_text("x")
    events = []
    with notices() as texts:
        summary = process(Dim(), box, "out", progress=events.append)
    assert listing(Path("out")) == ["a.png", "b [1].JPG", "deep/er/c.tif"]
    assert np.array_equal(read("out/a.png"), Dim().apply(scene()))
    assert summary.written[0].facts["width"] == 56 and len(summary.written) == 3
    assert [event.done for event in events if isinstance(event, Progress)] == [0, 1, 2, 3]
    assert ".nef" in texts[0]


def test_results_beside_inputs_are_passed_over_by_this_job_but_not_the_next(box):
    write(box / "d.gif")
    for inputs in (box, box, sorted(box.iterdir())):
        assert len(process(Dim(), inputs, overwrite=True).written) == 4
    assert {"a.dimmed.png", "d.dimmed.png", "deep/er/c.dimmed.tif"} < set(listing(box))
    assert len(process(Dim(word="other"), box).written) == 8


def test_an_output_folder_inside_the_input_is_passed_over(box):
    for _ in range(2):
        assert len(process(Dim(), box, box / "out", overwrite=True).written) == 3


@pytest.mark.parametrize("output", [None, "box", "box/deep", "link"])
def test_no_input_or_reference_is_ever_replaced(box, output):
    for name in ("a.dimmed.png", "deep/a.png"):
        write(box / name)
    Path("link").symlink_to("box")
    before = {name: (box / name).read_bytes() for name in listing(box)}
    summary = process(Dim(), box, output, overwrite=True)
    assert "never overwritten" in summary.failed[0].message
    assert all((box / name).read_bytes() == data for name, data in before.items())
    reference = write(Path("references/a.png"))
    assert process(Dim(reads=(reference,)), box / "a.png", "references", overwrite=True).failed


def test_two_inputs_never_share_a_result(tmp_path):
    names = ["one/x.png", "one/x.gif", "one/x.bmp", "one/y.png", "one/Y.png", "one/z.png", "two/z.png"]
    for level, name in enumerate(names):
        write(tmp_path / name, np.full((4, 4), level, np.uint8))
    summary = process(Dim(), [tmp_path / "one", tmp_path / "two", tmp_path / "one/x.png"], tmp_path / "out")
    assert listing(tmp_path / "out") == [
        "Y.png", "one/z.png", "two/z.png", "x.bmp.png", "x.gif.png", "x.png", "y-2.png",
    ]  # fmt: skip
    assert sorted(read(each.output)[0, 0, 0] for each in summary.outcomes) == list(range(7))


def test_the_format_follows_the_content_the_option_and_the_profile(box):
    write(box / "misnamed.jpg", scene(channels=4), format="png")
    Path("press.icc").write_bytes(built_in("cmyk"))
    process(Dim(), box / "misnamed.jpg", "plain")
    process(Dim(), box / "a.png", "plain", format="JPEG")
    process(Dim(), box / "a.png", "plain", output_profile="press.icc")
    found = {path.name: Image.open(path).mode for path in Path("plain").iterdir()}
    assert found == {"misnamed.png": "RGBA", "a.jpg": "RGB", "a.tif": "CMYK"}


def test_bad_files_do_not_stop_the_others(box):
    class Faulty(Dim):
        def plan(self, page):
            return 1 / 0 if page.width == 7 else super().plan(page)

    (box / "cut.png").write_bytes((box / "a.png").read_bytes()[:99])
    write(box / "skip.png", scene(5, 13))
    write(box / "unlucky.png", scene(5, 7))
    summary = process(Faulty(), [box, "absent.jpg"], "out")
    assert [each.input.name for each in summary.failed] == ["cut.png", "unlucky.png", "absent.jpg"]
    assert all(each.input.name in each.message for each in summary.failed + summary.skipped)
    assert len(summary.skipped) == 1 and len(listing(Path("out"))) == 3


def test_a_dry_run_writes_nothing(box):
    assert set(statuses(process(Dim(), box, "out", dry_run=True)).values()) == {"planned"}
    assert not Path("out").exists()


@pytest.mark.parametrize("options", [{"strip": True}, {"format": "webp"}, {"format": "avif"}, {"format": "jp2"}])
def test_resume_knows_its_results_in_every_format(box, options):
    process(Dim(), box, "out", **options)
    assert len(process(Dim(), box, "out", resume=True, **options).having("current")) == 3


def test_resume_redoes_what_changed_and_spares_other_files(box):
    process(Dim(), box, "out")
    assert len(process(Dim(), box, "out").failed) == 3
    write(box / "new.png")
    write(box / "mine.png")
    mine = write(Path("out/mine.png"))
    assert statuses(process(Dim(), box, "out", resume=True)) == {
        "a.png": "current", "b [1].JPG": "current", "c.tif": "current", "mine.png": "failed",
        "new.png": "written",
    }  # fmt: skip
    assert len(process(Dim((1, 1, 0)), box, "out", resume=True).written) == 4
    assert len(process(Dim((1, 1, 0)), box, "out", resume=True, quality=50).written) == 4
    assert np.array_equal(read(mine), scene())


@pytest.mark.parametrize(
    ("error", "inputs", "output", "options"),
    [
        (UsageError, "box", "one.png", {}),
        (UsageError, "box/a.png", "a.gif", {}),
        (UsageError, "box/a.png", "a.png", {"format": "tiff"}),
        (UsageError, "box", "out", {"format": "doc"}),
        (UsageError, "box", "out", {"quality": 101}),
        (UsageError, [], "out", {}),
        (UsageError, "box/a.png", "a.psd", {}),
        (UsageError, "box/a.png", "a.PDF", {}),
        (UsageError, "box", "out", {"progress": True}),
        (UsageError, "box", "out", {"on_outcome": True}),
        (FileError, "absent", "out", {}),
        (FileError, "empty", "out", {}),
        (FileError, "box/a.png", "box/a.png", {"overwrite": True}),
        (FileError, "box", "out", {"output_profile": "absent.icc"}),
    ],
)
def test_a_wrong_call_is_refused_before_the_model_is_made(box, error, inputs, output, options):
    Path("empty").mkdir()
    with pytest.raises(error):
        process(lambda: pytest.fail("too early"), inputs, output, **options)


def test_ctrl_c_also_stops_a_long_file_on_another_thread(box, monkeypatch):
    monkeypatch.setattr("retint.core.threads._chosen_count", 2)
    monkeypatch.setattr("retint.io.page.STRIP_PIXELS", 1)
    under_way = threading.Event()

    def paint(strip, top):
        under_way.set()
        time.sleep(0.05)
        return strip

    class Interrupted(Dim):
        def plan(self, page):
            if threading.current_thread() is threading.main_thread():
                under_way.wait(30)
                raise KeyboardInterrupt
            return RenderPlan(paint)

    with pytest.raises(KeyboardInterrupt):
        process(Interrupted(), [write(box / name, scene(3200, 4)) for name in ("x.png", "y.png")], "out")
    assert under_way.is_set() and not listing(Path("out"))


def start(script):
    prelude = "import re, resource, retint\nfrom picture_files import Dim\n"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen([sys.executable, "-c", prelude + script], env=environment, stdout=subprocess.PIPE)


@pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")
def test_two_thousand_pictures_survive_being_killed_and_resume_in_flat_memory(box):
    data = write(Path("seed.jpg"), scene(120, 160)).read_bytes()
    Path("many").mkdir()
    for number in range(2000):
        Path(f"many/{number}.jpg").write_bytes(data)
    script = """
def watch(event):
    if getattr(event, "done", 0) in (600, 2000):
        print(re.search(r"VmRSS:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(len(retint.process(Dim(), "many", "out", resume=True, progress=watch).having("current")))
"""
    for enough, ending in ((100, signal.SIGINT), (200, signal.SIGKILL)):
        child = start(script)
        while child.poll() is None and len(list(Path("out").glob("*.jpg"))) < enough:
            time.sleep(0.01)
        child.send_signal(ending)
        child.communicate()
        assert ending == signal.SIGKILL or not list(Path("out").glob(".*"))
    finished = len(list(Path("out").glob("*.jpg")))
    early, late, current = map(int, start(script).communicate()[0].split())
    assert 200 <= current == finished < 2000
    assert late - early < 15_000, "kB, for 80,000 kB of pixels"
    assert len(listing(Path("out"))) == 2000
    assert len({read(path).tobytes() for path in Path("out").iterdir()}) == 1


@pytest.mark.skipif(os.name != "posix", reason="simulates a full disk with a limit on file size")
def test_a_full_disk_leaves_no_partial_result(box):
    write(box / "large.png", noise(300, 300, 3))
    script = """
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
print(retint.process(Dim(), "box", "out").failed[0].message)
"""
    assert b"large.png: cannot be written" in start(script).communicate()[0]
    assert listing(Path("out")) == ["a.png", "b [1].JPG", "deep/er/c.tif"]


def test_a_plain_rerun_points_to_resume(box):
    process(Dim(), box, "out")
    assert ["resume=True" in outcome.message for outcome in process(Dim(), box, "out").failed] == [True] * 3


def test_a_result_whose_input_is_in_the_job_is_passed_over(box):
    process(Dim(), box, box / "warm")
    with notices() as texts:
        assert len(process(Dim((0, 0.5, 1)), box, box / "cool").outcomes) == 3
    assert "2 more: passed over" in texts[0]
    assert len(process(Dim(word="other"), box, "other").outcomes) == 3
    assert len(process(Dim(), [box / "warm", box / "cool"], "again").written) == 6
    (box / "a.png").unlink()
    assert len(process(Dim(), box, "orphans").written) == 4
