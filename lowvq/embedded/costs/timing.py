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
    "load": r"ldr",
    "store": r"str",
    "memory": r"tb[bh]",
    "divide": r"[su]div",
    "multiply": r"mul|ml[as]|[su]m(ul|la|ls|ua|us|m)",
}
RISCV = {
    "load": r"(c\.)?l[bhw](u|sp)?$",
    "store": r"(c\.)?s[bhw](sp)?$",
    "divide": r"div|rem",
    "multiply_high": r"mulh",
    "multiply": r"mul",
}
_REGISTER_OFFSET = re.compile(r"\[\w+, \w")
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
    loaded, awaited = "", ""  # the registers that the last instruction loads, and computes in the FPU
    for address, mnemonic, operands in instructions:
        kind = next((kind for kind, pattern in patterns.items() if re.match(pattern, mnemonic)), "plain")
        registers = re.findall(r"\w+", operands)
        if kind == "multiple":
            listed = re.findall(r"\w+", operands.partition("{")[2]) or registers[:2]
            cycles = 1 + costs.each_register * sum(2 if name.startswith("d") else 1 for name in listed)
        elif kind == "store" and costs.store_immediate is not None and not _REGISTER_OFFSET.search(operands):
            cycles = costs.store_immediate
        elif kind in ("load", "store"):
            cycles = costs.memory_again if loaded and loaded not in registers[1:] else costs.memory
        elif kind == "multiply_high":
            cycles = costs.multiply_high or costs.multiply
        else:
            cycles = getattr(costs, kind)
        inputs = registers if mnemonic.startswith(("vstr", "vcmp")) else registers[1:]
        yield address, cycles + (costs.float_wait if awaited in inputs else 0)
        loaded = registers[0] if kind == "load" else ""
        awaited = registers[0] if _FLOAT_ARITHMETIC.match(mnemonic) else ""
