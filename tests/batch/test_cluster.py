import os
import socket
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster
from picture_files import Dim, Fatal, Poisonous, listing, noise, write

from retint import MissingError, process


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, monkeypatch):
    monkeypatch.setattr("retint.batch.cluster._IN_FLIGHT", 5)
    for number in range(12):
        write(tmp_path / f"box/{number}.png", noise(20, 8 + number, 3))
    (tmp_path / "box/bad.png").write_text("not a picture")
    operation = Fatal(folder=tmp_path, home=os.getpid())
    options = {"host": "127.0.0.1", "protocol": "tcp", "processes": True, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        monkeypatch.chdir(tmp_path)  # the workers stay where they were
        remote = process(operation, "box", "remote", scheduler=cluster.scheduler_address)
        assert (tmp_path / "killed").exists() and (tmp_path / "sent").read_text() == "x"
        again = process(operation, "box", "remote", scheduler=cluster.scheduler_address, resume=True)
    local = process(operation, "box", "local")

    assert [(each.input, each.status, each.facts) for each in remote.outcomes] == [
        (each.input, each.status, each.facts) for each in local.outcomes
    ]
    assert len(again.having("current")) == 11
    assert listing(Path("remote")) == listing(Path("local"))
    assert all(Path("remote", each.output.name).read_bytes() == each.output.read_bytes() for each in local.written)


def test_a_file_that_kills_its_worker_fails_alone(tmp_path):
    for number in range(3):
        write(tmp_path / f"box/{number}.png")
    (deaths := tmp_path / "deaths").touch()
    options = {"host": "127.0.0.1", "protocol": "tcp", "processes": True, "dashboard_address": None}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=3, **options) as cluster,
    ):
        summary = process(Poisonous(deaths=deaths), tmp_path / "box", scheduler=cluster.scheduler_address)
    assert [each.status for each in summary.outcomes] == ["failed", "written", "written"]
    assert "died" in summary.failed[0].message


def test_a_scheduler_that_does_not_answer_is_one_error(tmp_path, monkeypatch):
    monkeypatch.setattr("retint.batch.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf, pytest.raises(MissingError, match="no Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        process(Dim(), write(tmp_path / "a.png"), scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
