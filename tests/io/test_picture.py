import io
import shutil
import subprocess

import numpy as np
import pytest
from picture_files import Dim, distance, scene, write
from PIL import ImageCms

import retint
from retint import FileError, Picture, UsageError
from retint.io.icc import built_in


@pytest.mark.parametrize("change", [lambda path: write(path, ~scene()[::-1]), lambda path: path.unlink()])
def test_a_file_that_changed_since_it_was_opened_is_not_painted(tmp_path, change):
    result = Dim().apply(source := write(tmp_path / "a.png"))
    change(source)
    with pytest.raises(FileError, match="changed, moved or deleted"):
        result.save(tmp_path / "b.png")
    assert not (tmp_path / "b.png").exists()


def test_floats_centred_on_zero_are_refused_but_not_those_that_undershoot():
    pixels = scene(dtype=np.float32)
    with pytest.raises(UsageError, match=r"-1\.\.1"):
        Picture.open(2 * pixels - 1)
    assert Picture.open(pixels - 0.3).width == 56


def test_a_wrong_type_is_a_usage_error():
    with pytest.raises(UsageError, match="not dict"):
        Picture.open({})
    with pytest.raises(UsageError, match="BytesIO"):
        Picture.open(scene()).save(io.BytesIO())
    with pytest.raises(UsageError, match="path"):
        retint.inspect(Dim())


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv444p"])
@pytest.mark.parametrize("size", [(480, 640), (243, 323)])
def test_ffmpegs_ycbcr_tiffs_are_read(tmp_path, monkeypatch, layout, size):
    monkeypatch.setattr("retint.io.page.STRIP_PIXELS", 1)
    source, frame = write(tmp_path / "a.png", scene(*size)), tmp_path / "a.tif"
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-pix_fmt", layout, frame], check=True)
    assert distance(np.asarray(Picture.open(frame)), scene(*size)) < 2


def test_the_prophoto_profile_bears_its_name():
    assert "ProPhoto" in ImageCms.getProfileDescription(io.BytesIO(built_in("prophoto")))
