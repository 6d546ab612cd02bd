import struct
import zlib
from contextlib import nullcontext

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from picture_files import Dim, distance, noise, notices, read, scene, write
from PIL import Image, ImageOps

import retint
from retint import FileError, MissingError, Picture, UsageError
from retint.io import strips
from retint.io.sources import open_pictures

SUFFIXES = ["jpg", "png", "tif", "webp", "avif", "gif", "bmp", "jp2", "j2k", "heic"]
pillow_heif.register_heif_opener()


def pixels(path):
    return np.asarray(Picture.open(path))


def as_rgb(grey):
    return np.repeat(np.atleast_3d(grey), 3, axis=2)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_reads_as_pillow_reads_it_whatever_its_name(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}")
    expected = np.asarray(Image.open(path).convert("RGB"))
    odd = path.rename(tmp_path / f"祖母 (1) é[page=2].{suffix.upper()}")
    assert distance(pixels(odd), expected) < (1.5 if suffix == "avif" else 0.01)


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp"])
@pytest.mark.parametrize("mode", ["1", "L", "P"])
def test_bilevel_grey_and_palette(tmp_path, suffix, mode):
    image = Image.fromarray(scene()).convert(mode)
    image.save(path := tmp_path / f"a.{suffix}")
    assert distance(pixels(path), np.asarray(image.convert("RGB"))) == 0


@pytest.mark.parametrize("suffix", ["png", "tif", "jp2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bits_are_read_exactly(tmp_path, suffix, channels):
    stored, path = noise(20, 30, channels, dtype=np.uint16), tmp_path / f"a.{suffix}"
    if suffix == "tif":
        photometric = "rgb" if channels > 2 else "minisblack"
        tifffile.imwrite(path, stored.squeeze(), photometric=photometric, extrasamples=[2] * (1 - channels % 2))
    else:
        encode = {"png": imagecodecs.png_encode, "jp2": imagecodecs.jpeg2k_encode}[suffix]
        path.write_bytes(encode(stored.squeeze()))
    expected = stored if channels > 2 else stored[..., [0, 0, 0, 1][: channels + 2]]
    assert np.array_equal(pixels(path), expected)


@pytest.mark.parametrize(
    "layout",
    [
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "lzw", "predictor": True},
        {"tile": (16, 16)},
        {"tile": (16, 16), "compression": "zlib"},
        {"rowsperstrip": 7, "compression": "zlib", "byteorder": ">", "predictor": True},
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "tile": (16, 16)},
    ],
    ids=str,
)
def test_tiff_layouts(tmp_path, monkeypatch, layout):
    monkeypatch.setattr("retint.io.page.STRIP_PIXELS", 1)
    expected = noise(40, 50, 3, dtype=np.uint16)
    stored = expected.transpose(2, 0, 1) if "planarconfig" in layout else expected
    tifffile.imwrite(path := tmp_path / "a.tif", stored, photometric="rgb", **layout)
    assert np.array_equal(pixels(path), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_min_is_white(tmp_path, dtype):
    grey = scene(channels=1, dtype=dtype)[..., 0]
    tifffile.imwrite(path := tmp_path / "a.tif", 1 - grey if dtype == np.float32 else ~grey, photometric="miniswhite")
    assert distance(pixels(path), as_rgb(grey)) < 1e-6


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats(tmp_path, dtype):
    tifffile.imwrite(path := tmp_path / "a.tif", scene(dtype=dtype), photometric="rgb")
    assert pixels(path).dtype == np.float32
    assert distance(pixels(path), scene(dtype=dtype)) < 1e-6


def test_twelve_bits_span_the_whole_range(tmp_path):
    grey = np.array([[0, 2048, 4095, 1]], np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", grey, bitspersample=12)
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(grey, bitspersample=12))
    for name in ("a.tif", "a.jp2"):
        assert pixels(tmp_path / name)[0, :, 0].tolist() == [0, 32776, 65535, 16]


@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_premultiplied_alpha_is_undone(tmp_path, tile):
    stored = np.full((4, 16, 16), [[[10000]], [[5000]], [[0]], [[32768]]], np.uint16)
    options = {"photometric": "rgb", "planarconfig": "separate", "extrasamples": [1], "tile": tile}
    tifffile.imwrite(path := tmp_path / "a.tif", stored, **options)
    assert np.allclose(pixels(path), [20000, 10000, 0, 32768], atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "tif", "png", "webp"])
