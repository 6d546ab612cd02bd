import subprocess
import sys

import pytest

from retint.core.files import remove_abandoned, whole_file


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(target) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_dead_process_leftovers_are_removed_and_a_live_ones_are_not(tmp_path):
    script = "from retint.core.files import *\nwith whole_file('a') as p: p.touch(); os._exit(1)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1
    with whole_file(tmp_path / "b") as partial:
        partial.touch()
        remove_abandoned(tmp_path)
        assert list(tmp_path.iterdir()) == [partial]
