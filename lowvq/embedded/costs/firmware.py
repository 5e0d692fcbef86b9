"""Cross-compile a model's C, and read the result."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from lowvq.embedded.costs.target import Core
from lowvq.embedded.export.sources import Sources
from lowvq.errors import LowvqError, UsageError, extra

with extra("mcu"):
    import ziglang
    from elftools.elf.elffile import ELFFile

REQUIRED = (
    "-std=c99",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-ffreestanding",
    "-ffunction-sections",
    "-fdata-sections",
)
LINKING = "-Wl,--gc-sections", "-Wl,-T,bare.ld", "-Wl,-e,run_frame", "-o", "firmware.elf"
ZIG = sys.executable, "-m", ziglang.__name__, "cc"


def cross_compile(sources: Sources, core: Core, cc: str | None = None, driver: str = "") -> bytes:
    """An ELF file of the recogniser in the least firmware. `driver` is more C to link with it.

    `cc` is a GCC or a clang with its optimisation flags. Without it, Zig's clang compiles at -O2.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.render(("lowvq.h", "lowvq.c", "bare.c", "bare.ld")).items():
            Path(folder, name).write_text(text, encoding="utf-8")
        with Path(folder, "bare.c").open("a", encoding="utf-8") as file:
            file.write(driver)
        for command in _commands(core, cc):
            done = _run(command, folder)
            if done.returncode:
                errors = [line for line in done.stderr.splitlines() if "error" in line] or [done.stderr.strip()[-200:]]
                raise LowvqError(f"cannot compile for {core.cpu} ({core.triple}): {errors[0]}")
        return Path(folder, "firmware.elf").read_bytes()


def _commands(core: Core, cc: str | None) -> list[list[str]]:
    zig = [*ZIG, f"--target={core.triple}", f"-mcpu={core.cpu}", "-O2", "-fomit-frame-pointer"]
    if cc is None:
        return [[*zig, *REQUIRED, "lowvq.c", "bare.c", *LINKING]]
    if not core.flags:
        raise UsageError("to be built with another compiler, the target needs `flags` in [core]")
    compiler = [*compiler_command(cc), *core.flags.split(), *REQUIRED]
    if "clang" not in compiler_version(cc):
        return [[*compiler, "lowvq.c", "bare.c", "-nostartfiles", "-lm", *LINKING]]
    # Few clangs come with run-time routines for these cores, so Zig links its own.
    triple = core.triple.replace("thumb-freestanding", "arm-none").replace("freestanding-none", "unknown-elf")
    return [[*compiler, f"--target={triple}", "-c", "lowvq.c", "bare.c"], [*zig, "lowvq.o", "bare.o", *LINKING]]


def compiler_command(cc: str) -> list[str]:
    """The words of `cc`, split as a shell would, with the program's full path."""
    try:
        program, *flags = (word.strip('"') for word in shlex.split(cc, posix=os.name == "posix"))
    except ValueError:
        raise UsageError(f'{cc!r} is not a compiler with its flags, such as "arm-none-eabi-gcc -Os"') from None
    if not (path := shutil.which(Path(program).expanduser())):
        raise UsageError(f"{program}: no such compiler; give its path, or put its folder on PATH")
    return [str(Path(path).absolute()), *flags]


def compiler_version(cc: str) -> str:
    return _run([*compiler_command(cc), "--version"]).stdout.partition("\n")[0]


def _run(command: list[str], folder: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)


class Firmware:
    """`flash` is the image from address 0: the code, the compiler's run-time routines and the tables."""

    def __init__(self, elf: bytes) -> None:
        file: Any = ELFFile(BytesIO(elf))
        sections = [section for section in map(file.get_section_by_name, (".text", ".rodata")) if section]
        self.code_bytes: int = sections[0]["sh_size"]
        self.flash = b""
        for section in sections:
            self.flash = self.flash.ljust(section["sh_addr"], b"\0") + section.data()
        self.symbols: dict[str, range] = {}
        code_section = file.get_section_index(".text")
        self._marks = {self.code_bytes: "$d"}
        for symbol in file.get_section_by_name(".symtab").iter_symbols():
            start = symbol["st_value"] & ~1  # a Thumb function's address is odd
            if symbol.name.startswith("$") and symbol["st_shndx"] == code_section:
                self._marks[start] = symbol.name
            elif symbol["st_size"]:
                self.symbols[symbol.name] = range(start, start + symbol["st_size"])

    def instruction_runs(self) -> Iterator[tuple[int, bytes]]:
        """The code, less the constants that lie among it, which the ELF file marks with $d."""
        for start, end in pairwise(sorted(self._marks)):
            if not self._marks[start].startswith("$d"):
                yield start, self.flash[start:end]
