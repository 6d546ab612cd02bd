import os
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


@pytest.mark.skipif(os.name != "posix", reason="uses permission bits")
def test_a_file_is_flushed_before_it_replaces_another_and_takes_its_permissions(tmp_path, monkeypatch):
    target = tmp_path / "a.txt"
    target.write_text("old")
    target.chmod(0o640)
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((file.read(), target.read_text())))
    for durable in (True, False):
        with whole_file(target, durable=durable) as partial:
            partial.write_text("new")
    assert flushed == [(b"new", "old")]
    assert target.stat().st_mode & 0o777 == 0o640
