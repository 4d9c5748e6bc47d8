"""`--scheduler`, against a real scheduler and two workers on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import distributed
import pytest

import dagsim
from dagsim.cli import main
from tests.needs import needs

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the cluster did not start")


@pytest.fixture
def cluster(tmp_path):
    file, root = tmp_path / "scheduler.json", Path(dagsim.__file__).parents[1]
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *LOOPBACK, "--scheduler-file", file],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(root), "DASK_TEMPORARY_DIRECTORY": "."},
                stderr=subprocess.DEVNULL,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            wait_for(lambda: len(client.nthreads()) == 2)
        yield address, workers


def test_a_cluster_finds_the_same_though_a_worker_dies(cluster, tmp_path):
    address, workers = cluster
    options = dagsim.Options(
        dagsim.TargetFlags(features=("avx",)), unsound_rules=("blend-zero-known-bits",)
    )
    out, local = tmp_path / "findings", []
    for each in dagsim.fuzz(options, count=2000, seed=3, out=out):
        local.append(each)
        if len(local) >= 16 and out.exists():
            break
    saved = {file: file.read_text() for file in out.glob("*.ll")}
    for file in saved:
        file.unlink()
    spread = dagsim.fuzz(options, count=len(local), seed=3, out=out, scheduler=address)
    first = next(spread)
    workers[0].kill()
    assert [first, *spread] == local
    assert {file: file.read_text() for file in out.glob("*.ll")} == saved != {}


def test_a_scheduler_without_workers_is_given_up(cluster, capsys):
    address, workers = cluster
    for worker in workers:
        worker.kill()
    assert main(["fuzz", "--scheduler", address, "--seconds=1"]) == 2
    assert "has no workers" in capsys.readouterr().err


def test_without_dask_the_error_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["fuzz", "--scheduler", "tcp://127.0.0.1:1"]) == 2
    assert ".[dask]" in capsys.readouterr().err


@needs("llc-22", "opt-22")
def test_workers_check_tests_that_they_cannot_read(cluster, tmp_path, monkeypatch):
    """The paths are relative to a folder that the workers are not in."""
    shutil.copytree(
        Path(dagsim.__file__).parents[1] / "examples" / "lit", tmp_path / "client/tests"
    )
    monkeypatch.chdir(tmp_path / "client")

    def results(**where):
        lines = dagsim.check_tests("tests", llvm=22, inputs=256, prove=False, **where)
        return [(x.file, x.run, x.reason, [y[:3] for y in x.functions]) for x in lines]

    local = results()
    assert results(scheduler=cluster[0]) == local
    assert {y[0].verdict for x in local for y in x[3]} == {"pass", "mismatch", "unsupported"}
