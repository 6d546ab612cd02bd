import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from retint import FileError
from retint.core.files import Destination, remove_abandoned, whole_file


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


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "as on exFAT")

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    target = Destination(tmp_path / "a.txt")
    with pytest.raises(FileError, match="already exists"), whole_file(target) as slow:
        slow.write_text("slow")
        with whole_file(target) as quick:
            quick.write_text("quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["quick"]


def test_a_read_only_file_is_replaced_under_simulated_windows_rules(tmp_path, monkeypatch):
    def replace(source, target):
        if not target.stat().st_mode & 0o200:
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    (target := tmp_path / "a.txt").touch(0o444)
    with whole_file(target) as partial:
        partial.write_text("new")
    assert target.read_text() == "new" and not target.stat().st_mode & 0o200


@pytest.fixture
def usual_umask():
    if os.name != "posix":
        pytest.skip("uses permission bits")
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(
    ("source", "replaced", "expected"),
    [(0o600, None, 0o600), (0o440, None, 0o640), (0o777, None, 0o644), (0o600, 0o664, 0o600), (0o644, 0o660, 0o660)],
    ids=lambda mode: mode and oct(mode),
)
def test_a_file_is_never_more_readable_than_its_source(tmp_path, usual_umask, source, replaced, expected):
    for name, mode in (("source", source), ("result", replaced)):
        if mode:
            (tmp_path / name).touch()
            (tmp_path / name).chmod(mode)
    with whole_file(Destination(tmp_path / "result", True, (tmp_path / "source",))) as partial:
        assert partial.stat().st_mode & 0o777 == expected
    assert (tmp_path / "result").stat().st_mode & 0o777 == expected


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="gives a file to another group")
@pytest.mark.parametrize("is_member", [True, False])
def test_only_the_sources_own_group_may_read(tmp_path, usual_umask, monkeypatch, is_member):
    def refuse(*_):
        raise PermissionError

    (source := tmp_path / "source").touch(0o640)
    os.chown(source, -1, 4321)
    if not is_member:
        monkeypatch.setattr(os, "chown", refuse)
    with whole_file(Destination(tmp_path / "result", sources=(source,))):
        pass
    status = (tmp_path / "result").stat()
    assert (status.st_gid == 4321, status.st_mode & 0o777) == (is_member, 0o640 if is_member else 0o600)
