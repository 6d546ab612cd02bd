import tomllib
from dataclasses import replace

import numpy as np
import pytest

import retint
from retint.io.colors_file import PreferredColor, read_colors, write_color
from retint.preferred.built_in import built_in_colors

DOOR = PreferredColor(30.5, (60, 60), tuple(np.linspace(-1, 1, 384).round(3).tolist()), hues=(350, 70))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "colors.toml"


def read(path):
    return read_colors(path, built_in_colors())


@pytest.mark.parametrize("name", ["door", "front door", 'a"]\\[b.c # d', "tür 🚪"])
def test_a_colour_comes_back_as_written_whatever_its_name(path, name):
    write_color(path, name, DOOR, None)
    assert read(path) == {name: DOOR}
    assert tomllib.loads(path.read_text("utf-8"))[name]["chroma"] == 60


def test_a_built_in_colour_needs_only_what_changes_also_as_notepad_saves_it(path):
    path.write_bytes(b"\xef\xbb\xbf[Skin]\r\nhue = 55\r\n")
    assert read(path) == {"skin": replace(built_in_colors()["skin"], hue=55)}


def test_replacing_a_table_keeps_the_others_and_their_comments(path):
    write_color(path, "door", DOOR, None)
    before, after = "# mine\n[sky]\nstrength = 0 # off\n\n", "\n# paler\n[skin]\nchroma = [\n  18,\n  22,\n]"
    path.write_text(before + path.read_text() + after)
    write_color(path, "door", replace(DOOR, hue=40), None)
    assert path.read_text().startswith(before + after)
    assert {name: color.hue for name, color in read(path).items()} == {"sky": 272, "skin": 49, "door": 40}


def test_a_table_that_cannot_be_cut_out_is_not_touched(path):
    path.write_text("skin = { hue = 50 }\n")
    with pytest.raises(retint.FileError, match="heading of its own"):
        write_color(path, "skin", DOOR, DOOR)
    assert path.read_text() == "skin = { hue = 50 }\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[skin]\nstrength = 0,5", "line 2"),
        (b"[skin]\nstrength = 75", "strength of 'skin' is 75.*from 0 to 1"),
        (b"[skin]\nhue = nan", "hue of 'skin' is nan"),
        (b"[skin]\nhue = true", "hue of 'skin'"),
        (b"[skin]\nhue = '50'", "Make it a number"),
        (b"[skin]\nchroma = [30, 20]", "least, most"),
        (b"[skin]\nchrome = 20", "unknown key 'chrome'"),
        (b"[skin]\nprobe = [1, 2]", "384 numbers"),
        (b"[grass]\nhue = 120", "'grass' has no probe.*foliage"),
        (b"hue = 50", "outside a table"),
        (b"[sky]\n[Sky]", "two tables"),
        ("[sky]".encode("utf-16"), "Save it as UTF-8"),
        pytest.param(b"a = " + b"[" * 5000, "not TOML", id="deep"),
        pytest.param(b"#" * 1_000_001, "larger than 1 MB", id="large"),
    ],
)
def test_a_fault_is_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(retint.FileError, match=f"colors.toml.*{cause}"):
        read(path)


def test_an_empty_file_is_not_taken_for_the_defaults(path):
    path.touch()
    with pytest.raises(retint.FileError, match="names no colours"):
        retint.Preference(path)


@pytest.mark.filterwarnings("error")
def test_a_mutated_file_gives_a_picture_or_one_line(path, examples, backbone, monkeypatch):
    photo = np.asarray(retint.Picture.open(examples / "peaks.jpg"))[::12, ::12]
    tokens = backbone.tokens(photo.mean(-1) / 255)
    monkeypatch.setattr(backbone, "tokens", lambda picture, long_side: tokens)  # the same in every round
    write_color(path, "blue", replace(built_in_colors()["sky"], hue=250, hues=None), None)
    write_color(path, "foliage", built_in_colors()["foliage"], DOOR)
    data, random, outcomes = path.read_bytes(), np.random.default_rng(0), []
    places = [at + 2 for at in range(len(data)) if data[at : at + 2] == b"= "]
    words = [
        b"",
        b"0",
        b"1",
        b"0 #",
        b"1 #",
        b"200 #",
        b"-1",
        b"1e99",
        b"nan",
        b'"',
        b"\n",
        b"\xff",
        b"[",
        b"{}",
    ]
    for _ in range(200):
        at = random.choice(places) if random.random() < 0.7 else random.integers(len(data))
        end = len(data) if random.random() < 0.1 else at + random.integers(4)
        path.write_bytes(data[:at] + words[random.integers(len(words))] + data[end:])
        try:
            outcomes.append(np.isfinite(retint.prefer(photo / 255, colors=path)).all())
        except retint.RetintError as error:
            assert "\n" not in str(error)
    assert all(outcomes)
    assert 20 < len(outcomes) < 180
