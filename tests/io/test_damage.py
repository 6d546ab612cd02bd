"""Lost data is refused, and the harmless quirks of real files are not."""

import io
import shutil
import struct
import subprocess
import sys

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from picture_files import distance, noise, read, scene, write
from PIL import Image, ImageOps

from retint import FileError, Picture
from retint.io.formats.jpeg_integrity import check_stream

pillow_heif.register_heif_opener()

PHOTO = scene(240, 320) + noise(240, 320, 3) // 8
DOCUMENT = np.pad(PHOTO[:64], ((8, 1200), (0, 0), (0, 0)), constant_values=255)
"""Its white paper codes to thousands of zero bytes if the Huffman tables are fitted to it."""
JPEG_KINDS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]
SAMSUNG_TRAILER = b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data1000000000000SEFH" + bytes(24) + b"SEFT"


def encoded(pixels=PHOTO, format="JPEG", **options):
    options = options if format == "TIFF" else {"quality": 90, **options}
    Image.fromarray(pixels).save(data := io.BytesIO(), format, **options)
    return data.getvalue()


def zeroed(data, start, size):
    return data[:start] + bytes(len(data[start : start + size])) + data[start + size :]


@pytest.fixture
def decode(tmp_path):
    def from_bytes(data):
        (tmp_path / "a").write_bytes(data)
        return np.asarray(Picture.open(tmp_path / "a"))

    return from_bytes


def assert_refused(decode, data):
    with pytest.raises(FileError, match="damaged"):
        decode(data)


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("pixels", [PHOTO, DOCUMENT], ids=["photo", "document"])
def test_zeroed_sectors_in_a_jpeg(decode, pixels, options):
    data = encoded(pixels, **options)
    assert np.array_equal(decode(data), read(io.BytesIO(data)))
    for start in range(1024, min(len(data), 4096 if pixels is DOCUMENT else 10**6) - 512, 1536):
        for size in (512, 4096, len(data) - start - 2, len(data)):
            if (damaged := zeroed(data, start, size)) != data:
                assert_refused(decode, damaged)


QUIRKS = {
    "no end marker": lambda data: data[:-2],
    "a trailer in place of the end marker": lambda data: data[:-2] + SAMSUNG_TRAILER,
    "zeros in place of the end marker": lambda data: data[:-2] + bytes(3000),
    "zeros before the end marker": lambda data: data[:-2] + bytes(3000) + data[-2:],
    "junk before the end marker": lambda data: data[:-2] + b"junk" * 50 + data[-2:],
    "fill bytes before the end marker": lambda data: data[:-2] + b"\xff" * 99 + data[-2:],
    "zeros after the end marker": lambda data: data + bytes(3000),
    "a second picture, cut": lambda data: data + data[:2000],
    "stray bytes in the header": lambda data: data[:20] + b"pad" + data[20:],
    "an unknown JFIF version": lambda data: data[:11] + b"\2" + data[12:],
}


@pytest.mark.parametrize("options", JPEG_KINDS[:4], ids=str)
def test_quirks_of_cameras_change_nothing(decode, options):
    data = encoded(**options)
    for name, quirk in QUIRKS.items():
        assert np.array_equal(decode(quirk(data)), read(io.BytesIO(data))), name


def test_a_webcams_frame_without_tables_and_with_a_wrong_scan_header(decode):
    data = encoded()
    scan = data.index(b"\xff\xda")
    odd = data[: data.index(b"\xff\xc4")] + zeroed(data[scan:], 11, 3)
    assert np.array_equal(decode(odd), read(io.BytesIO(data)))


