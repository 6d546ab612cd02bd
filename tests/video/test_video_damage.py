"""Lost data is refused, and the quirks of healthy files are not."""

import av
import pytest
from clips import SOUND, failure, graded, needs_ffmpeg, pattern, run, times, write_cube

import retint
from retint.core.files import Destination
from retint.io.video.journal import Entry, journal_for

pytestmark = needs_ffmpeg
VP9 = "-c:v libvpx-vp9 -pix_fmt yuv420p -deadline realtime -cpu-used 8 -g 5"
MJPEG = "-c:v mjpeg -pix_fmt yuvj420p -q:v 2"
DV = "-s 720x576 -pix_fmt yuv420p -frames:v 4"
REST = 10**8


@pytest.fixture(scope="module")
def same(tmp_path_factory):
    return retint.load(write_cube(tmp_path_factory.mktemp("luts") / "same.cube"))


def zeroed(path, share, size):
    data = bytearray(path.read_bytes())
    start = int(len(data) * share)
    data[start : start + size] = bytes(len(data[start : start + size]))
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("a.webm", VP9, 4096),
        ("a.webm", f"{VP9} -live 1", 4096),
        ("a.webm", VP9, REST),
        ("a.mkv", "-c:v ffv1 -level 3 -slicecrc 1", 1),
        ("a.avi", MJPEG, 4096),
        ("a.avi", MJPEG, REST),
        ("a.avi", "-c:v rawvideo -pix_fmt yuv420p", 20_000),
        ("a.avi", "-c:v huffyuv -pix_fmt yuv422p", REST),
        ("a.mov", MJPEG, 300),
        ("a.ogv", "-c:v libtheora -q:v 10", 64),
        ("a.wmv", "-c:v wmv2 -q:v 1 -g 1", 4096),
        ("a.dv", DV, 512),
        ("a.dv", DV, REST),
    ],
)
def test_a_file_with_a_hole_is_refused(tmp_path, same, name, options, size):
    source = pattern(tmp_path / name, options, frames=40)
    graded(same, source).unlink()
    assert "damaged" in failure(same, zeroed(source, 0.53, size))


def test_half_an_avi_is_refused_whatever_length_it_states(tmp_path, same):
    data = (source := pattern(tmp_path / "a.avi", MJPEG)).read_bytes()
    half = data[: data.index(b"00dc", len(data) // 2 + 3000)]
    source.write_bytes(half[:4] + (len(half) - 8).to_bytes(4, "little") + half[8:])
    assert "cut short" in failure(same, source)


def test_an_avi_may_have_dropped_frames_no_index_or_no_length(tmp_path, same):
    source = pattern(tmp_path / "a.avi", MJPEG, "-vf select=not(between(n\\,3\\,5)) -vsync passthrough", inputs=[SOUND])
    data = source.read_bytes()
    body = data[: data.rindex(b"idx1")]
    (bare := tmp_path / "bare.avi").write_bytes(body[:4] + (len(body) - 8).to_bytes(4, "little") + body[8:])
    (piped := tmp_path / "piped.avi").write_bytes(run("ffmpeg", "-i", source, "-c copy -f avi -"))
    length = data.index(b"strh") + 40
    (overstated := tmp_path / "over.avi").write_bytes(data[:length] + bytes([data[length] + 1]) + data[length + 1 :])
    assert [len(times(graded(same, each))) for each in (source, bare, piped, overstated)] == [9] * 4


def test_a_cameras_unreadable_app_segment_is_harmless(tmp_path, same):
    frame = run("ffmpeg", "-f lavfi -i testsrc=s=96x64 -frames:v 1", MJPEG, "-f mjpeg -")
    odd = frame[:2] + b"\xff\xe1\x00\x04\x00\x00" + frame[2:] + bytes(64)
    run("ffmpeg", "-v quiet -f mjpeg -i - -c copy", source := tmp_path / "a.avi", given=odd * 3)
    assert len(times(graded(same, source))) == 3


def test_a_tag_that_is_not_utf8_is_harmless(tmp_path, same):
    source = pattern(tmp_path / "a.avi", MJPEG, "-metadata title=Cafe")
    source.write_bytes(source.read_bytes().replace(b"Cafe", b"Caf\xe9"))
    assert b"Caf\xe9" in graded(same, source).read_bytes()


@pytest.mark.parametrize("error", [av.MemoryError, av.InvalidDataError])
def test_a_lack_of_memory_is_not_called_damage(tmp_path, same, monkeypatch, error):
    def starved(*_, **__):
        if error is av.InvalidDataError:  # as the H.264 decoder reports it
            av.logging.log(av.logging.ERROR, "h264", "get_buffer() failed")
        raise error(12, "simulated")

    source = pattern(tmp_path / "a.avi", MJPEG)
    monkeypatch.setattr(av, "open", starved)
    assert "out of memory" in failure(same, source)


def test_frames_that_two_runs_wrote_into_one_journal_are_not_mixed(tmp_path):
    def journal():
        return journal_for(Destination(tmp_path / "a.mkv"), "job", resume=True)

    with journal() as first, journal() as second, journal() as third:
        for time in range(3):
            first.add(Entry(time, time, 1, True, b"frame"))
        assert len(list(second.replay())) == 2  # and drops the third, which it will encode again
        first.add(Entry(3, 3, 1, True, b"frame"))
        first.add(Entry(4, 4, 1, True, b"frame"))
        assert [entry.time for entry in third.replay()] == [0]


def test_a_private_video_has_a_private_result_and_journal(tmp_path, same):
    (source := pattern(tmp_path / "a.avi", MJPEG)).chmod(0o600)
    modes = {}
    graded(same, source, progress=lambda _: modes.update({p.suffix: p.stat().st_mode for p in tmp_path.iterdir()}))
    assert {suffix: mode & 0o077 for suffix, mode in modes.items()} == dict.fromkeys(
        (".avi", ".partial", ".resume", ".mov"), 0
    )


@pytest.mark.parametrize("suffix", [".mov", ".mkv", ".webm"])
def test_resume_tells_a_finished_video_from_a_cut_one(tmp_path, same, suffix):
    source, result = pattern(tmp_path / "a.avi", MJPEG), tmp_path / f"b{suffix}"
    whole = graded(same, source, result).read_bytes()
    assert retint.process(same, source, result, resume=True).having("current")
    result.write_bytes(whole[:-500])
    [outcome] = retint.process(same, source, result, resume=True).outcomes
    assert (outcome.status, result.read_bytes()) in (("written", whole), ("failed", whole[:-500]))
