from dataclasses import make_dataclass

import numpy as np
import pytest

from retint.core.cache import cached, digest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINT_CACHE", str(tmp_path))


def holding(value, count=3):
    return lambda: {"values": np.full(count, value, np.uint8)}


def test_the_first_answer_is_kept_unless_it_is_damaged(tmp_path):
    assert [cached("key", holding(n))["values"][0] for n in (1, 2)] == [1, 1]
    (path,) = tmp_path.rglob("key.*")
    path.write_bytes(path.read_bytes()[:-1] + b"\x09")
    assert cached("key", holding(3))["values"].tolist() == [3, 3, 3]


def test_it_stays_under_its_cap_and_keeps_what_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("RETINT_CACHE_MB", "1")
    for number in range(60):
        assert cached("favourite", holding(number))["values"][0] == 0
        cached(f"other{number}", holding(number, 40_000))
        assert sum(path.stat().st_size for path in tmp_path.rglob("*.arrays")) <= 10**6


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "arrays").write_text("in the way")
    assert cached("key", holding(5))["values"][0] == 5


def test_a_digest_follows_the_values_of_a_dataclass_and_not_its_name():
    one, other = make_dataclass("One", ["size"]), make_dataclass("Other", ["size"])
    assert digest([one(one(3))]) == digest([other(other(3))]) != digest([one(one(4))])
