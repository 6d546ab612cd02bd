import io
import subprocess

import numpy as np
import pytest
from looks import graded, load, photo, save
from PIL import Image, ImageCms

import retint
from retint.color.lut import Lut, identity_table
from retint.io.icc import built_in
from retint.io.luts.device_link import device_link_bytes

ROWS = "".join(f"{r} {g * 0.5} {b * 0.25}\n" for b in (0, 1) for g in (0, 1) for r in (0, 1))
CUBE = "LUT_3D_SIZE 2\n" + ROWS
PIXEL = np.array([[[200, 120, 40]]], np.uint8)


@pytest.fixture(scope="module")
def look():
    return retint.ColorMap.fit(photo(), like=graded(photo()))


@pytest.fixture(scope="module")
def colors():
    return np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)


def through_text(tmp_path, text):
    (tmp_path / "look.cube").write_bytes(text if isinstance(text, bytes) else text.encode())
    return retint.load(tmp_path / "look.cube").apply(PIXEL)[0, 0].tolist()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("look.cube", ["-vf", "format=rgb48le,lut3d=look.cube:interp=tetrahedral"]),
        (
            "look.png",
            ["-i", "look.png", "-filter_complex", "[0]format=rgb48le[in];[in][1]haldclut=interp=tetrahedral"],
        ),
    ],
)
def test_ffmpeg_reproduces_our_result(tmp_path, look, colors, name, words):
    look.save(tmp_path / name)
    (tmp_path / "in.raw").write_bytes((colors.astype("<u2") * 257).tobytes())
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb48le"]
    command = ["ffmpeg", "-v", "error", *raw, "-s", "96x96", "-i", "in.raw", *words, *raw, "-"]
    theirs = np.frombuffer(subprocess.check_output(command, cwd=tmp_path), "<u2").reshape(colors.shape)
    assert np.abs((theirs / 257).round() - look.apply(colors)).max() <= 1


def test_littlecms_reproduces_our_result(tmp_path, look, colors):
    look.save(tmp_path / "look.icc")
    link = ImageCms.getOpenProfile(str(tmp_path / "look.icc"))
    assert link.profile.device_class == "link"
    assert "sRGB" in link.profile.profile_description
    unchanged = ImageCms.getOpenProfile(io.BytesIO(device_link_bytes(Lut(identity_table(2)))))
    theirs = ImageCms.profileToProfile(Image.fromarray(colors), link, unchanged, flags=ImageCms.Flags.NOOPTIMIZE)
    assert np.abs(np.asarray(theirs, int) - look.apply(colors)).max() <= 1


@pytest.mark.parametrize("suffix", [".retint", ".cube", ".png", ".icc"])
def test_a_saved_map_loads_as_the_same_map(tmp_path, look, colors, suffix):
    look.save(tmp_path / f"look{suffix}")
    again = retint.load(tmp_path / f"look{suffix}").apply(colors)
    assert np.abs(again.astype(int) - look.apply(colors)).max() <= (suffix != ".retint")


def test_reads_a_haldclut_made_by_ffmpeg(tmp_path, colors):
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-f",
        "lavfi",
        "-i",
        "haldclutsrc=4,negate",
        "-frames:v",
        "1",
        "hald.png",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert np.abs(retint.load(tmp_path / "hald.png").apply(colors) - (255.0 - colors)).max() <= 1


LOOKS = {
    "warm": lambda rgb: rgb ** [0.8, 1, 1.3],
    "negative": lambda rgb: 1 - rgb,
    "grey": lambda rgb: (rgb @ [0.3, 0.6, 0.1])[..., None].repeat(3, -1),
    "swapped": lambda rgb: rgb[..., [2, 0, 1]],
}


