"""Tiny videos made by the ffmpeg program, and reading results back with it and with ffprobe."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

from retint import Picture, process

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffprobe"), reason="needs ffmpeg and ffprobe")
SOUND = "-f lavfi -i sine=440:d=0.5:r=48000"


def run(program, *words, given=None):
    """Strings are split into words; paths stay whole."""
    split = [part for word in words for part in (word.split() if isinstance(word, str) else [str(word)])]
    done = subprocess.run([program, "-v", "error", *split], input=given, capture_output=True, check=False)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()
    return done.stdout


def pattern(path, *options, size="96x64", rate="25", frames=12, inputs=()):
    source = f"-f lavfi -i testsrc=s={size}:r={rate},trim=end_frame={frames},format=yuv444p,eq=saturation=0.4"
    run("ffmpeg", source, *inputs, *options, path)
    return path


def encode(path, frames, options="-c:v ffv1"):
    frames = np.asarray(frames)
    kind = "gray" if frames.ndim == 3 else "rgb24"
    source = f"-f rawvideo -pix_fmt {kind} -s {frames.shape[2]}x{frames.shape[1]} -i -"
    run("ffmpeg", source, options, path, given=frames.tobytes())
    return path


def probe(path, entries, select="v:0"):
    return json.loads(run("ffprobe", f"-of json -select_streams {select} -show_entries {entries}", path))


def stream(path, select="v:0"):
    return probe(path, "stream", select)["streams"][0]


def times(path):
    frames = probe(path, "frame=best_effort_timestamp_time")["frames"]
    return [float(frame["best_effort_timestamp_time"]) for frame in frames if "best_effort_timestamp_time" in frame]


def raw(path, options=""):
    return run("ffmpeg", "-i", path, f"-map 0:v:0 -vsync passthrough {options} -f rawvideo -")


def decode(path):
    """(frames, height, width, 3) as a player shows them."""
    shown = stream(path)
    size = shown["height"], shown["width"]
    is_turned = any(side.get("rotation", 0) % 180 for side in shown.get("side_data_list", []))
    pixels = raw(path, "-sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24")
    return np.frombuffer(pixels, np.uint8).reshape(-1, *(size[::-1] if is_turned else size), 3)


def track(path, select):
    """The packets' bytes and times."""
    packets = run("ffprobe", f"-show_data_hash md5 -select_streams {select} -of json",
                  "-show_entries packet=pts_time,data_hash", path)  # fmt: skip
    return [(packet["data_hash"], float(packet["pts_time"])) for packet in json.loads(packets)["packets"]]


def photo(path, width=240):
    return cv2.resize(np.asarray(Picture.open(path)), (width, width * 3 // 4), interpolation=cv2.INTER_AREA)


def pan(picture, count, step=1):
    return [picture[40:136, step * at : step * at + 128] for at in range(count)]


def greyed(frames):
    return [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]


def ab(frames):
    return rgb2lab(np.asarray(frames) / 255)[..., 1:]


def write_cube(path, change=lambda red, green, blue: (red, green, blue)):
    corners = [change(red, green, blue) for blue in (0, 1) for green in (0, 1) for red in (0, 1)]
    path.write_text("LUT_3D_SIZE 2\n" + "".join("{} {} {}\n".format(*corner) for corner in corners))
    return path


def graded(model, source, output=None, **options):
    [outcome] = process(model, source, output, **options).outcomes
    assert outcome.status == "written", outcome.message
    return outcome.output


def failure(model, source, **options):
    before = set(source.parent.iterdir())
    [outcome] = process(model, source, **options).failed
    assert set(source.parent.iterdir()) == before
    assert source.name in outcome.message and "\n" not in outcome.message
    return outcome.message
