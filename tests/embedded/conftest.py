import importlib.util
import subprocess
import sys
import textwrap
from itertools import count
from pathlib import Path

import pytest

import lowvq
from bench import stand_ins

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wdouble-promotion", "-pedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
PREAMBLE = """from typing import Any, NamedTuple
import math
from lowvq.kernels.language import *
"""
_numbers = count()


@pytest.fixture(scope="session")
def program():
    """program(variant) is the translated pipeline of a stand-in model."""
    return stand_ins.program


@pytest.fixture(scope="session")
def toy():
    """A small model of the words that `speak` says. Its file never changes."""
    return lowvq.load(Path(__file__).parents[1] / "formats/1-net.lowvq")


@pytest.fixture(scope="session")
def clang():
    """The command for Zig's clang, which pip supplies."""
    return [sys.executable, "-m", "ziglang", "cc"]


@pytest.fixture
def kernels(tmp_path):
    """kernels(source) is a module of kernels, whose text starts on line 4 of its file."""

    def load(source, name=None):
        path = tmp_path / f"{name or f'sample{next(_numbers)}'}.py"
        path.write_text(PREAMBLE + textwrap.dedent(source).lstrip("\n"))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        patch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module

    with pytest.MonkeyPatch.context() as patch:
        yield load


@pytest.fixture(scope="session")
def run():
    """run(*command) gives the standard output of a command that must succeed."""

    def run(*command, **options):
        done = subprocess.run([*map(str, command)], capture_output=True, check=False, **options)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    return run


@pytest.fixture(scope="session")
def strict():
    return STRICT


@pytest.fixture(scope="session")
def sanitizers():
    return SANITIZERS