def test_all_orientations_agree_with_pillow(tmp_path, monkeypatch, orientation, suffix):
    monkeypatch.setattr(strips, "strip_rows", lambda width: 64)
    monkeypatch.setattr("retint.io.page.STRIP_PIXELS", 1)
    monkeypatch.setattr(strips, "TURN_IN_MEMORY_BYTES", 10_000)
    exif = Image.Exif()
    exif[274] = orientation
    path = write(tmp_path / f"a.{suffix}", scene(150, 90), exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path)))
    picture = Picture.open(path)
    assert (picture.height, picture.width) == expected.shape[:2]
    assert np.array_equal(np.asarray(picture), expected)
    assert distance(picture.preview(30).lab, Picture.open(expected).preview(30).lab) < 0.3
    picture.save(tmp_path / f"b.{suffix}")
    assert distance(np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / f"b.{suffix}"))), expected) < 2


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_file_is_an_error(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", noise(64, 64, 3))
    data, whole = path.read_bytes(), pixels(path)
    for share in (0, 0.001, 0.02, 0.3, 0.6, 0.9):
        path.write_bytes(data[: int(len(data) * share)])
        with pytest.raises(FileError, match=path.name):
            pixels(path)
    path.write_bytes(data)
    assert np.array_equal(pixels(path), whole)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_hole_in_the_pixels_is_an_error_and_writes_nothing(tmp_path, name):
    path = write(tmp_path / name, scene(200, 200) + noise(200, 200, 3) // 16, compression="tiff_adobe_deflate")
    data = path.read_bytes()
    path.write_bytes(data[:2000] + bytes(len(data) // 2) + data[2000 + len(data) // 2 :])
    with pytest.raises(FileError, match="damaged"):
        Picture.open(path).save(tmp_path / "b.png")
    assert list(tmp_path.iterdir()) == [path]


def test_stray_bytes_between_a_jpegs_segments_are_harmless(tmp_path):
    path = write(tmp_path / "a.jpg")
    data, whole = path.read_bytes(), read(path)
    path.write_bytes(data[:20] + b"pad" + data[20:] + b"a trailer")
    assert np.array_equal(pixels(path), whole)


def test_the_pixel_limit_is_enforced_from_the_header(tmp_path):
    header = b"IHDR" + struct.pack(">II2B3x", 40_000, 30_000, 8, 0)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4))
    data = write(tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(data.replace(struct.pack(">BHH", 8, 40, 56), b"\x08\xc3\x50\xc3\x50"))
    for name in ("a.png", "a.jpg"):
        with pytest.raises(FileError, match="1 gigapixel"):
            Picture.open(tmp_path / name)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "avif", "heic"])
def test_further_frames_are_refused(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", save_all=True, append_images=[Image.fromarray(~scene())])
    with pytest.raises(FileError, match="several frames"):
        Picture.open(path)


def test_measurements_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "signed.tif", np.zeros((4, 4), np.int16))
    tifffile.imwrite(tmp_path / "counts.tif", np.full((8, 8), 200, np.float32))
    (tmp_path / "deep.jpg").write_bytes(imagecodecs.jpeg8_encode(np.zeros((8, 8), np.uint16), bitspersample=12))
    with pytest.raises(FileError, match="12-bit"):
        pixels(tmp_path / "deep.jpg")
    with pytest.raises(FileError, match="measurements"):
        pixels(tmp_path / "signed.tif")
    with pytest.raises(FileError, match="far above 1"):
        pixels(tmp_path / "counts.tif")


def test_dpx_frames_are_not_passed_over_in_silence(tmp_path):
    write(tmp_path / "in/a.png")
    (tmp_path / "in/0001.dpx").write_bytes(b"SDPX" + bytes(99))
    with notices() as texts:
        retint.process(Dim(), tmp_path / "in", tmp_path / "out")
    assert any("does not read .dpx" in text for text in texts)
    with pytest.raises(FileError, match=r"does not read \.dpx"):
        Picture.open(tmp_path / "in/0001.dpx")


def test_heic_names_its_extra(tmp_path, monkeypatch):
    path = write(tmp_path / "a.heic")
    monkeypatch.setattr("retint.io.formats.heic.find_spec", lambda name: None)
    with pytest.raises(MissingError, match="-m pip install pillow-heif"):
        Picture.open(path)


@pytest.mark.parametrize("mode", ["L", "RGBA", "I;16"])
def test_heic_grey_alpha_and_ten_bits(tmp_path, mode):
    stored = {"L": scene(64, 64, 1), "RGBA": scene(64, 64, 4), "I;16": scene(64, 64, 1, np.uint16)}[mode]
    found = pixels(write(tmp_path / "a.heic", stored, quality=95))
    assert distance(found, stored if mode == "RGBA" else as_rgb(stored)) < 0.01 * stored.max()


def test_a_file_that_changes_after_opening_is_an_error(tmp_path):
    picture = Picture.open(write(tmp_path / "a.png"))
    write(tmp_path / "a.png", scene(80, 56))
    with pytest.raises(FileError):
        np.asarray(picture)


def test_a_pyramids_reduced_copies_are_not_pages(tmp_path):
    pyvips.Image.new_from_array(scene(300, 300)).tiffsave(path := tmp_path / "a.tif", pyramid=True, tile=True)
    assert len(tifffile.TiffFile(path).pages) > 1
    assert len(Picture.open(path).pages) == 1


@pytest.mark.parametrize(
    "bad", [np.zeros((4, 4), int), np.zeros(4, np.uint8), np.zeros((0, 4), np.uint8), scene() * 1.0, None]
)
def test_what_is_no_picture_is_a_usage_error(bad):
    with pytest.raises(UsageError):
        Picture.open(bad)


def test_open_pictures_takes_folders_files_and_arrays(tmp_path):
    for name in ("b.JPG", "sub/a.png", ".hidden/c.png", "@eaDir/d.jpg"):
        write(tmp_path / name)
    for name in ("._b.JPG", "Thumbs.db", "b.xmp"):
        (tmp_path / name).write_text("x")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    found = open_pictures([tmp_path, scene(), tmp_path / "b.xmp"])
    assert [picture.path for picture in found] == [tmp_path / "b.JPG", tmp_path / "sub/a.png", None]
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileError, match="empty: no pictures"):
        open_pictures(tmp_path / "empty")


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "tiff_adobe_deflate"), ("P", "tiff_adobe_deflate"), ("PA", "raw"),
     ("LA", "tiff_lzw"), ("RGBA", "tiff_adobe_deflate"), ("YCbCr", "jpeg"),
     ("RGB", "jpeg"), ("L", "packbits")],
)  # fmt: skip
def test_tiff_compressions(tmp_path, mode, compression):
    source = scene(41, 53, 3 if mode == "P" else 4)  # a TIFF's palette has no alpha
    Image.fromarray(source).convert(mode).save(path := tmp_path / "a.tif", compression=compression)
    assert distance(pixels(path), np.asarray(Image.open(path).convert("RGBA" if "A" in mode else "RGB"))) < 0.5


@pytest.mark.parametrize("name", ["a.png", "a.png[interlace]", "a.tif", "a.tif[compression=deflate,predictor=none]"])
@pytest.mark.parametrize("bits", [2, 4])
def test_two_and_four_bits(tmp_path, name, bits):
    grey = np.tile(np.array([0, 85, 170, 255], np.uint8), (5, 3))
    pyvips.Image.new_from_array(grey, interpretation="b-w").write_to_file(tmp_path / name, bitdepth=bits)
    assert np.array_equal(pixels(tmp_path / name[:5]), as_rgb(grey))


@pytest.mark.parametrize(("kind", "refused"), [(0x020002, True), (0x010001, False)])
def test_a_jpegs_second_view_is_refused_but_not_its_preview(tmp_path, kind, refused):
    path = write(tmp_path / "a.jpg", format="mpo", save_all=True, append_images=[Image.fromarray(~scene())])
    data = path.read_bytes()
    at = data.index((0x030000).to_bytes(4, "little"), data.index(b"MPF\0") + 50) + 16
    path.write_bytes(data[:at] + kind.to_bytes(4, "little") + data[at + 4 :])
    with pytest.raises(FileError, match="several frames") if refused else nullcontext():
        assert distance(pixels(path), scene()) < 2
