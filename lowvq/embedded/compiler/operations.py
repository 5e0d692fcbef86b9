"""The counting back end: the kernels' own code, with a counter in each basic block.

LLVM first does what any C compiler would: it inlines, hoists loop invariants and shares repeated expressions. What is
left in each block is sorted into the KINDS that a target file prices.
"""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import llvmlite.binding as llvm
import numpy as np

from lowvq.embedded.compiler.llvm import ENTRY
from lowvq.errors import LowvqError

KINDS = (
    "float_add", "float_multiply", "float_divide", "float_sqrt", "float_compare", "float_convert",
    "int_add", "int_multiply", "int_divide", "multiply_add", "select", "load", "store", "branch", "loop",
)  # fmt: skip
OPCODES = {
    "fadd": ["float_add"], "fsub": ["float_add"], "fmul": ["float_multiply"], "fdiv": ["float_divide"],
    "sqrt": ["float_sqrt"], "fcmp": ["float_compare"], "sitofp": ["float_convert"], "uitofp": ["float_convert"],
    "fptosi": ["float_convert"], "mul": ["int_multiply"], "select": ["select"], "load": ["load"], "store": ["store"],
    "switch": ["int_add", "branch"], "call": ["branch"], "ret": ["branch"],
    **{opcode: ["int_divide"] for opcode in ("sdiv", "udiv", "srem", "urem")},
    **{opcode: ["int_add", "select"] for opcode in ("smin", "smax", "umin", "umax", "abs")},
    **{opcode: ["int_add"] for opcode in ("add", "sub", "and", "or", "xor", "shl", "ashr", "lshr", "icmp")},
    **{opcode: ["int_add"] for opcode in ("fneg", "fabs", "bitcast", "ctlz", "fshl", "fshr")},
    **{opcode: ["int_add", "int_add", "select"] for opcode in ("usub", "uadd", "ssub", "sadd", "scmp", "ucmp")},
    **{opcode: [] for opcode in ("phi", "br", "sext", "zext", "trunc", "freeze", "unreachable")},
    "assume": [], "experimental": [],  # hints to the optimiser
}  # fmt: skip
INDEXING = ("add", "sub", "or", "shl", "mul", "sext", "zext", "trunc")
# The host's pointers with a chip's 32-bit indices and registers.
DATA_LAYOUT = "e-p:64:64:64:32-n32"
_NAME = r"%[\w.]+"
_INSTRUCTION = re.compile(rf"\s+(?:({_NAME}) = )?(?:tail )?(?:call .*?@llvm\.(\w+)|(\w+))(.*)")


class CountingCode:
    """`run` is the entry function. `take()` gives the operations since the last time, as [stage, kind]."""

    def __init__(self, code: str, stages: Sequence[str]) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(opt=1, jit=True)
        lines, tallies, entry = [], [], ""
        for function, block in _blocks(_optimised(code, machine)):
            if function:
                stage, kind, _ = function.split(".")
                entry = function if kind == ENTRY else entry
                tallies.append(np.zeros((len(stages), len(KINDS))))
                found = _primitive_operations(block) if kind == "primitive" else _operations(block)
                tallies[-1][stages.index(stage)] = [found[name] for name in KINDS]
                block[-1:-1] = _increment(len(tallies) - 1)
            lines += block
        lines.append(f"@turns = global [{len(tallies)} x i64] zeroinitializer")
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly("\n".join(lines)), machine)
        self._engine.finalize_object()
        self._tallies = np.array(tallies)
        counters = (ctypes.c_int64 * len(tallies)).from_address(self._engine.get_global_value_address("turns"))
        self._turns = np.ctypeslib.as_array(counters)
        self._entry = ctypes.CFUNCTYPE(ctypes.c_int32)(self._engine.get_function_address(entry))
        self.written_operations = int(self._tallies.sum())

    def run(self, *arguments: np.ndarray | int) -> int:
        """Arrays are passed by address, and tables and states as arrays of their packed bytes."""
        return self._entry(*(ctypes.c_void_p(it.ctypes.data) if isinstance(it, np.ndarray) else it for it in arguments))

    def take(self) -> np.ndarray:
        operations = np.tensordot(self._turns, self._tallies, 1)
        self._turns[:] = 0
        return operations


def _optimised(code: str, machine: llvm.TargetMachine) -> str:
    module = llvm.parse_assembly(f'target datalayout = "{DATA_LAYOUT}"\n{code}')
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = options.loop_interleaving = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return re.sub("target datalayout.*", "", str(module))


def _blocks(code: str) -> Iterator[tuple[str, list[str]]]:
    """Each basic block, with its function's name, and the lines between them, with none."""
    function, block = "", []
    for line in re.sub(r"\[\n(.*?)\n\s*\]", lambda cases: f"[{' '.join(cases[1].split())}]", code, flags=re.S).split(
        "\n"
    ):
        if function and line not in ("", "}"):
            block.append(line)
            continue
        if block:
            yield function, block
        yield "", [line]
        header = re.match(r"define .*?@([\w.]+)\(", line)
        function, block = header[1] if header else function if line == "" else "", []


def _increment(block: int) -> list[str]:
    return [
        f"%counter.{block} = getelementptr i64, ptr @turns, i32 {block}",
        f"%before.{block} = load volatile i64, ptr %counter.{block}",
        f"%after.{block} = add i64 %before.{block}, 1",
        f"store volatile i64 %after.{block}, ptr %counter.{block}",
    ]


def _instructions(block: list[str]) -> list[tuple[str, str, str]]:
    """The result, the opcode and the rest of each instruction."""
    return [(found[1], found[2] or found[3], found[4]) for found in map(_INSTRUCTION.match, block) if found]


def _operations(block: list[str]) -> Counter[str]:
    found: Counter[str] = Counter()
    indices: set[str] = set()
    values: set[str] = set()
    for result, opcode, rest in reversed(_instructions(block)):
        # Addressing modes and running pointers absorb the arithmetic that only makes an address.
        addressing = opcode == "getelementptr" or (opcode in INDEXING and result in indices - values)
        (indices if addressing else values).update(re.findall(_NAME, rest))
        if opcode == "br" and rest.startswith(" i1"):
            repeats = "%" + block[0].partition(":")[0] in re.findall(_NAME, rest)
            # A loop of one block is priced whole, with its counting, since compilers unroll it.
            found.update({"loop": 1, "int_add": -2} if repeats else {"branch": 1})
        elif not addressing:
            if opcode not in OPCODES:
                raise LowvqError(f"the counter has no price for LLVM's `{opcode}`")
            found.update(OPCODES[opcode])
    return +found


def _primitive_operations(block: list[str]) -> Counter[str]:
    """The matrix product has a spelling of its own, so its loads and loops are in the price of a multiply-add."""
    products = _operations(block)["int_multiply"]
    return Counter(multiply_add=products if any(opcode == "sext" for _, opcode, _ in _instructions(block)) else 0)
