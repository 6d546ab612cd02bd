import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from looks import difference, graded, load, photo, printed, save, scanned
from skimage.color import rgb2lab

import retint
from retint.cli.main import main
from retint.matching.matcher import Matcher

SMALL = photo(side=200)


def run(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, no_weights):
    monkeypatch.chdir(tmp_path)
    save("a.png", SMALL)
    save("b.png", photo("sunset", 200))
    save("like.png", graded(SMALL))


def names():
    return {path.name for path in Path().iterdir()} - {"a.png", "b.png", "like.png"}


def test_match_saves_a_map_that_apply_reproduces(capsys):
    assert run("match a.png --like like.png --save look.cube") == 0
    assert "a.matched.png (same scene, registered, ΔE" in capsys.readouterr().out
    assert difference(load("a.matched.png"), graded(SMALL)) < 0.5
    assert run("apply look.cube a.png") == 0
    assert np.abs(load("a.graded.png") - load("a.matched.png").astype(int)).max() <= 1


def test_a_series_gets_one_map_even_with_a_damaged_file_in_it(capsys):
    Path("series").mkdir()
    for name in ("a.png", "b.png"):
        Path("series", name).write_bytes(Path(name).read_bytes())
    Path("series/cut.png").write_bytes(Path("a.png").read_bytes()[:5000])
    line = "match series --like like.png --save look.cube --resume"
    assert run(line) == 1
    printed = capsys.readouterr()
    assert "cut.png" in printed.err
    assert printed.out.count("one map for all") == 2
    assert difference(load("series/b.matched.png"), graded(load("b.png"))) < 1.5
    assert run("apply look.cube b.png") == 0
    assert np.abs(load("b.graded.png") - load("series/b.matched.png").astype(int)).max() <= 1
    Path("series/cut.png").unlink()
    assert run(line) == 0
    assert "2 already done" in capsys.readouterr().out


def test_keep_lightness_is_an_option():
    assert run("match a.png --like like.png --keep-lightness") == 0
    assert np.abs(rgb2lab(load("a.matched.png")) - rgb2lab(SMALL))[..., 0].mean() < 0.2


def test_saving_the_map_does_not_change_how_later_pages_are_matched():
    tifffile.imwrite("pages.tif", np.stack([SMALL, graded(SMALL)]), photometric="rgb")
    assert run("match pages.tif --like like.png --save look.cube") == 0
    for page in tifffile.imread("pages.matched.tif"):
        assert difference(page, graded(SMALL)) < 0.5


def test_each_input_is_fitted_on_its_own(capsys):
    assert run("match a.png b.png --like like.png -o out --json") == 0
    assert [each["pairing"] for each in json.loads(capsys.readouterr().out)["files"]] == [
        "registered",
        "colors",
    ]


