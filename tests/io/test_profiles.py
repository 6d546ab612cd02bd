import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from picture_files import Dim, distance, notices, read, scene, write
from PIL import Image, ImageCms

from retint import FileError, Picture
from retint.color.space import SRGB
from retint.io.icc import built_in
from retint.io.profiles import named_space

NEUTRAL = Dim((1, 1, 1))


def as_seen(path):
    """sRGB by Pillow's colour management."""
    image = Image.open(path)
    profile, srgb = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
    return np.asarray(ImageCms.profileToProfile(image, profile, srgb, renderingIntent=1, outputMode="RGB"))


def table_profile(*, both_ways):
    """A device whose green leaks into its red, which no matrix after curves can describe."""
    grid = np.indices((17, 17, 17)).reshape(3, -1).T / 16
    leak = np.array([[0.8, 0.2, 0], [0, 1, 0], [0, 0, 1]])
    to_xyz = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])

    def table(values, before, after, matrix):
        ramp = np.linspace(0, 1, 1024)
        parts = [np.tile(ramp**before, 3), values.ravel(), np.tile(ramp**after, 3)]
        head = b"mft2\0\0\0\0\3\3\x11\0" + np.rint(matrix * 65536).astype(">i4").tobytes() + b"\4\0\4\0"
        return head + np.rint(np.concatenate(parts).clip(0, 1) * 65535).astype(">u2").tobytes() + b"\0\0"

    tags = {b"A2B0": table((grid @ leak.T) ** 2 @ to_xyz.T / 2, 1, 1, np.eye(3))}
    if both_ways:
        tags[b"B2A0"] = table(grid @ np.linalg.inv(leak).T, 0.5, 1, 2 * np.linalg.inv(to_xyz))
    at, index = 132 + 12 * len(tags), b""
    for name, body in tags.items():
        index += struct.pack(">4sII", name, at, len(body))
        at += len(body)
    header = struct.pack(">I4xI12s12x4s88x", at, 0x02100000, b"scnrRGB XYZ ", b"acsp")
    return header + len(tags).to_bytes(4) + index + b"".join(tags.values())


@pytest.mark.parametrize(
    ("name", "red"),
    [("srgb", [53.24, 80.09, 67.20]), ("adobe-rgb", [61.43, 89.56, 75.15])],
)
def test_red_is_where_the_published_primaries_put_it(name, red):
    assert np.allclose(named_space(name).rgb_to_lab(np.array([[1.0, 0, 0]])), red, atol=0.3)