@pytest.mark.parametrize("name", LOOKS)
@pytest.mark.parametrize(
    ("layout", "size", "columns"),
    [("hald", 64, 0), ("hald", 16, 0), ("tiles", 64, 8), ("tiles", 16, 4), ("tiles", 32, 8), ("tiles", 16, 16),
     ("tiles", 33, 33), ("tiles", 32, 1), ("upside down", 32, 32), ("upside down", 64, 8)],
)  # fmt: skip
def test_the_layouts_of_lut_pictures_are_told_apart(tmp_path, colors, name, layout, size, columns):
    if layout == "hald":
        node = np.arange(size**3).reshape(round(size**1.5), -1)
        nodes = np.dstack([node % size, node // size % size, node // size**2])
    else:
        y, x = np.mgrid[: size * size // columns, : size * columns]
        nodes = np.dstack([x % size, y % size, y // size * columns + x // size])[:: 1 if layout == "tiles" else -1]
    pixels = np.rint(255 * LOOKS[name](nodes / (size - 1))).astype(np.uint8)
    Image.fromarray(pixels).convert("RGBA").save(tmp_path / "look.png", compress_level=1)
    assert np.abs(retint.load(tmp_path / "look.png").apply(colors) - 255 * LOOKS[name](colors / 255)).mean() < 0.6


@pytest.mark.parametrize(
    "text",
    [
        CUBE,
        CUBE.replace("\n", "\r\n"),
        CUBE.replace("\n", "\r"),
        "\ufeff" + CUBE.rstrip(),
        CUBE.replace(" ", "\t").replace("\n", "  # a remark\n\n  "),
        '# made by hand\nTITLE "Été #2"\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1.0 1.0 1.0\nLUT_IN_VIDEO_RANGE_X\n' + CUBE,
        'TITLE "Été"\n'.encode("cp1252") + CUBE.encode(),
        CUBE.replace("0.25", "2.5E-01"),
        "LUT_1D_SIZE 3\n0 0 0\n.5 .25 .125\n1 .5 .25\n",
    ],
)
def test_cube_files_as_makers_write_them(tmp_path, text):
    assert through_text(tmp_path, text) == [200, 60, 10]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("DOMAIN_MAX 2 1 0.5\n" + CUBE, [100, 60, 20]),
        ("DOMAIN_MIN -1 0 0\nDOMAIN_MAX 1.5 1 1\n" + CUBE, [182, 60, 10]),
        ("LUT_IN_VIDEO_RANGE\n" + CUBE, [187, 59, 13]),
        ("LUT_OUT_VIDEO_RANGE\n" + CUBE, [215, 51, 0]),
        ("LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\nLUT_1D_SIZE 2\n0 0 0\n1 1 1\n", [200, 120, 40]),
        ("LUT_3D_INPUT_RANGE 0 2\n" + CUBE, [100, 30, 5]),
        ("LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n1 1 1\n", [100, 60, 20]),
        ("LUT_1D_SIZE 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n0 0 0\n2 2 2\n" + ROWS, [100, 30, 5]),
    ],
)
def test_input_ranges_and_shapers(tmp_path, text, wanted):
    assert through_text(tmp_path, text) == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LUT_3D_SIZE 3\n" + ROWS, "cut short: 8 rows where its size calls for 27"),
        ("LUT_3D_SIZE 2\n", "cut short: 0 rows"),
        (CUBE[:-6], "cut short: line 9"),
        (CUBE + "1 1 1\n", "too long"),
        (ROWS, "no line LUT_3D_SIZE"),
        (CUBE.encode("utf-16"), "UTF-8"),
        ("LUT_3D_SIZE 100000\n", "from 2 to 256"),
        (CUBE.replace("0.5", "0,5"), "line 4"),
        (CUBE.replace("0.25", "nan"), "line 6"),
        ("DOMAIN_MAX 0 0 0\n" + CUBE, "range"),
        ("DOMAIN_MAX 1\n" + CUBE, "DOMAIN_MAX must be followed by 3"),
    ],
)
def test_a_bad_cube_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(retint.FileError, match=f"look.cube.*{cause}"):
        through_text(tmp_path, text)


def test_other_files_are_not_taken_for_maps(tmp_path, look):
    save(tmp_path / "square.png", np.asarray(Image.fromarray(photo()).resize((512, 512))))
    save(tmp_path / "wide.png", photo()[1:])
    (tmp_path / "screen.icc").write_bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for suffix in (".icc", ".png", ".retint"):
        look.save(cut := tmp_path / f"cut{suffix}")
        cut.write_bytes(cut.read_bytes()[:2000])
    causes = {
        "square.png": "ordinary picture",
        "wide.png": "not one of its sizes",
        "screen.icc": "no device link",
        "cut.icc": "cut short",
        "cut.png": "cut short",
        "cut.retint": "damaged",
        "absent.cube": "cannot be read",
        "notes.txt": "not a model or a map",
    }
    for name, cause in causes.items():
        with pytest.raises(retint.FileError, match=f"{name}.*{cause}"):
            retint.load(tmp_path / name)


def test_a_lut_acts_on_the_numbers_of_the_space_it_is_given(tmp_path):
    (tmp_path / "look.cube").write_text(CUBE)
    retint.Picture.open(photo()).save(tmp_path / "p3.png", output_profile="p3")
    retint.load(tmp_path / "look.cube", lut_space="p3").apply(tmp_path / "p3.png").save(tmp_path / "out.png")
    assert np.abs(load(tmp_path / "out.png") - load(tmp_path / "p3.png") * [1, 0.5, 0.25]).max() <= 0.51


@pytest.mark.parametrize("space", ["p3", "adobe-rgb", "prophoto"])
def test_a_cube_for_a_wide_space_reproduces_our_result_in_another_reader(tmp_path, look, colors, space):
    ocio = pytest.importorskip("PyOpenColorIO")
    Image.fromarray(colors).save(tmp_path / "wide.png", icc_profile=built_in(space))
    look.apply(tmp_path / "wide.png").save(tmp_path / "ours.png")
    look.save(tmp_path / "look.cube", lut_space=space)
    transform = ocio.FileTransform(str(tmp_path / "look.cube"), interpolation=ocio.INTERP_TETRAHEDRAL)
    theirs = colors / np.float32(255)
    ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(theirs)
    assert np.abs((theirs * 255).round() - np.asarray(Image.open(tmp_path / "ours.png"))).max() <= 1


@pytest.mark.parametrize(("name", "size"), [("look.cube", 17), ("look.png", 16), ("look.icc", 17)])
def test_a_written_table_has_its_size_and_is_read_back_in_its_space(tmp_path, look, name, size):
    look.save(path := tmp_path / name, lut_space="prophoto", lut_size=size)
    content = path.read_bytes()
    stated = {
        ".cube": lambda: int(content.split()[content.split().index(b"LUT_3D_SIZE") + 1]),
        ".png": lambda: round(Image.open(path).width ** (2 / 3)),
        ".icc": lambda: content[content.index(b"mft2") + 10],
    }
    assert stated[path.suffix]() == size
    by_itself, as_srgb = retint.load(path).apply(PIXEL), retint.load(path, lut_space="srgb").apply(PIXEL)
    assert np.array_equal(by_itself, retint.load(path, lut_space="prophoto").apply(PIXEL))
    assert not np.array_equal(by_itself, as_srgb)


def test_a_table_for_an_icc_file_asks_for_it_and_never_replaces_it(tmp_path, look):
    (profile := tmp_path / "mine.icc").write_bytes(built_in("p3"))
    look.save(tmp_path / "look.cube", lut_space=profile)
    with pytest.raises(retint.UsageError, match="lut_space="):
        retint.load(tmp_path / "look.cube")
    with pytest.raises(retint.FileError):
        look.save(profile, lut_space=profile, overwrite=True)
    assert profile.read_bytes() == built_in("p3")


@pytest.mark.parametrize(("name", "size"), [("a.cube", 1), ("a.cube", 1000), ("a.png", 33), ("a.retint", 33)])
def test_a_size_that_the_file_cannot_have_is_refused(tmp_path, look, name, size):
    with pytest.raises(retint.UsageError):
        look.save(tmp_path / name, lut_size=size)
    assert not (tmp_path / name).exists()