def test_resume_redoes_a_result_only_when_an_option_changed(capsys):
    statuses = []
    for options in ("", "", "--method paper", "--method paper --classifier euclid --polynomial --reject 3"):
        assert run(f"match a.png --like like.png -o out --resume --json {options}") == 0
        statuses.append(json.loads(capsys.readouterr().out)["files"][0]["status"])
    assert statuses == ["written", "current", "written", "written"]


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("match a.png b.png --like like.png --save b.matched.png", 2, "both"),
        ("match a.png b.png --like like.png --save b.png --overwrite", 1, "b.png"),
        ("match a.png --like like.png --save look.3dl", 2, ".cube"),
        ("match a.png --like like.png --save like.png --overwrite", 1, "like.png"),
        ("match a.png --like like.png --save x.png -o x.png", 2, "both"),
        ("match a.png --like like.png --save a.matched.png --overwrite", 2, "both"),
        ("match a.png --like like.png --save out/a.png -o out --overwrite", 2, "both"),
        ("match a.png --like like.png --classifier bayes", 2, "--method paper"),
        ("match a.png --like like.png --method paper --min-area 5", 2, "share"),
        ("match a.png --like absent.png", 1, "absent.png"),
        ("apply a.png b.png", 1, "Name the map first"),
        ("segment a.png -o a.png --overwrite", 1, "a.png"),
        ("calibrate a.png -o p.retint", 2, "no scan"),
        ("calibrate a.png b.png -o p.retint --report r.png", 1, "no print of a.png"),
        ("calibrate a.png like.png -o like.png --overwrite", 1, "like.png"),
        ("calibrate a.png like.png -o p.retint --method paper --intent perceptual", 2, "intent"),
        ("chart -o a.png", 1, "--overwrite"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(capsys, line, code, cause):
    assert run(line) == code
    message = capsys.readouterr().err
    assert cause in message
    assert message.count("\n") == 1
    assert not names()
    assert np.array_equal(load("a.png"), SMALL)
    assert np.array_equal(load("like.png"), graded(SMALL))


def test_a_dry_run_saves_no_map():
    assert run("match a.png --like like.png --save look.cube --dry-run") == 0
    assert not names()


def test_calibrate_then_apply(capsys):
    save("scan.png", scanned(printed(SMALL), zoom=2))
    assert run("calibrate a.png scan.png -o printer.icc --report report.png") == 0
    said = capsys.readouterr().out
    assert "expected after" in said
    assert "vivid purple" in said
    assert load("report.png").std() > 20
    assert run("apply printer.icc a.png -o sent.png") == 0
    assert difference(printed(load("sent.png")), SMALL) < 0.35 * difference(printed(SMALL), SMALL)


def test_segment_draws_and_lists_the_objects(capsys):
    assert run("segment a.png --like like.png --json") == 0
    segments = json.loads(capsys.readouterr().out)["segments"]
    assert sum(each["area"] for each in segments) == pytest.approx(1)
    assert set(segments[0]["clouds"]) == {"before", "after", "reference"}
    assert names() == {"a.segmented.png"}


def test_resume_keeps_the_map_of_a_finished_result_and_replaces_none():
    line = "match a.png --like like.png --save look.cube --resume"
    assert run(line) == 0
    Path("look.cube").write_text("mine")
    before = Path("a.matched.png").read_bytes()
    assert run(line) == 0
    assert run(f"{line} --strength 0.5") == 1
    assert Path("look.cube").read_text() == "mine" and Path("a.matched.png").read_bytes() == before
    Path("look.cube").unlink()
    assert run(line) == 0
    assert "LUT_3D_SIZE" in Path("look.cube").read_text()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_mask_of_zeros_and_ones_is_a_mask_and_an_empty_one_an_error(capsys, dtype):
    mask = np.zeros(SMALL.shape[:2], dtype)
    tifffile.imwrite("empty.tif", mask)
    mask[:, :90] = 1
    tifffile.imwrite("ones.tif", mask)
    tifffile.imwrite("white.tif", mask * np.iinfo(dtype).max)
    for name, code in (("ones", 0), ("white", 0), ("empty", 1)):
        assert run(f"match a.png --like like.png --only {name}.tif -o {name}.png") == code
    assert "empty.tif: the mask chooses nothing" in capsys.readouterr().err
    assert np.array_equal(load("ones.png"), load("white.png"))
    assert not np.array_equal(load("ones.png"), SMALL)


def test_match_with_save_fits_once(tmp_path, monkeypatch):

    monkeypatch.chdir(tmp_path)
    pixels = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    retint.Picture.open(pixels).save("in.png")
    retint.Picture.open(pixels // 2).save("dark.png")
    fits, learn = [], Matcher.learn
    monkeypatch.setattr(Matcher, "learn", lambda *given: fits.append(given) or learn(*given))
    assert main(["match", "in.png", "--like", "dark.png", "--method", "paper", "--save", "map.retint"]) == 0
    assert len(fits) == 1
    assert np.array_equal(retint.load("map.retint").apply(pixels), retint.Picture.open("in.matched.png"))


def test_match_saves_a_cube_of_the_chosen_size_and_space(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    retint.Picture.open(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)).save("in.png")
    call = ["match", "in.png", "--like", "in.png", "--method", "paper", "--lut-size", "9", "--lut-space", "p3"]
    assert main(call) == main([*call, "--save", "a.retint"]) == 2
    assert "leave out --lut-space" in capsys.readouterr().err
    assert main([*call, "--save", "a.cube"]) == 0
    assert 'Display P3"\nLUT_3D_SIZE 9\n' in Path("a.cube").read_text()


def test_apply_with_the_map_last_shows_the_right_order(capsys):
    assert run("apply a.png look.cube") == 2
    assert "retint apply look.cube a.png" in capsys.readouterr().err
