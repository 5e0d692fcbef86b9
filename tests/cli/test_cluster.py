import json
import os
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

from lowvq.cli import workers

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    """A real scheduler and two worker processes, on loopback."""
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def test_evaluate_gives_the_same_figures_on_a_cluster(cli, client, toy_file, toy_folder):
    args = "evaluate", toy_folder, "-m", toy_file, "--snr", 0, "--snr", 6, "--format", "json"
    done = cli(*args, "--scheduler", client.scheduler.address)
    assert done[:2] == cli(*args, "--jobs", 1)[:2]
    assert len(json.loads(done.out)) == 3


def test_decode_survives_a_worker_that_dies(cli, start, client, toy_file, toy_folder, tmp_path, monkeypatch):
    # The workers start elsewhere, so these relative paths are put to the test too.
    monkeypatch.chdir(tmp_path)
    Path("toy").symlink_to(toy_folder)
    os.mkfifo("trap.wav")
    args = "decode", *["toy"] * 4, "trap.wav", *["toy"] * 4, "-m", toy_file, "--format", "jsonl"
    process = start(*args, "--scheduler", client.scheduler.address)
    with Path("trap.wav").open("wb"):  # returns once a worker is reading it, and keeps that worker waiting
        while len(busy := [address for address, tasks in client.call_stack().items() if tasks]) != 1:
            time.sleep(0.05)
        Path("trap.wav").unlink()
        shutil.copy("toy/go/0.wav", "trap.wav")
        os.kill(client.run(os.getpid, workers=busy)[busy[0]], signal.SIGKILL)
        done = process.finish()
    assert done == cli(*args, "--jobs", 1)
    assert (done.status, len(done.out.splitlines())) == (0, 8 * 36 + 1)
    assert busy[0] not in client.nthreads()


def test_a_scheduler_that_does_not_answer_gets_one_line(cli, toy_folder, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, problems = cli("decode", toy_folder, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert (status, len(problems)) == (1, 1)
    assert "cannot reach a Dask scheduler" in problems[0]
