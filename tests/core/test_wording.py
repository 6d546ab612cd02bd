import pytest
from picture_files import scene, write

import retint
from retint.cli.main import main


def test_one_error_names_an_argument_in_python_and_a_flag_on_the_command_line(tmp_path, capsys):
    taken = write(tmp_path / "taken.png")
    assert main(["chart", "-o", str(taken)]) == 1
    assert "replace it with --overwrite." in capsys.readouterr().err
    with pytest.raises(retint.FileError, match=r"replace it with overwrite=True\.$"):
        retint.Picture.open(scene()).save(taken)
