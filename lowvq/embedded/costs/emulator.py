"""Run a firmware in Unicorn, and add up its instructions and cycles by stage."""

import ctypes
from collections.abc import Mapping
from functools import cache
from typing import Any

import numba
import numpy as np

from lowvq.embedded.compiler.program import FLOW, STAGES
from lowvq.embedded.costs.firmware import Firmware
from lowvq.embedded.costs.target import Core, Instructions
from lowvq.embedded.costs.timing import instruction_cycles
from lowvq.errors import LowvqError, extra

with extra("mcu"):
    import unicorn
    from unicorn import arm_const, riscv_const
    from unicorn.unicorn_py3.unicorn import uclib

PAGE = 0x1000
RAM = 0x2000_0000
STACK, STACK_BYTES, PAINT = 0x3000_0000, 0x4000, 0xA5
RETURN_ADDRESS = 0x1000_0000
MOST_CODE_BYTES = 1 << 20
FLOW_STAGE, CALLERS_STAGE = STAGES.index(FLOW), -1
# All that the hook sees. `code` has a row for each two bytes, with the instructions and cycles of all before them.
METER = np.dtype(
    [
        ("stage", np.int64),
        ("next_address", np.uint64),
        ("taken_branch", np.float64),
        ("instructions", np.int64, len(STAGES)),
        ("cycles", np.float64, len(STAGES)),
        ("code", [("stage", np.int32), ("instructions", np.int32), ("cycles", np.float64)], MOST_CODE_BYTES // 2),
    ]
)


def _on_block(_engine: Any, address: int, size: int, memory: Any) -> None:
    meter = numba.carray(memory, 1, METER)[0]
    first, last = meter.code[address >> 1], meter.code[(address + size) >> 1]
    if first.stage == FLOW_STAGE or (first.stage != CALLERS_STAGE and meter.stage == FLOW_STAGE):
        meter.stage = first.stage
    meter.instructions[meter.stage] += last.instructions - first.instructions
    meter.cycles[meter.stage] += last.cycles - first.cycles + (address != meter.next_address) * meter.taken_branch
    meter.next_address = address + size


@cache
def _compiled_hook() -> Any:
    """A hook in Python would be fifty times slower."""
    return numba.cfunc("void(voidptr, uint64, uint32, voidptr)")(_on_block)


class Emulator:
    def __init__(self, firmware: Firmware, core: Core, costs: Instructions, stages: Mapping[str, str]) -> None:
        """`stages` names the stage of some functions. The others work for whichever stage calls them."""
        self.firmware = firmware
        self._is_thumb = core.emulator != "riscv32"
        if self._is_thumb:
            # UC_MODE_MCLASS would override the model.
            self._engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._engine.ctl_set_cpu_model(getattr(arm_const, f"UC_CPU_ARM_{core.emulator.upper().replace('-', '_')}"))
            self._stack_pointer, self._link = arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_LR
        else:
            self._engine = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._stack_pointer, self._link = riscv_const.UC_RISCV_REG_SP, riscv_const.UC_RISCV_REG_RA
        self._map_memory()
        self._attach_meter(costs, {**stages, **dict.fromkeys(("run_frame", "lowvq_feed"), FLOW)})

    def _map_memory(self) -> None:
        ram_bytes = max(symbol.stop for symbol in self.firmware.symbols.values()) - RAM
        code, data = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        for start, content, rights in (
            (0, self.firmware.flash, code),
            (RETURN_ADDRESS, bytes(PAGE), code),
            (RAM, bytes(ram_bytes), data),
            (STACK, bytes([PAINT]) * STACK_BYTES, data),
        ):
            self._engine.mem_map(start, -(-len(content) // PAGE) * PAGE, rights)
            self._engine.mem_write(start, content)

    def _attach_meter(self, costs: Instructions, stages: Mapping[str, str]) -> None:
        if self.firmware.code_bytes >= MOST_CODE_BYTES:
            raise LowvqError(f"the emulator takes less than {MOST_CODE_BYTES >> 10} KiB of code")
        self._meter = np.zeros((), METER)
        code = self._meter["code"][: self.firmware.code_bytes // 2 + 1]
        self._meter["taken_branch"] = costs.taken_branch
        code["stage"] = CALLERS_STAGE
        for name, span in self.firmware.symbols.items():
            if stage := stages.get(name.partition(".")[0]):
                code["stage"][span.start // 2 : span.stop // 2] = STAGES.index(stage)
        for address, cycles in instruction_cycles(self.firmware, costs, self._is_thumb):
            code["instructions"][address // 2 + 1], code["cycles"][address // 2 + 1] = 1, cycles
        for column in ("instructions", "cycles"):
            code[column] = code[column].cumsum()
        # Unicorn's own hook_add takes only Python functions. A hook on each instruction would miss those that IT skips.
        hook, handle = ctypes.c_void_p(_compiled_hook().address), ctypes.byref(ctypes.c_size_t())
        where = 0, self.firmware.code_bytes
        if uclib.uc_hook_add(self._engine._uch, handle, unicorn.UC_HOOK_BLOCK, hook, self._meter.ctypes.data, *where):
            raise LowvqError("this version of Unicorn refused the emulator's hook")

    def read(self, symbol: str) -> bytes:
        span = self.firmware.symbols[symbol]
        return bytes(self._engine.mem_read(span.start, len(span)))

    def restart(self, state: bytes = b"") -> None:
        """From the beginning of a stream, or from the given state."""
        span = self.firmware.symbols["state"]
        self._engine.mem_write(span.start, state.ljust(len(span), b"\0"))

    def run(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take one hop of interleaved int16 samples, and return each stage's instructions and cycles."""
        self._meter["instructions"] = self._meter["cycles"] = 0
        self._engine.mem_write(self.firmware.symbols["block"].start, block.tobytes())
        self._engine.reg_write(self._stack_pointer, STACK + STACK_BYTES)
        self._engine.reg_write(self._link, RETURN_ADDRESS | self._is_thumb)
        try:
            self._engine.emu_start(self.firmware.symbols["run_frame"].start | self._is_thumb, RETURN_ADDRESS)
        except unicorn.UcError as fault:
            raise LowvqError(f"the firmware stopped: {fault}; does the target's emulator match its cpu?") from None
        return self._meter["instructions"].copy(), self._meter["cycles"].copy()

    def stack_bytes(self) -> int:
        """The deepest that the stack has been."""
        return -(-len(self._engine.mem_read(STACK, STACK_BYTES).lstrip(bytes([PAINT]))) // 4) * 4
