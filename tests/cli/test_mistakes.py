from pathlib import Path

import pytest
from picture_files import listing, scene, write

from retint.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, no_weights):
    monkeypatch.chdir(tmp_path)
    write(Path("a.png"), scene(channels=1))
    write(Path("refs/b.png"))
    for name in ("m.retint", "v.mp4"):
        Path(name).write_text("x")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("colorize a.png --like refs --confidence a.colorized.png --overwrite", "both the result"),
        ("colorize a.png --like refs --confidence A.Colorized.png --overwrite", "both the result"),
        ("colorize a.png --like refs --confidence out/a.tif -o out --format tiff", "both the result"),
        ("colorize v.mp4 --like refs --confidence c.png", "not a video"),
        ("match v.mp4 --like refs --save c.cube", "not a video"),
        ("colorize --like refs a.png", "--like takes every name"),
        ("match --like refs a.png", "--like takes every name"),
        ("colorize a.png --like m.retint --method local", "--model"),
        ("colorize a.png --model refs", "--like"),
        ("colorize a.png --model refs/b.png", "--like"),
    ],
)
def test_a_mistake_is_named_and_nothing_written(capsys, line, words):
    assert main(line.split()) != 0
    assert words in capsys.readouterr().err
    assert len(listing(Path())) == 4


def test_a_confidence_map_does_not_stop_a_resume():
    line = "colorize a.png --like refs --method local --confidence c.png --resume"
    assert main(line.split()) == 0
    written = Path("c.png").stat().st_mtime_ns
    assert main(line.split()) == 0
    assert Path("c.png").stat().st_mtime_ns == written
