import json
import socket
import time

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


def test_decode_survives_a_worker_that_dies(cli, start, client, toy_file, toy_folder):
    args = "decode", "-m", toy_file, "--format", "jsonl"
    process = start(*args, *["."] * 40, "--scheduler", client.scheduler.address, cwd=toy_folder, bufsize=0)
    first = process.stdout.readline().decode()
    deadline = time.monotonic() + 60
    while not (busy := [address for address, tasks in client.processing().items() if tasks]):
        assert time.monotonic() < deadline, "the run ended before a worker could be killed"
    victim = next(nanny for nanny in client.cluster.workers.values() if nanny.worker_address == busy[0])
    client.sync(victim.process.process.kill)
    status, out, problems = process.finish()
    assert (status, problems) == (0, [])
    assert first + out == cli(*args, toy_folder).out.replace(f"{toy_folder}/", "") * 40
    assert busy[0] not in client.nthreads()


def test_a_scheduler_that_does_not_answer_gets_one_line(cli, toy_folder, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, problems = cli("decode", toy_folder, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert (status, len(problems)) == (1, 1)
    assert "cannot reach a Dask scheduler" in problems[0]