@pytest.mark.parametrize("options", JPEG_KINDS[:4], ids=str)
def test_a_harmless_warning_does_not_hide_lost_data(decode, options):
    data = QUIRKS["stray bytes in the header"](encoded(**options))
    assert_refused(decode, data[: len(data) // 2] + b"\xff\xd9" if not options else data[: len(data) // 2])
    assert_refused(decode, data[:5000] + data[9000:])


def test_the_parser_accepts_whatever_an_encoder_writes():
    random = np.random.default_rng(0)
    for _ in range(60):
        height, width = random.integers(1, 90, 2)
        pixels = scene(height, width) + noise(height, width, 3) // random.choice([4, 32, 255]).astype(np.uint8)
        image = Image.fromarray(pixels).convert(random.choice(["RGB", "L", "CMYK"]))
        settings = {"quality": 100, "subsampling": 2, "progressive": 1, "optimize": 1, "restart_marker_blocks": 3}
        image.save(data := io.BytesIO(), "JPEG", **{k: int(random.integers(n + 1)) for k, n in settings.items()})
        check_stream(data.getvalue())
    scans_of_mozjpeg = {"interlace": True, "optimize_scans": True, "trellis_quant": True}
    check_stream(pyvips.Image.new_from_array(DOCUMENT).jpegsave_buffer(**scans_of_mozjpeg))


def tiff_with_tags_first(pixels, **options):
    tifffile.imwrite(data := io.BytesIO(), pixels, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        tiff_with_tags_first(PHOTO, compression="jpeg"),
        tiff_with_tags_first(PHOTO, compression="jpeg", tile=(128, 128)),
        encoded(format="TIFF", compression="jpeg"),
        tiff_with_tags_first(PHOTO, compression="packbits"),
        encoded(PHOTO[..., 0] % 3 == 0, "TIFF", compression="group4"),
        encoded(format="GIF"),
        encoded(format="HEIF"),
        encoded(format="WEBP"),
        encoded(format="WEBP", lossless=True, method=0),
    ],
    ids=["jpeg-strips", "jpeg-tiles", "jpeg-shared-tables", "packbits", "fax", "gif", "heic", "webp", "lossless-webp"],
)
def test_zeroed_sectors_in_other_codings(decode, data):
    assert decode(data).shape == PHOTO.shape
    for share in (0.2, 0.4, 0.6):
        assert_refused(decode, zeroed(data, int(share * len(data)), 2048))
    assert_refused(decode, zeroed(data, len(data) // 2, len(data)))


def test_a_jpeg_2000_whose_second_half_is_zeros(decode):
    data = encoded(format="JPEG2000")
    assert_refused(decode, zeroed(data, len(data) // 2, len(data)))


@pytest.mark.parametrize("options", [{"method": 0}, {"method": 4}, {"lossless": True, "quality": 0, "method": 0}])
def test_a_flat_webp_is_not_taken_for_a_zeroed_one(decode, options):
    assert decode(encoded(np.tile(DOCUMENT[-999:], (2, 4, 1)), "WEBP", **options)).min() > 250


def test_a_lost_tile_of_a_heic(decode, monkeypatch):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 128)
    data = encoded(format="HEIF")
    assert b"grid" in data and distance(decode(data), PHOTO) < 8
    for share in (0.3, 0.6, 0.99):
        assert_refused(decode, data[: int(share * len(data))])
        assert_refused(decode, zeroed(data, int(share * len(data)), 512))


@pytest.mark.skipif(not shutil.which("avifenc"), reason="needs avifenc")
def test_a_lost_tile_of_an_avif(decode, tmp_path):
    command = ["avifenc", "-s", "10", "--grid", "2x2", write(tmp_path / "a.png", PHOTO), tmp_path / "a.avif"]
    subprocess.run(command, check=True, capture_output=True)
    data = (tmp_path / "a.avif").read_bytes()
    assert distance(decode(data), PHOTO) < 8
    assert_refused(decode, zeroed(data, len(data) // 2, 512))
    assert_refused(decode, data[:-99])


def old_style_jpeg_tiff(stream, orientation=1, samples=3):
    scan = stream.index(b"\xff\xda") + 8 + 2 * samples
    tags = {256: 320, 257: 240, 258: 8, 259: 6, 262: 6 if samples == 3 else 1, 273: 8 + scan, 274: orientation}
    tags |= {277: samples, 278: 240, 279: len(stream) - scan, 512: 1, 513: 8, 514: scan}
    stream += bytes(len(stream) % 2)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 8 + len(stream)) + stream + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_old_style_jpeg_in_a_tiff(decode, orientation):
    stream = encoded(scene(240, 320))
    expected = Image.open(io.BytesIO(stream))
    expected.getexif()[274] = orientation
    found = decode(old_style_jpeg_tiff(stream, orientation))
    assert distance(found, np.asarray(ImageOps.exif_transpose(expected))) < 1


def test_old_style_jpeg_in_grey_and_with_a_zeroed_sector(decode):
    stream = encoded(PHOTO[..., 0])
    assert distance(decode(old_style_jpeg_tiff(stream, samples=1))[..., 0], read(io.BytesIO(stream))) < 1
    assert_refused(decode, old_style_jpeg_tiff(zeroed(stream, 4096, 512), samples=1))


@pytest.mark.parametrize("compression", ["zstd", "lzma", "jpeg2000", "lerc", "png"])
def test_rarer_tiff_compressions_are_not_called_damaged(decode, compression):
    assert np.array_equal(decode(tiff_with_tags_first(scene(), compression=compression)), scene())


def test_an_unknown_tiff_compression_is_named(tmp_path):
    with tifffile.TiffFile(write(tmp_path / "a.tif"), mode="r+") as file:
        file.pages[0].tags[259].overwrite(34661)
    with pytest.raises(FileError, match=r"compression that Retint does not read \(JBIG"):
        np.asarray(Picture.open(tmp_path / "a.tif"))


SHORT_OF_MEMORY = """
import resource, sys, retint
pictures = [retint.Picture.open(name) for name in sys.argv[1:]]
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (24 << 20), resource.RLIM_INFINITY))
for picture in pictures:
    try:
        next(picture.pages[0].raster.read(16, 1))
    except retint.FileError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_healthy_file_is_not_called_damaged_when_memory_is_short(tmp_path):
    flat = np.full((6000, 6000, 3), 99, np.uint8)  # needs more than the 64 MB that a thread's heap has reserved
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(flat[..., 0]))
    write(tmp_path / "a.jpg", flat, progressive=True)
    write(tmp_path / "a.webp", flat, method=0)
    paths = sorted(tmp_path.iterdir())
    lines = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY, *paths], text=True).splitlines()
    assert len(lines) == len(paths) and all("free memory" in line for line in lines), lines