def test_another_srgb_profile_is_srgb(tmp_path):
    path = write(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("srgb"))
    assert Picture.open(path).space is SRGB


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg", "webp", "avif"])
@pytest.mark.parametrize("name", ["p3", "prophoto"])
def test_a_wide_picture_is_understood_and_stays_in_its_space(tmp_path, suffix, name):
    source = write(tmp_path / f"a.{suffix}", scene() // 2 + 64, icc_profile=built_in(name), quality=95)
    result = NEUTRAL.apply(source)
    assert distance(np.asarray(result), as_seen(source)) < 1.5
    assert distance(result.preview(56).lab, SRGB.rgb_to_lab(as_seen(source))) < 0.8
    result.save(target := tmp_path / f"b.{suffix}")
    assert Image.open(target).info["icc_profile"] == built_in(name)
    assert distance(read(target), read(source)) < (0.001 if suffix in ("png", "tif") else 1)


def test_a_jp2_keeps_its_numbers_and_its_profile(tmp_path):
    source = write(tmp_path / "a.png", icc_profile=built_in("prophoto"))
    Picture.open(source).save(tmp_path / "b.jp2")
    Picture.open(tmp_path / "b.jp2").save(tmp_path / "c.png")
    assert np.array_equal(read(tmp_path / "c.png"), scene())
    assert Image.open(tmp_path / "c.png").info["icc_profile"] == built_in("prophoto")


def test_a_grey_profiles_curve_is_honoured_and_the_result_is_srgb(tmp_path):
    profile = imagecodecs.cms_profile("gray", gamma=1.8)
    source = write(tmp_path / "a.png", np.full((4, 4), 128, np.uint8), icc_profile=profile)
    NEUTRAL.apply(source).save(tmp_path / "b.png")
    assert (read(tmp_path / "b.png") == round(255 * (1.055 * (128 / 255) ** (1.8 / 2.4) - 0.055))).all()
    assert Image.open(tmp_path / "b.png").info["icc_profile"] == built_in("srgb")


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_out_and_back_in(tmp_path, suffix):
    (press := tmp_path / "press.icc").write_bytes(built_in("cmyk"))
    pixels, inks = scene() // 3 + 110, tmp_path / f"inks.{suffix}"
    Picture.open(pixels).save(inks, output_profile=press)
    assert Image.open(inks).mode == "CMYK" and distance(as_seen(inks), pixels) < 4
    with notices() as texts:
        NEUTRAL.apply(inks).save(back := tmp_path / f"back.{suffix}")
    assert Image.open(back).mode == "RGB" and distance(as_seen(back), as_seen(inks)) < 1.5
    assert "is CMYK" in texts[0]
    with pytest.raises(FileError, match="CMYK"):
        Picture.open(pixels).save(tmp_path / "a.png", output_profile=press)


def test_sixteen_bit_cmyk_agrees_with_eight(tmp_path):
    (press := tmp_path / "press.icc").write_bytes(built_in("cmyk"))
    for name, dtype in (("8.tif", np.uint8), ("16.tif", np.uint16)):
        Picture.open(scene(dtype=dtype)).save(tmp_path / name, output_profile=press)
    assert distance(tifffile.imread(tmp_path / "16.tif") / 257, tifffile.imread(tmp_path / "8.tif")) < 1
    assert distance(*(Picture.open(tmp_path / name).preview(56).lab for name in ("8.tif", "16.tif"))) < 0.5


@pytest.mark.parametrize(("dtype", "unit"), [(np.uint8, 1), (np.uint16, 256)])
def test_lab(tmp_path, dtype, unit):
    # The ColorChecker's "foliage" patch: Lab under D50, and sRGB.
    stored = np.rint(np.full((4, 4, 3), [0.4314 * np.iinfo(dtype).max, -13.1 * unit, 21.9 * unit]))
    tifffile.imwrite(path := tmp_path / "a.tif", stored.astype(int).astype(dtype), photometric="cielab")
    assert np.allclose(np.asarray(Picture.open(path)) / (np.iinfo(dtype).max / 255), [89, 108, 65], atol=2.5)


@pytest.mark.parametrize("both_ways", [True, False])
def test_a_table_profile_is_honoured_and_kept_if_it_leads_back(tmp_path, both_ways):
    profile = table_profile(both_ways=both_ways)
    source = write(tmp_path / "a.png", icc_profile=profile)
    assert distance(as_seen(source), scene()) > 3
    NEUTRAL.apply(source).save(target := tmp_path / "b.png")
    assert distance(as_seen(target), as_seen(source)) < 0.7
    assert (Image.open(target).info["icc_profile"] == profile) == both_ways


def test_a_cameras_adobe_rgb_flag_counts_as_a_profile(tmp_path):
    exif = Image.Exif()
    exif[34665] = {40961: 0xFFFF, 40965: {1: "R03"}}
    flagged = write(tmp_path / "a.jpg", exif=exif)
    tagged = write(tmp_path / "b.jpg", icc_profile=imagecodecs.cms_profile("adobergb"))
    assert distance(np.asarray(Picture.open(flagged)), as_seen(tagged)) < 0.5


def test_a_damaged_profile_is_ignored_with_a_notice(tmp_path):
    source = write(tmp_path / "a.jpg", icc_profile=built_in("p3")[:200])
    with notices() as texts:
        NEUTRAL.apply(source).save(tmp_path / "b.png")
    assert "profile is damaged" in texts[0] and np.array_equal(read(tmp_path / "b.png"), read(source))


def test_sixteen_bits_survive_a_trip_through_another_space(tmp_path):
    pixels = scene(dtype=np.uint16)
    Picture.open(pixels).save(tmp_path / "a.tif", output_profile="prophoto")
    assert distance(tifffile.imread(tmp_path / "a.tif"), pixels) > 1000
    assert distance(np.asarray(Picture.open(tmp_path / "a.tif")), pixels) < 2


def test_what_is_no_profile_is_named(tmp_path):
    for name in ("absent.icc", write(tmp_path / "a.png")):
        with pytest.raises(FileError, match="adobe-rgb"):
            named_space(name)


def test_an_avifs_colour_codes_count_as_a_profile(tmp_path):
    data = write(tmp_path / "plain.avif").read_bytes()
    at = data.index(b"colrnclx") + 8
    (tmp_path / "p3.avif").write_bytes(data[:at] + struct.pack(">HH", 12, 13) + data[at + 4 :])
    (tmp_path / "hdr.avif").write_bytes(data[:at] + struct.pack(">HH", 9, 16) + data[at + 4 :])
    assert Picture.open(tmp_path / "plain.avif").space is SRGB
    assert np.array_equal(Picture.open(tmp_path / "p3.avif").space.to_xyz, named_space("p3").to_xyz)
    with pytest.raises(FileError, match="HDR"):
        Picture.open(tmp_path / "hdr.avif")
