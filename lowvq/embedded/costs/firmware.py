"""Cross-compile a model's C with Zig's clang, and read the result."""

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
from lowvq.errors import LowvqError, extra

with extra("mcu"):
    import ziglang
    from elftools.elf.elffile import ELFFile

FLAGS = (
    "-std=c99", "-O2", "-ffp-contract=off", "-fno-math-errno", "-ffreestanding", "-fomit-frame-pointer",
    "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections",
)  # fmt: skip


def cross_compile(sources: Sources, core: Core, driver: str = "") -> bytes:
    """An ELF file of the recogniser in the least firmware. `driver` is more C to link with it."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("lowvq.h", "lowvq.c", "bare.c", "bare.ld"):
            Path(folder, name).write_text(sources.render(name), encoding="utf-8")
        Path(folder, "driver.c").write_text(driver, encoding="utf-8")
        compiler = [sys.executable, "-m", ziglang.__name__, "cc", f"--target={core.triple}", f"-mcpu={core.cpu}"]
        files = ["lowvq.c", "bare.c", "driver.c", "-Wl,-T,bare.ld", "-Wl,-e,run_frame", "-o", "firmware.elf"]
        done = subprocess.run([*compiler, *FLAGS, *files], cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            errors = [line for line in done.stderr.splitlines() if "error" in line] or [done.stderr.strip()[-200:]]
            raise LowvqError(f"cannot compile for {core.cpu} ({core.triple}): {errors[0]}")
        return Path(folder, "firmware.elf").read_bytes()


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
