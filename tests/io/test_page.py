import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile
from picture_files import Dim, distance, noise, read, scene, write

from retint import Picture
from retint.color.space import SRGB
from retint.io.picture import RenderPlan


@pytest.mark.parametrize(
    ("shape", "side", "size"),
    [((700, 900), 128, (100, 128)), ((10, 500), 20, (1, 20)), ((30, 31), 30, (29, 30)), ((5, 7), 64, (5, 7))],
)
def test_a_preview_is_opencvs_area_average(shape, side, size):
    pixels = noise(*shape, 3)
    small = cv2.resize(pixels.astype(np.float32) / 255, size[::-1], interpolation=cv2.INTER_AREA)
    preview = Picture.open(pixels).preview(side)
    assert distance(preview.lab, SRGB.rgb_to_lab(small)) < 0.01 and preview.alpha is None


def test_shrinking_on_load_keeps_the_frame(tmp_path, examples):
    path = write(tmp_path / "a.jpg", read(examples / "peaks.jpg")[:503, :701], quality=95)
    for side in (40, 80, 160):
        assert distance(Picture.open(path).preview(side).lab, Picture.open(read(path)).preview(side).lab) < 0.5


def test_hidden_and_nan_pixels_do_not_tint_a_preview():
    pixels = np.full((8, 8, 4), [0.5, 0.5, 0.5, 1], np.float32)
    pixels[0::2, :4] = 1, 0, 0, 0
    pixels[0::2, 4:, 1] = np.nan
    preview = Picture.open(pixels).preview(4)
    assert np.allclose(preview.alpha, 0.5) and np.allclose(preview.lab, [53.39, 0, 0], atol=0.02)


def test_a_results_preview_shows_the_painting():
    result = Dim().apply(Picture.open(scene(channels=1)))
    assert distance(result.preview(20).lab, Picture.open(np.asarray(result)).preview(20).lab) < 0.01


def test_painters_are_told_the_row():
    def paint(strip, top):
        return np.broadcast_to(np.arange(top, top + len(strip), dtype=np.uint16)[:, None, None], strip.shape)

    result = Picture.open(np.zeros((2000, 600, 3), np.uint16)).repaint(lambda page: RenderPlan(paint))
    assert np.array_equal(np.asarray(result)[:, 7, 1], np.arange(2000))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, ">u2", np.float16, np.float32, np.float64])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_array_keeps_its_size_dtype_and_alpha(dtype, channels):
    pixels = scene(channels=channels, dtype=dtype)[::-1]
    pixels.flags.writeable = False
    result = Dim().apply(pixels[..., 0] if channels == 1 else pixels)
    assert result.dtype == dtype and result.shape == (40, 56, 4 - channels % 2)
    assert np.allclose(result[..., 0], pixels[..., 0])
    assert channels % 2 or np.array_equal(result[..., 3], pixels[..., -1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_does_not_grow_with_the_picture(tmp_path):
    for name, height in (("small", 1000), ("large", 9000)):
        tifffile.imwrite(tmp_path / f"{name}.tif", shape=(height, 4000, 3), dtype=np.uint16, photometric="rgb")
    script = """
import re, retint
retint.set_threads(2)
for name in ("small", "large"):
    picture = retint.Picture.open(f"{name}.tif")
    picture.preview(256)
    picture.save(f"{name}.out.tif")
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    small, large = map(int, subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split())
    assert large - small < 50_000, "kB, for 190,000 kB more pixels"
