"""Fields, chroma siting and the clean aperture, as ffprobe, ffmpeg and ExifTool see them."""

import shutil
import struct
import subprocess

import numpy as np
import pytest
from clips import SOUND, graded, needs_ffmpeg, pattern, raw, run, stream, track, write_cube

import retint
from retint.io.video.planes import Layout

pytestmark = needs_ffmpeg
H264 = "-c:v libx264 -pix_fmt yuv420p"
RED, BLUE = (81, 90, 240), (41, 240, 110)  # ITU-R BT.601


@pytest.fixture(scope="module")
def same(tmp_path_factory):
    return retint.load(write_cube(tmp_path_factory.mktemp("luts") / "same.cube"))


def from_planes(path, planes, options):
    height, width = planes[0].shape
    given = b"".join(np.uint8(plane).tobytes() for plane in planes)
    run("ffmpeg", f"-f rawvideo -pix_fmt yuv420p -s {width}x{height} -i -", options, path, given=given)
    return path


def red_and_blue_fields(path, height, options):
    """As where a red thing has moved off a blue wall between two fields."""
    sizes = (height, 32), (-(-height // 2), 16), (-(-height // 2), 16)
    planes = [
        np.resize(pair, size[0])[:, None].repeat(size[1], 1) for *pair, size in zip(RED, BLUE, sizes, strict=True)
    ]
    return from_planes(path, planes, f"-vf setfield=tff -flags +ildct -top 1 {options}")


@pytest.mark.parametrize(
    ("name", "height", "options"), [("a.mp4", 32, "-qp 0"), ("a.mkv", 30, "-c:v ffv1"), ("a.mkv", 33, "-c:v ffv1")]
)
@pytest.mark.parametrize("codec", ["ffv1", "prores"])
def test_each_field_keeps_its_own_colour(tmp_path, name, height, options, codec):
    swap = retint.load(write_cube(tmp_path / "swap.cube", lambda red, green, blue: (blue, green, red)))
    result = graded(swap, red_and_blue_fields(tmp_path / name, height, options), tmp_path / "b.mkv", codec=codec)
    for index, plane in enumerate("yuv"):
        eight_bits = "yuv422p" if codec == "prores" else "yuv420p"
        samples = np.frombuffer(raw(result, f"-vf format={eight_bits},extractplanes={plane}"), np.uint8)
        rows = samples.reshape(-1, 16 if index else 32)[:32].astype(int)
        assert max(np.abs(rows[0::2] - BLUE[index]).max(), np.abs(rows[1::2] - RED[index]).max()) <= 4


@pytest.mark.parametrize("order", ["tt", "bb"])
@pytest.mark.parametrize(("codec", "suffix"), [("hevc", "mp4"), ("hevc", "mkv"), ("vp9", "webm"), ("vp9", "mp4")])
def test_hevc_and_vp9_keep_the_field_order(tmp_path, same, codec, suffix, order):
    fields = f"-vf setfield={order[0]}ff -flags +ildct -top {int(order == 'tt')}"
    result = graded(same, pattern(tmp_path / "a.mp4", H264, fields, frames=2), tmp_path / f"b.{suffix}", codec=codec)
    assert stream(result)["field_order"] == order
    assert stream(graded(same, result, tmp_path / "c.mkv", codec="ffv1"))["field_order"] == order


@pytest.mark.parametrize("siting", ["center", "topleft"])
@pytest.mark.parametrize(("codec", "suffix"), [("h264", "mp4"), ("hevc", "mov"), ("ffv1", "mkv"), ("vp9", "webm")])
def test_the_chroma_siting_is_kept(tmp_path, same, codec, suffix, siting):
    source = pattern(tmp_path / "a.mp4", H264, f"-chroma_sample_location {siting}", frames=2)
    assert stream(graded(same, source, tmp_path / f"b.{suffix}", codec=codec))["chroma_location"] == siting


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("siting", "first"), [("left", (0.5, 0)), ("center", (0.5, 0.5)), ("topleft", (0, 0)), ("bottom", (1, 0.5))]
)
def test_chroma_is_resampled_from_where_it_lies(siting, first, interlaced):
    """`first` is the row and column of the first chroma sample in ITU-T H.273, figure 8."""

    def ramps(rows, columns):
        return [
            np.uint16(np.add.outer(400 + 8 * rows, 0 * columns)),
            np.uint16(np.add.outer(0 * rows, 400 + 8 * columns)),
        ]

    full = Layout("yuv", 10, "444", matrix=1)
    half = Layout("yuv", 10, "420", matrix=1, siting=siting, interlaced=interlaced)
    luma, everywhere = np.full((24, 24), 512, np.uint16), ramps(np.arange(24), np.arange(24))
    sampled = ramps(*(start + 2 * np.arange(12) for start in first))
    up = full.from_rgb(half.to_rgb([luma, *sampled], luma.dtype, full), half)
    down = half.from_rgb(full.to_rgb([luma, *everywhere], luma.dtype, half), full)
    assert np.array_equal(np.array(up[1:])[:, 4:-4, 4:-4], np.array(everywhere)[:, 4:-4, 4:-4])
    assert np.array_equal(np.array(down[1:])[:, 2:-2, 2:-2], np.array(sampled)[:, 2:-2, 2:-2])


def with_clean_aperture(path, *numbers):
    """Put a clap box before the pasp box. The movie's header is last, so nothing moves."""
    data, clap = bytearray(path.read_bytes()), struct.pack(">I4s8i", 40, b"clap", *numbers)
    at = data.rindex(b"pasp") - 4
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(name, 0, at) - 4
        data[start : start + 4] = (int.from_bytes(data[start : start + 4]) + len(clap)).to_bytes(4)
    path.write_bytes(data[:at] + clap + data[at:])
    return path


def tags(path, *names):
    words = ["exiftool", "-s3", "-n", *(f"-{name}" for name in names), path]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")
def test_the_clean_aperture_is_kept_from_container_to_container(tmp_path, same):
    source = pattern(tmp_path / "a.mov", H264, "-vf setsar=12/11 -metadata:s:v handler_name=Reel", inputs=[SOUND])
    with_clean_aperture(source, 175, 2, 60, 1, -3, 4, 1, 1)
    for name, codec in (("b.mov", "prores"), ("b.mp4", "h264")):
        result = graded(same, source, tmp_path / name, codec=codec)
        assert tags(result, "CleanApertureWidth", "CleanApertureHeight") == ["87.5", "60"]
        assert struct.pack(">4s8i", b"clap", 175, 2, 60, 1, -3, 4, 1, 1) in result.read_bytes()
        assert stream(result)["tags"]["handler_name"] == "Reel" and stream(result)["sample_aspect_ratio"] == "12:11"
        assert track(result, "a") == track(source, "a")
    matroska = graded(same, source, tmp_path / "c.mkv")
    assert tags(matroska, "CropLeft", "CropTop", "CropRight", "CropBottom") == ["4", "3", "5", "1"]
    assert "title" not in stream(matroska)["tags"]
    back = graded(same, matroska, tmp_path / "d.mov")
    assert struct.pack(">4s8i", b"clap", 87, 1, 60, 1, -1, 2, 1, 1) in back.read_bytes()
    assert stream(back)["sample_aspect_ratio"] == "12:11"


def test_webm_keeps_the_pixel_aspect_and_the_tracks_name(tmp_path, same):
    source = pattern(tmp_path / "a.mkv", H264, "-vf setsar=16/15 -metadata:s:v title=Reel", frames=2)
    shown = stream(graded(same, source, tmp_path / "b.webm"))
    assert (shown["sample_aspect_ratio"], shown["tags"]["title"]) == ("16:15", "Reel")
