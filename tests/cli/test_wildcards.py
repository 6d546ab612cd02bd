"""Windows' shells pass wildcards on as they are."""

from pathlib import Path

import pytest
from picture_files import listing, write

from retint.cli.main import main


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("box [1]/a.png", "box [1]/b.png", "box [1]/c.jpg", "like.png"):
        write(Path(name))


def test_inputs_and_references_are_expanded():
    assert main(["match", "box [1]/*.png", "--like", "l?ke.png", "--method", "paper", "-o", "out"]) == 0
    assert listing(Path("out")) == ["a.png", "b.png"]


def test_a_pattern_without_a_match_is_named(capsys):
    assert main(["match", "*.tif", "--like", "like.png", "--method", "paper"]) == 1
    assert "*.tif: no such file" in capsys.readouterr().err


def test_an_output_is_not_expanded():
    before = Path("box [1]/c.jpg").read_bytes()
    main(["match", "like.png", "--like", "like.png", "--method", "paper", "-o", "box [1]/*.jpg", "--overwrite"])
    assert Path("box [1]/c.jpg").read_bytes() == before
