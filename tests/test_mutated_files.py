"""Whatever has happened to a saved model or LUT, it gives a result or a RetintError."""

import numpy as np
import pytest
from picture_files import scene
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


def refusals(path, mutate, rounds):
    random, refused = np.random.default_rng(0), 0
    for _ in range(rounds):
        mutate(random)
        try:
            assert retint.load(path).apply(scene(16, 16, 1)).shape == (16, 16, 3)
        except retint.RetintError as error:
            assert "\n" not in str(error)
            refused += 1
    return refused


def splicing(path):
    data = path.read_bytes()

    def mutate(random):
        at = int(len(data) * random.random() ** 3)  # mostly in the header
        end = len(data) if random.random() < 0.1 else at + random.integers(4)
        path.write_bytes(data[:at] + WORDS[random.integers(len(WORDS))] + data[end:])

    return mutate


def test_a_cube_file(tmp_path):
    rows = "".join(f"{r / 2} {g / 2} {b / 2}\n" for b, g, r in np.ndindex(3, 3, 3))
    (path := tmp_path / "a.cube").write_text(f'TITLE "a"\nLUT_3D_SIZE 3\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 1\n{rows}')
    whole = path.read_text()
    assert 0 < refusals(path, splicing(path), 150) < 150  # it has no checksum, so another number is another table
    lines = whole.splitlines(keepends=True)
    for at in range(4, len(lines)):
        for row in ("", "0 0\n", "0 nan 0\n", "0 x 0\n", lines[at] * 2):
            path.write_text("".join([*lines[:at], row, *lines[at + 1 :]]))
            with pytest.raises(retint.FileError):
                retint.load(path)


@pytest.mark.parametrize("make", MODELS)
def test_a_model_with_changed_bytes_is_refused_or_gives_the_same_pixels(tmp_path, examples, make):
    make(examples).save(path := tmp_path / "a.retint")
    grey, mutate, random = scene(16, 16, 1), splicing(path), np.random.default_rng(0)
    expected = retint.load(path).apply(grey)
    for _ in range(100):
        mutate(random)
        try:
            result = retint.load(path).apply(grey)
        except retint.FileError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
        else:  # the change meant nothing, as in the header's padding
            assert np.array_equal(result, expected)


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
        write_model(path, model.kind, settings, arrays)

    refusals(path, mutate, 40)  # other numbers are another model, so long as no kernel reads out of bounds
    for name in model.arrays:
        write_model(path, model.kind, model.settings, {**model.arrays, name: np.zeros((1, 0, 5, 7), np.int8)})
        with pytest.raises(retint.FileError, match="damaged"):
            retint.load(path).apply(scene(16, 16, 1))
