"""The cycles of each instruction in a firmware, from its kind and the instruction before it."""

import re
from collections.abc import Iterator

from lowvq.embedded.costs.firmware import Firmware
from lowvq.embedded.costs.target import Instructions
from lowvq.errors import extra

with extra("mcu"):
    import capstone

# The first pattern that starts a mnemonic names its cost.
THUMB = {
    "float_divide": r"vdiv|vsqrt",
    "float_fused": r"vn?ml[as]|vfn?m[as]",
    "float_memory": r"vldr|vstr",
    "multiple": r"v?(push|pop|ldm|stm)|ldrd|strd",
    "float_plain": r"v",
    "memory": r"ldr|str|tb[bh]",
    "divide": r"[su]div",
    "multiply": r"mul|ml[as]|[su]m(ul|la|ls|ua|us|m)",
}
RISCV = {"memory": r"(c\.)?[ls][bhw](u|sp)?$", "divide": r"div|rem", "multiply": r"mul"}
_FLOAT_ARITHMETIC = re.compile(r"v(add|sub|n?mul|div|sqrt|n?ml[as]|fn?m[as]|cvt)")


def instruction_cycles(firmware: Firmware, costs: Instructions, is_thumb: bool) -> Iterator[tuple[int, float]]:
    """The address and the cycles of each instruction. A taken branch costs more, which only running it shows."""
    if is_thumb:
        disassembler = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
    else:
        disassembler = capstone.Cs(capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC)
    for start, code in firmware.instruction_runs():
        yield from run_cycles(_disassembled(disassembler, start, code, is_thumb), costs, THUMB if is_thumb else RISCV)


def _disassembled(disassembler: capstone.Cs, start: int, code: bytes, is_thumb: bool) -> Iterator[tuple[int, str, str]]:
    done = 0
    while done < len(code):
        for address, size, mnemonic, operands in disassembler.disasm_lite(code[done:], start + done):
            yield address, mnemonic, operands
            done += size
        if done < len(code):
            # In this mode Capstone does not know FPv5's VSEL and VMAXNM, which are four bytes of plain float work.
            yield start + done, "v" if is_thumb else "unknown", ""
            done += 4 if is_thumb and code[done + 1] >= 0xE8 else 2


def run_cycles(
    instructions: Iterator[tuple[int, str, str]], costs: Instructions, patterns: dict[str, str]
) -> Iterator[tuple[int, float]]:
    previous, awaited = "", ""
    for address, mnemonic, operands in instructions:
        kind = next((kind for kind, pattern in patterns.items() if re.match(pattern, mnemonic)), "plain")
        registers = re.findall(r"\w+", operands)
        if kind == "multiple":
            listed = re.findall(r"\w+", operands.partition("{")[2]) or registers[:2]
            cycles = 1 + costs.each_register * sum(2 if name.startswith("d") else 1 for name in listed)
        elif kind == previous == "memory":
            cycles = costs.memory_again
        else:
            cycles = getattr(costs, kind)
        inputs = registers if mnemonic.startswith(("vstr", "vcmp")) else registers[1:]
        yield address, cycles + (costs.float_wait if awaited in inputs else 0)
        previous, awaited = kind, registers[0] if _FLOAT_ARITHMETIC.match(mnemonic) else ""
