import subprocess
import sys
from typing import NamedTuple

import pytest

from lowvq.cli.commands import app
from lowvq.cli.process import status_of


class Done(NamedTuple):
    status: int
    out: str
    problems: list[str]  # the lines on standard error, but for the notices of compiling and of how data was read


def _problems(text):
    return [line for line in text.splitlines() if "compiling" not in line and ": read as " not in line]


@pytest.fixture
def cli(capsys):
    """cli("decode", path) runs a command in this process, which spares the start-up."""

    def run(*args):
        capsys.readouterr()
        status = status_of(lambda: app(list(map(str, args)), prog_name="lowvq"))
        out, err = capsys.readouterr()
        return Done(status, out, _problems(err))

    return run


class Process(subprocess.Popen):
    def finish(self, input=None):
        out, err = self.communicate(input, timeout=240)
        return Done(self.returncode, (out or b"").decode(), _problems((err or b"").decode()))


@pytest.fixture
def start():
    """start("decode", path) runs a command as a process of its own, with pipes; `.finish()` waits for it."""
    started = []

    def start(*args, python=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, *python, "-m", "lowvq", *map(str, args)]
        started.append(Process(command, start_new_session=True, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def toy_file(toy_model, tmp_path_factory):
    """A missing-data model of the toy words, saved."""
    path = tmp_path_factory.mktemp("models") / "toy.lowvq"
    toy_model().save(path)
    return path
