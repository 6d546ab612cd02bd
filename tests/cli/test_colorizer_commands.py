import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import DUSK, SAND, color_error, greyed, landscape

from retint.cli.main import main

QUICK = "--method local --trees 12 --samples 2000"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "refs", "empty":
        Path(name).mkdir()
    for seed in range(3):
        Image.fromarray(landscape(seed)).save(f"refs/{seed}.png")
    Image.fromarray(greyed(landscape(9))).save("grey.png")
    Image.fromarray(landscape(9)).save("truth.png")


def run(words):
    return main(words.split())


def test_a_saved_model_colorizes_like_its_references(capsys):
    assert run(f"train refs -o m.retint {QUICK}") == 0
    assert "3 photos" in capsys.readouterr().out
    assert run("colorize grey.png --model m.retint --confidence sure.png --json") == 0
    assert json.loads(capsys.readouterr().out)["files"][0]["method"] == "local"
    assert run(f"colorize grey.png --like refs/0.png refs/1.png refs/2.png -o out.png {QUICK}") == 0
    assert np.array_equal(Image.open("out.png"), Image.open("grey.colorized.png"))
    assert color_error(Image.open("out.png"), landscape(9)) < 7
    assert Image.open("sure.png").size == (128, 96)
    assert b"estimated" in Image.open("out.png").info["xmp"].lower()


def test_a_colour_input_is_skipped_and_named(capsys):
    assert run(f"colorize truth.png grey.png --like refs -o out {QUICK}") == 0
    assert "truth.png: skipped" in capsys.readouterr().err
    assert [path.name for path in Path("out").iterdir()] == ["grey.png"]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("colorize grey.png --like empty", 1, "no pictures"),
        ("colorize absent.png --like refs", 1, "absent.png"),
        ("colorize grey.png --like grey.png", 1, "grey or toned"),
        ("colorize grey.png --model truth.retint", 1, "no such file"),
        (f"colorize grey.png --like refs -o refs/0.png --overwrite {QUICK}", 1, "0.png"),
        (f"colorize grey.png --like refs -o grey.png --overwrite {QUICK}", 1, "grey.png"),
        (f"colorize grey.png --like refs --confidence refs/0.png --overwrite {QUICK}", 1, "0.png"),
        ("colorize grey.png --like refs -o truth.png", 1, "--overwrite"),
        ("colorize grey.png --method local", 2, "--like"),
        ("colorize grey.png --like refs --hint 1,2", 2, "X,Y,COLOUR"),
        ("colorize grey.png --like refs --patch 3", 2, "--method paper"),
        ("colorize grey.png --model m.retint --trees 3", 2, "retint train"),
        ("colorize grey.png truth.png --like refs --confidence c.png", 2, "one input"),
        ("train refs -o model.cube", 2, ".retint"),
        ("train refs -o m.retint --trees 0", 2, "trees"),
        ("evaluate truth.png --like refs -o report.pdf", 2, ".html"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(capsys, words, code, cause):
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert run(f"{words} --quiet") == code
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_evaluate_agrees_with_scikit_image_and_keeps_names_as_text(capsys):
    Path("truth.png").rename(name := "<b>&.png")
    assert main(["evaluate", name, *f"--like refs -o r.html --json {QUICK}".split()]) == 0
    means = json.loads(capsys.readouterr().out)["means"]
    assert means["left grey"]["error"] == pytest.approx(color_error(np.zeros((96, 128, 3)), landscape(9)), abs=0.02)
    assert (means["left grey"]["a20"], means["colorized"]["a20"] > 90) == (0, True)
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(Path("r.html").read_text("utf-8"))
    assert name in texts


def test_evaluate_holds_a_photo_out_and_ranks_the_references(capsys):
    for seed in range(3):
        Image.fromarray(landscape(seed, DUSK, SAND)).save(f"refs/dusk{seed}.png")
    assert run(f"evaluate truth.png --like refs --likeness --json {QUICK}") == 0
    means = json.loads(capsys.readouterr().out)["means"]
    assert means["similar"]["error"] < means["mixed"]["error"] < means["dissimilar"]["error"]
    assert run(f"evaluate refs/0.png --like refs/0.png refs/dusk1.png --json {QUICK}") == 0
    assert json.loads(capsys.readouterr().out)["means"]["colorized"]["error"] > 30


def test_inspect_counts_a_forest_and_describes_a_lut(capsys):
    assert run("train refs -o m.retint --method paper --trees 2 --samples 1000 --quiet") == 0
    assert run("inspect m.retint -o m.html --json") == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["references"] == 3
    assert sum(facts["leaves_by_depth"]) == facts["leaves"] == sum(facts["tests"].values()) + 2
    assert Path("m.html").read_text("utf-8").count("<img") == 4
    Path("a.cube").write_text("LUT_3D_SIZE 2\n" + "".join(f"{r} {g} {b}\n" for b, g, r in np.ndindex(2, 2, 2)))
    assert run("inspect a.cube -o a.html") == 0
    assert "points: 2" in capsys.readouterr().out


def test_a_saved_model_is_not_evaluated_on_a_photo_that_it_has_learnt_from(capsys):
    assert run(f"train refs -o m.retint --quiet {QUICK}") == 0
    Image.open("refs/1.png").resize((256, 192)).save("again.jpg", quality=95)
    assert run("evaluate truth.png --model m.retint --quiet") == 0
    assert run("evaluate again.jpg --model m.retint --quiet") == 1
    assert "cannot be left out" in capsys.readouterr().err


def test_train_saves_an_old_model_without_its_photos():
    old = Path(__file__).parents[1] / "colorization/format1/local.retint"
    assert main(["train", str(old), "-o", "new.retint"]) == 0
    assert b"ridge.png" in old.read_bytes()
    assert b"ridge.png" not in Path("new.retint").read_bytes()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("train old.retint -o new.retint --trees 3", "keeps its own method"),
        ("match refs --like refs/0.png --sequence --save look.cube", "Leave out --save or --sequence"),
        ("calibrate grey.png grey.png -o P.icc --profile p.icc --overwrite", "named for two results"),
    ],
)
def test_options_that_cannot_all_be_met_are_refused(call, cause, capsys):
    assert run(call) == 2
    assert cause in capsys.readouterr().err
