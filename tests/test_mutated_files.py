"""A damaged picture, LUT or model is refused in one line that names it, or gives what its bytes still say."""

import re

import imagecodecs
import numpy as np
import pytest
from picture_files import read, scene, write
from PIL import Image
from scenes import small_colorizer

import retint
from retint.io.model_file import read_model, write_model

WORDS = [b"", b"-1", b"0", b"1e99", b"nan", b"99999999999", b"x", b'"', b"\n", b"\xff", b"[]", b"true"]
SETTINGS = [None, -1, 0, 1e99, 10**12, "x", [], {}, [[1]], True]


def color_map(examples):
    return retint.ColorMap.fit(scene(), like=scene() // 2, method="paper")


def colorizer(examples):
    return small_colorizer()


MODELS = [color_map, colorizer]


def unless_refused(path, work):
    """The result of `work`, or None after a refusal in one line that names the file."""
    try:
        return work()
    except retint.FileError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
        return None


def splicing(path):
    data = path.read_bytes()

    def mutate(random):
        at = int(len(data) * random.random() ** 3)  # mostly in the header
        end = len(data) if random.random() < 0.1 else at + random.integers(4)
        path.write_bytes(data[:at] + WORDS[random.integers(len(WORDS))] + data[end:])

    return mutate


@pytest.mark.filterwarnings("ignore:.*_log_handler_callback")  # pyvips logs a garbled name as UTF-8
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "gif", "bmp", "jp2", "avif"])
def test_a_picture_with_changed_bytes_is_refused_or_written_whole(tmp_path, suffix):
    exif = Image.Exif()
    exif.update({270: "caption", 274: 6, 282: 300, 283: 300, 34665: {36867: "2001:02:03 04:05:06"}})
    options = {"exif": exif.tobytes(), "icc_profile": imagecodecs.cms_profile("adobergb")}
    data = np.frombuffer(write(tmp_path / f"a.{suffix}", scene(8, 8), **options).read_bytes(), np.uint8)
    path, target, random = tmp_path / f"b.{suffix}", tmp_path / "c.tif", np.random.default_rng(0)

    def convert():
        picture = retint.Picture.open(path)
        if picture.width * picture.height > 10_000:
            return None
        assert np.isfinite(picture.preview(4).lab).all()
        picture.save(target)
        return picture

    for _ in range(100):
        mutated = data.copy()
        mutated[random.integers(len(data), size=3)] = random.integers(256, size=3)
        path.write_bytes(mutated)
        picture = unless_refused(path, convert)
        assert len(list(tmp_path.iterdir())) == (3 if picture else 2)
        if picture:
            written = imagecodecs.tiff_decode(target.read_bytes())
            assert written.shape[:2] == (picture.height, picture.width)
            if suffix == "png":  # its pixels have checksums, but its orientation may be lost
                assert sorted(written.ravel()) == sorted(read(tmp_path / "a.png").ravel())
            target.unlink()


def test_a_cube_file_with_changed_bytes_is_refused_or_gives_the_numbers_in_it(tmp_path):
    rows = [f"{r / 2} {g / 2} {b / 2}\n" for b, g, r in np.ndindex(3, 3, 3)]
    path, header = tmp_path / "a.cube", 'TITLE "a"\nLUT_3D_SIZE 3\n'
    nodes = np.array([row.split() for row in rows], np.float32)[None]
    path.write_text(header + "".join(rows))
    mutate, random = splicing(path), np.random.default_rng(0)
    for _ in range(200):
        mutate(random)
        result = unless_refused(path, lambda: retint.load(path).apply(nodes))
        if result is not None:  # it has no checksum, so another number is another table
            lines = re.findall(rb"(?m)^ *([-\d.e]+) +([-\d.e]+) +([-\d.e]+) *$", path.read_bytes())
            assert np.allclose(result[0], np.array(lines, float).clip(0, 1), atol=1e-5)
    for at in range(len(rows)):
        for row in ("", "0 0\n", "0 nan 0\n", "0 x 0\n", rows[at] * 2):
            path.write_text("".join([header, *rows[:at], row, *rows[at + 1 :]]))
            assert unless_refused(path, lambda: retint.load(path)) is None


@pytest.mark.parametrize("make", MODELS)
def test_a_model_with_changed_bytes_is_refused_or_gives_the_same_pixels(tmp_path, examples, make):
    make(examples).save(path := tmp_path / "a.retint")
    grey, mutate, random = scene(16, 16, 1), splicing(path), np.random.default_rng(0)
    expected = retint.load(path).apply(grey)
    for _ in range(100):
        mutate(random)
        result = unless_refused(path, lambda: retint.load(path).apply(grey))
        assert result is None or np.array_equal(result, expected)  # a change in the header's padding means nothing


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # absurd numbers overflow
@pytest.mark.parametrize("make", MODELS)
def test_a_models_content_behind_a_valid_checksum(tmp_path, examples, make):
    make(examples).save(path := tmp_path / "a.retint")
    model = read_model(path)

    def mutate(random):
        settings, arrays = dict(model.settings), dict(model.arrays)
        name = random.choice([*settings, *arrays])
        if name in settings:
            settings[name] = SETTINGS[random.integers(len(SETTINGS))]
        elif random.random() < 0.3 or not arrays[name].size:
            arrays[name] = np.atleast_1d(arrays[name])[: random.integers(2)]
        else:
            arrays[name] = arrays[name].copy()
            stored = arrays[name].reshape(-1).view(np.uint8)
            stored[random.integers(len(stored), size=3)] = random.integers(256, size=3)
        write_model(path, model.kind, settings, arrays, model.format)

    write_model(path, model.kind, model.settings, model.arrays, model.format)
    retint.load(path)  # or every change would be refused for another reason
    random = np.random.default_rng(0)
    for _ in range(40):  # other numbers are another model, so long as no kernel reads out of bounds
        mutate(random)
        result = unless_refused(path, lambda: retint.load(path).apply(scene(16, 16, 1)))
        assert result is None or (result.shape, result.dtype) == ((16, 16, 3), np.uint8)
    for name in model.arrays:
        write_model(
            path, model.kind, model.settings, {**model.arrays, name: np.zeros((1, 0, 5, 7), np.int8)}, model.format
        )
        with pytest.raises(retint.FileError, match="damaged"):
            retint.load(path).apply(scene(16, 16, 1))
