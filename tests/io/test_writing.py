import os
import pickle

import imagecodecs
import numpy as np
import pytest
import pyvips
import tifffile
from picture_files import Dim, distance, listing, noise, notices, read, scene, write
from PIL import Image

from retint import FileError, Picture, SkippedError, UsageError, set_threads
from retint.io.formats import tiff


@pytest.fixture(autouse=True)
def many_strips(monkeypatch):
    monkeypatch.setattr("retint.io.page.STRIP_PIXELS", 1)


@pytest.mark.parametrize("suffix", ["png", "tif", "jp2"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1, 3), (70, 33, 3), (35, 20, 4)])
def test_lossless_formats_are_exact_in_other_readers(tmp_path, suffix, dtype, shape):
    pixels, path = noise(*shape, dtype=dtype), tmp_path / f"a.{suffix}"
    Picture.open(pixels).save(path)
    decode = {"png": imagecodecs.png_decode, "tif": imagecodecs.tiff_decode, "jp2": imagecodecs.jpeg2k_decode}
    data = path.read_bytes().split(b"jp2c", 1)[-1]  # the bare stream, or the decoder applies the profile
    assert np.array_equal(decode[suffix](data).reshape(shape), pixels)
    assert np.array_equal(np.asarray(Picture.open(path)), pixels)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])
@pytest.mark.parametrize("size", [(1, 1), (16, 16), (17, 9), (203, 45)])
def test_a_jpeg_joined_from_strips_equals_one_encoded_at_once(tmp_path, subsampling, size):
    Image.fromarray(noise(*size, 3)).save(source := tmp_path / "a.jpg", subsampling=subsampling)
    Picture.open(source).save(tmp_path / "b.jpg")
    at_once = imagecodecs.jpeg8_encode(read(source), 95, subsampling=subsampling.replace(":", ""))
    joined = pyvips.Image.new_from_file(tmp_path / "b.jpg", fail_on="warning").numpy()
    assert np.array_equal(joined.ravel(), imagecodecs.jpeg8_decode(at_once).ravel())


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "jp2"])
def test_lossy_output_is_good_by_default_and_follows_quality(tmp_path, examples, suffix):
    pixels = read(examples / "peaks.jpg")[200:328, 200:328]
    good, poor = tmp_path / f"good.{suffix}", tmp_path / f"poor.{suffix}"
    Picture.open(pixels).save(good)
    Picture.open(pixels).save(poor, quality=20)
    assert distance(read(good), pixels) < 2.5
    assert poor.stat().st_size < good.stat().st_size / 2


def test_a_lossless_webp_stays_lossless(tmp_path):
    Picture.open(write(tmp_path / "a.webp", noise(20, 20, 4), lossless=True, exact=True)).save(tmp_path / "b.webp")
    assert np.array_equal(read(tmp_path / "b.webp"), noise(20, 20, 4))


def test_a_deep_avif_stays_deep(tmp_path):
    Picture.open(scene(dtype=np.uint16)).save(tmp_path / "a.avif")
    decoded = imagecodecs.avif_decode((tmp_path / "a.avif").read_bytes())
    assert distance(decoded / 4095, scene(dtype=float)) < 0.005


def test_floats_stay_floats_in_tiff_and_are_reduced_with_a_notice_elsewhere(tmp_path):
    picture = Picture.open(scene(dtype=np.float32))
    with notices() as texts:
        picture.save(tmp_path / "a.tif")
        picture.save(tmp_path / "a.png")
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), scene(dtype=np.float32))
    assert distance(imagecodecs.imread(tmp_path / "a.png"), scene(dtype=np.uint16)) < 0.1
    assert len(texts) == 1 and "a.png: reduced to 16 bits" in texts[0]


def test_bigtiff_only_when_it_must_be(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "CLASSIC_LIMIT", 20_000)
    for side, big in ((40, False), (100, True)):
        Picture.open(noise(side, side, 3)).save(path := tmp_path / f"{side}.tif")
        with tifffile.TiffFile(path) as file:
            assert file.is_bigtiff == big and file.pages[0].compression == tifffile.COMPRESSION.ADOBE_DEFLATE
            assert np.array_equal(file.asarray(), noise(side, side, 3))


