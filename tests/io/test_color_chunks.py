"""PNG's cICP, iCCP, sRGB, cHRM and gAMA, and the same code points in HEIF."""

import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from picture_files import read, scene, write
from PIL import Image

from retint import FileError, Picture

# Linear RGB to linear sRGB, from the CSS Color 4 and ITU-R BT.2407 matrices.
FROM_P3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
FROM_BT2020 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
FROM_ADOBE = [[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]]
SAME = np.eye(3)
ADOBE_CHRM = b"cHRM" + struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
SRGB_CHRM = b"cHRM" + struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
ADOBE_ICCP = b"iCCP" + b"a\0\0" + zlib.compress(imagecodecs.cms_profile("adobergb"))
STORED = scene() // 2 + 60


def gama(value):
    return b"gAMA" + struct.pack(">I", value)


def cicp(*codes):
    return b"cICP" + bytes(codes)


def png_with(path, *chunks, pixels=STORED):
    data = imagecodecs.png_encode(pixels)
    added = b"".join((len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks)
    path.write_bytes(data[:33] + added + data[33:])
    return path


def in_srgb(stored, matrix, gamma):
    unit = stored / 255
    linear = unit**gamma if gamma else np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)
    linear = (linear @ np.transpose(matrix)).clip(0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    ("chunks", "matrix", "gamma"),
    [
        ([cicp(12, 13, 0, 1)], FROM_P3, None),
        ([cicp(9, 13, 0, 1)], FROM_BT2020, None),
        ([cicp(1, 8, 0, 1)], SAME, 1),
        ([cicp(12, 13, 0, 1), ADOBE_ICCP, gama(100_000)], FROM_P3, None),
        ([cicp(1, 13, 0, 1), ADOBE_ICCP], SAME, None),
        ([cicp(2, 2, 0, 1), ADOBE_ICCP], FROM_ADOBE, 2.2),
        ([ADOBE_ICCP, gama(100_000), SRGB_CHRM], FROM_ADOBE, 2.2),
        ([b"sRGB\0", gama(100_000), ADOBE_CHRM], SAME, None),
        ([gama(100_000), SRGB_CHRM], SAME, 1),
        ([gama(55_556)], SAME, 1.8),
        ([gama(55_556), SRGB_CHRM], SAME, 1.8),
        ([gama(45_471), ADOBE_CHRM], FROM_ADOBE, 2.2),
        ([ADOBE_CHRM], FROM_ADOBE, None),
    ],
)
def test_chunks_count_in_the_order_of_the_specification(tmp_path, chunks, matrix, gamma):
    picture = Picture.open(png_with(tmp_path / "a.png", *chunks))
    picture.save(tmp_path / "b.png")
    assert np.array_equal(read(tmp_path / "b.png"), STORED)
    for path in tmp_path.iterdir():
        assert np.abs(np.asarray(Picture.open(path)) - in_srgb(STORED, matrix, gamma)).max() < 1.5


@pytest.mark.parametrize(
    "chunks",
    [[gama(45_455)], [gama(100_000)], [gama(45_000), SRGB_CHRM], [gama(0)], [b"cHRM" + bytes(32)], [b"gAMA\1"]],
)
def test_the_usual_gamma_and_meaningless_chunks_stay_srgb(tmp_path, chunks):
    dark = scene() // 8
    assert np.array_equal(Picture.open(png_with(tmp_path / "a.png", *chunks, pixels=dark)), dark)


def test_a_linear_grey_png(tmp_path):
    path = png_with(tmp_path / "a.png", gama(100_000), pixels=np.full((4, 4), round(0.18 * 65535), np.uint16))
    assert np.allclose(np.asarray(Picture.open(path)) / 65535, 0.4614, atol=1e-3)


@pytest.mark.parametrize(("dtype", "step"), [(np.uint8, 1), (np.uint16, 256)])
def test_narrow_range_is_expanded_but_not_alpha(tmp_path, dtype, step):
    stored = np.array([[[16, 235, 89, 16]]], dtype) * step
    found = np.asarray(Picture.open(png_with(tmp_path / "a.png", cicp(1, 13, 0, 0), pixels=stored)))
    white = np.iinfo(dtype).max
    assert found.ravel().tolist() == [0, white, white // 3, 16 * step]


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_is_refused(tmp_path, transfer):
    png_with(tmp_path / "a.png", cicp(9, transfer, 0, 1), ADOBE_ICCP)
    profile = bytearray(imagecodecs.cms_profile("adobergb"))
    struct.pack_into(">4sII", profile, profile.index(b"cprt"), b"cicp", len(profile), 12)
    profile += b"cicp" + bytes([0, 0, 0, 0, 9, transfer, 0, 1])
    write(tmp_path / "a.jpg", icc_profile=len(profile).to_bytes(4) + profile[4:])
    codes = {"color_primaries": 9, "transfer_characteristics": transfer}
    pillow_heif.from_pillow(Image.fromarray(STORED)).save(tmp_path / "a.heic", **codes)
    for path in tmp_path.iterdir():
        with pytest.raises(FileError, match="HDR"):
            Picture.open(path)


def test_an_unknown_colour_space_is_not_taken_for_srgb(tmp_path):
    with pytest.raises(FileError, match="CICP 10/13"):
        Picture.open(png_with(tmp_path / "a.png", cicp(10, 13, 0, 1)))


def test_the_codes_of_a_heic(tmp_path):
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 0}
    pillow_heif.from_pillow(Image.fromarray(STORED)).save(tmp_path / "a.heic", quality=-1, chroma=444, **codes)
    assert np.abs(np.asarray(Picture.open(tmp_path / "a.heic")) - in_srgb(STORED, FROM_P3, None)).max() < 1.5
