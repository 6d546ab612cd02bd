import json
import subprocess
import sys
from pathlib import Path

import pytest
from picture_files import write

from retint.cli.main import COMMANDS, main

NEUTRAL = "LUT_3D_SIZE 2\n" + "".join(f"{n & 1} {n >> 1 & 1} {n >> 2}\n" for n in range(8))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("look.cube").write_text(NEUTRAL)
    write(Path("box/a.png"))
    write(Path("box/b.jpg"))


def test_help_lists_every_command_and_imports_nothing_heavy():
    script = "from retint.cli.main import *; main(['-h']); main(['apply', '-h']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(COMMANDS) <= set(words) and "example:" in words
    assert not {"numpy", "numba", "pyvips", "rich"} & set(words)


@pytest.mark.parametrize(
    "words",
    [
        "paint",
        "--json",
        "apply look.cube",
        "apply look.cube box --loud",
        "apply look.cube box --seed -1",
        "apply look.cube box --threads 0",
        "apply look.cube box -o one.png",
    ],
)
def test_a_wrong_call_is_one_line_and_exit_2(capsys, words):
    assert main(words.split()) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_bad_file_is_one_line_named_in_the_summary_and_exit_1(capsys):
    Path("box/two\nlines.png").touch()
    assert main(["apply", "look.cube", "box", "-o", "out"]) == 1
    out, err = capsys.readouterr()
    assert err.splitlines()[-1] == "retint: box/two\\nlines.png: the file is empty. Copy or scan it again."
    assert out.splitlines()[-1] == "2 written, 1 failed: box/two\\nlines.png"


def test_json_is_all_that_stdout_holds(capsys):
    assert main(["apply", "look.cube", "box/a.png", "--json", "box/b.jpg"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["written"] == 2 and summary["files"][0]["output"] == str(Path("box/a.graded.png"))


def test_quiet_says_nothing_and_a_dry_run_lists_the_work(capsys):
    assert main(["apply", "look.cube", "box/a.png", "-o", "out", "--quiet"]) == 0
    assert capsys.readouterr() == ("", "")
    assert main(["apply", "look.cube", "box", "-o", "out", "--dry-run", "--resume"]) == 0
    assert capsys.readouterr().out.splitlines() == ["box/b.jpg -> out/b.jpg", "1 to write, 1 already done."]


def test_a_terminal_gets_a_bar_and_a_piped_stdout_stays_plain(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["apply", "look.cube", "box", "-o", "out"]) == 0
    out, err = capsys.readouterr()
    assert "Processing" in err and "-:--:--" in err
    assert out.splitlines()[-1] == "2 written." and "\x1b" not in out


def test_ctrl_c_is_one_line(capsys, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("retint.batch.task.Job.run", interrupt)
    assert main(["apply", "look.cube", "box"]) == 130
    assert "--resume" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "advice"), [("restore a.jpg --colourise", "--colorize"), ("recolor a.jpg --at 1,1 --to", "quote")]
)
def test_a_slip_gets_advice(capsys, words, advice):
    assert main(words.split()) == 2
    assert advice in capsys.readouterr().err
