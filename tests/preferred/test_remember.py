import tomllib

import numpy as np
import pytest
from PIL import Image
from skimage import color, data

import retint
from retint.cli.main import main


def red_parts(photo):
    return color.rgb2lab(photo)[..., 1] > 35


def plain(rgb):
    return np.full((40, 60, 3), rgb, np.uint8)


def test_an_object_gets_its_colour_back_in_another_photo_and_nothing_else_does(backbone, tmp_path):
    left, right, _ = data.stereo_motorcycle()
    tank = red_parts(left)
    tank[:130], tank[:, 560:] = False, False
    retint.remember("bike", left, mask=tank, output=(path := tmp_path / "c.toml"))

    true = color.rgb2lab(right[:, ::-1])
    turned = (true[..., 1] + 1j * true[..., 2]) * 0.8 * np.exp(0.3j)
    faded = color.lab2rgb(np.dstack([true[..., 0], turned.real, turned.imag]))
    before, after = color.rgb2lab(faded), color.rgb2lab(retint.prefer(faded, colors=path))
    paint = red_parts(right[:, ::-1])
    paint[:130], paint[:, :230] = False, False
    assert color.deltaE_cie76(after, true)[paint].mean() < 0.5 * color.deltaE_cie76(before, true)[paint].mean()
    assert color.deltaE_cie76(after, before)[np.abs(turned) < 8].mean() < 0.1
    assert np.array_equal(retint.prefer(data.coffee(), colors=path), data.coffee())  # a red cup


def test_a_built_in_name_learns_only_the_colour(no_weights, tmp_path):
    photo, path = plain((200, 150, 120)), tmp_path / "c.toml"
    photo[:, 30:] = 0, 0, 255
    retint.remember("Skin", photo, mask=photo[..., 0] > 0, output=path)
    table, (_, a, b) = tomllib.loads(path.read_text())["skin"], color.rgb2lab(photo[0, 0])
    assert table["chroma"] == pytest.approx(np.hypot(a, b), abs=0.2)
    assert table["hue"] == pytest.approx(np.degrees(np.arctan2(b, a)), abs=0.2)
    assert "probe" not in table


def test_masks_are_paired_by_name_where_sorting_would_swap_them(tmp_path):
    for folder in ("photos", "masks"):
        (tmp_path / folder).mkdir()
    for stem, side in (("a1", np.s_[:, :30]), ("a10", np.s_[:, 30:])):
        photo, mask = plain((200, 0, 0)), plain(0)
        photo[side], mask[side] = (90, 140, 220), 255
        Image.fromarray(photo).save(tmp_path / "photos" / f"{stem}.png")
        Image.fromarray(mask).save(tmp_path / "masks" / f"{stem}_mask.png")
    sky = retint.remember("sky", tmp_path / "photos", mask=tmp_path / "masks", output=tmp_path / "c.toml")
    assert 270 < sky.hue < 285


def test_the_command_adds_to_a_file_and_replaces_only_when_told(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(plain((90, 140, 220))).save("a.png")
    Image.fromarray(plain(255)).save("m.png")
    (path := tmp_path / "c.toml").write_text("# mine\n[skin]\nhue = 55\n")
    call = ["remember", "sky", "a.png", "--mask", "m.png", "-o", "c.toml"]
    assert main(call) == 0
    first = path.read_text()
    assert first.startswith("# mine\n[skin]\nhue = 55\n\n[sky]")
    Image.fromarray(plain((90, 170, 220))).save("a.png")
    assert main(call) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert path.read_text() == first
    assert main([*call, "--overwrite"]) == 0
    assert tomllib.loads(path.read_text())["sky"]["hue"] < tomllib.loads(first)["sky"]["hue"] - 10


def test_another_programs_toml_is_never_changed(tmp_path):
    (path := tmp_path / "pyproject.toml").write_text("[project]\nname = 'x'\n")
    with pytest.raises(retint.FileError, match="colours file"):
        retint.remember("sky", plain((90, 140, 220)), mask=plain(255), output=path, overwrite=True)
    assert path.read_text() == "[project]\nname = 'x'\n"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "a\nb"}, "one line"),
        ({"name": "door"}, "needs the backbone's weights"),
        ({"output": "c.jpg"}, "End the name in .toml"),
        ({"mask": plain(0)}, "chooses nothing"),
        ({"mask": np.arange(2400).reshape(40, 60) == 0}, "too little"),
        ({"mask": np.ones((60, 40), bool)}, "has not the shape"),
        ({"mask": [plain(255)] * 2}, "2 masks"),
        ({"photos": plain(100)}, "is grey"),
    ],
)
def test_a_bad_call_is_named_and_writes_nothing(no_weights, tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    call = {"name": "sky", "photos": plain((90, 140, 220)), "mask": plain(255), "output": "c.toml"}
    with pytest.raises(retint.RetintError, match=cause):
        retint.remember(**call | change)
    assert not list(tmp_path.iterdir())