def test_every_page_is_painted_and_a_skipped_one_is_kept(tmp_path):
    pages = [scene(9, 13), scene(20, 30, 1, np.uint16), scene()]
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        for page in pages:
            file.write(page.squeeze(), metadata=None)
    with notices() as texts:
        result = Dim().apply(source)
    result.save(tmp_path / "b.tif")
    found = [page.asarray() for page in tifffile.TiffFile(tmp_path / "b.tif").pages]
    for got, wanted in zip(found, [pages[0], *map(Dim().apply, pages[1:])], strict=True):
        assert np.array_equal(got, wanted)
    assert "page 1" in texts[0]
    with pytest.raises(FileError, match="3 pages"):
        result.save(tmp_path / "b.png")
    with pytest.raises(SkippedError):
        Dim().apply(pages[0])


def test_a_scanners_infrared_channel_is_kept_and_is_not_alpha(tmp_path):
    tifffile.imwrite(source := tmp_path / "a.tif", scene(channels=4), photometric="rgb", extrasamples=[0])
    result = Dim().apply(source)
    result.save(tmp_path / "b.tif")
    page = tifffile.TiffFile(tmp_path / "b.tif").pages[0]
    assert page.extrasamples == (0,) and np.array_equal(page.asarray()[..., 3], scene(channels=4)[..., 3])
    assert result.preview(20).alpha is None and np.asarray(result).shape[2] == 3


def test_jpeg_takes_opaque_alpha_but_refuses_transparency(tmp_path):
    pixels = scene(channels=4)
    with pytest.raises(FileError, match="transparency"):
        Picture.open(pixels).save(tmp_path / "a.jpg")
    assert not listing(tmp_path)
    pixels[..., 3] = 255
    Picture.open(pixels).save(tmp_path / "a.jpg")
    assert distance(read(tmp_path / "a.jpg"), scene()) < 1


@pytest.mark.parametrize(("name", "options"), [("a.gif", {}), ("a", {}), ("a.jpg", {"quality": 0})])
def test_wrong_calls(tmp_path, name, options):
    with pytest.raises(UsageError):
        Picture.open(scene()).save(tmp_path / name, **options)


def test_nothing_that_was_read_is_overwritten_under_any_name(tmp_path):
    source, reference = write(tmp_path / "a.png"), write(tmp_path / "reference.png")
    before = source.read_bytes()
    (tmp_path / "soft.png").symlink_to(source)
    (tmp_path / "folder").symlink_to(tmp_path)
    os.link(source, tmp_path / "hard.png")
    result = Dim(reads=(reference,)).apply(source)
    for name in ("a.png", "soft.png", "hard.png", "folder/a.png", "absent/../a.png", "reference.png"):
        with pytest.raises(FileError, match="never overwritten"):
            result.save(tmp_path / name, overwrite=True)
    assert source.read_bytes() == reference.read_bytes() == before


def test_an_existing_file_needs_overwrite(tmp_path):
    target = write(tmp_path / "a.png")
    with pytest.raises(FileError, match="already exists"):
        Picture.open(~scene()).save(target)
    Picture.open(~scene()).save(target, overwrite=True)
    assert np.array_equal(read(target), ~scene())


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_the_bytes_do_not_depend_on_threads_or_pickling(tmp_path, suffix):
    picture = Picture.open(write(tmp_path / f"a.{suffix}", noise(300, 40, 3)))
    try:
        for threads in (1, 5):
            set_threads(threads)
            pickle.loads(pickle.dumps(picture)).save(tmp_path / f"{threads}.{suffix}")
    finally:
        set_threads(None)
    assert (tmp_path / f"1.{suffix}").read_bytes() == (tmp_path / f"5.{suffix}").read_bytes()
