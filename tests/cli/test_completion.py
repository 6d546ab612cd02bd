import shutil
import subprocess

import pytest

from retint.cli.main import main

ASK = """source ./completion; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
$(complete -p retint | grep -o '_shtab[a-z_]*'); printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("retint colori", "colorize"),
        ("retint match a.jpg --stren", "--strength"),
        ("retint match a.jpg --method pa", "paper"),
        ("retint match gran", "grandma.tif"),
        ("retint match a.jpg --like gran", "grandma.tif"),
    ],
)
def test_bash_completes_commands_options_choices_and_files(tmp_path, capsys, line, offered):
    assert main(["--completion", "bash"]) == 0
    (tmp_path / "completion").write_text(capsys.readouterr().out)
    (tmp_path / "grandma.tif").touch()
    done = subprocess.run(["bash", "-c", ASK, "bash", *line.split()], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


def test_an_unknown_shell_is_a_wrong_call(capsys):
    assert main(["--completion", "cmd"]) == 2
    assert "bash" in capsys.readouterr().err
