"""The checking back end: a kernel's own code, with a test at each place where C and Numba could part ways."""

import ctypes
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from lowvq.embedded.compiler.expressions import FLOAT, INT
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.llvm import ENTRY, FunctionCode, intermediate_code
from lowvq.embedded.compiler.source import KernelError
from lowvq.embedded.compiler.tree import Element, Function, Local, Operation
from lowvq.embedded.compiler.types import Scalar
from lowvq.kernels.primitives import PRIMITIVES

INT32 = range(-(2**31), 2**31)
POSITIVE, NOT_NEGATIVE, SHIFTS = range(1, 2**31), range(2**31), range(32)
OPERANDS = {
    "//": (NOT_NEGATIVE, POSITIVE),
    "%": (NOT_NEGATIVE, POSITIVE),
    "<<": (NOT_NEGATIVE, SHIFTS),
    ">>": (INT32, SHIFTS),
}
WIDE_OPCODES = {"+": "add", "-": "sub", "*": "mul", "<<": "shl"}
# The first fault is kept, and the run goes on with a harmless value.
WITHIN = """
declare i64 @llvm.fptosi.sat.i64.f32(float)
@fault = global [2 x i64] zeroinitializer
define internal i32 @within(i64 %value, i64 %start, i64 %stop, i64 %check) {
  %low = icmp slt i64 %value, %start
  %high = icmp sge i64 %value, %stop
  %outside = or i1 %low, %high
  br i1 %outside, label %faulty, label %fine
faulty:
  %earlier = load i64, ptr @fault
  %is_first = icmp eq i64 %earlier, 0
  br i1 %is_first, label %first, label %fine
first:
  store i64 %check, ptr @fault
  store i64 %value, ptr getelementptr (i64, ptr @fault, i32 1)
  br label %fine
fine:
  %kept = select i1 %outside, i64 %start, i64 %value
  %narrow = trunc i64 %kept to i32
  ret i32 %narrow
}"""


class Checker:
    """Runs a kernel on packed memory. Raises KernelError for an overflow, a bad index or an operand out of range."""

    def __init__(self, function: Function, layout: Layout) -> None:
        self._checks: list[str] = []
        code = intermediate_code(function, layout, "all", lambda _: None, lambda *it: _CheckedCode(self._checks, *it))
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(code + WITHIN), machine)
        self._engine.finalize_object()
        self._entry = ctypes.CFUNCTYPE(ctypes.c_int32)(self._engine.get_function_address(f"all.{ENTRY}.0"))
        self._fault = (ctypes.c_int64 * 2).from_address(self._engine.get_global_value_address("fault"))

    def run(self, *arguments: np.ndarray | int) -> int:
        self._fault[0] = 0
        result = self._entry(*(it.ctypes if isinstance(it, np.ndarray) else it for it in arguments))
        check, value = self._fault
        if check:
            raise KernelError(self._checks[check - 1].format(value))
        return result


class _CheckedCode(FunctionCode):
    def __init__(self, checks: list[str], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._checks = checks

    def _wide(self, value: str) -> str:
        return self._emit(f"sext i32 {value} to i64")

    def _within(self, wide: str, limits: range, what: str) -> str:
        where = f"{self._function.file}, {self._function.name}"
        self._checks.append(f"{where}: {what} is {{}}, outside {limits.start} to {limits.stop - 1}")
        return self._emit(
            f"call i32 @within(i64 {wide}, i64 {limits.start}, i64 {limits.stop}, i64 {len(self._checks)})"
        )

    def _index(self, element: Element, axis: int) -> str:
        index = self._wide(super()._index(element, axis))
        return self._within(index, range(element.array.shape[axis]), f"an index of `{'.'.join(element.path)}`")

    def _store(self, target: Local | Element, value: str) -> None:
        if isinstance(target, Element) and target.type is INT:
            limits = np.iinfo(target.array.element)
            what = f"a value for `{'.'.join(target.path)}`"
            value = self._within(self._wide(value), range(limits.min, limits.max + 1), what)
        super()._store(target, value)

    def _binary(self, operator: str, kind: Scalar, left: str, right: str) -> str:
        if kind is FLOAT:
            return super()._binary(operator, kind, left, right)
        if operator in OPERANDS:
            sides = zip((left, right), OPERANDS[operator], strict=True)
            left, right = (self._within(self._wide(it), limits, f"an operand of `{operator}`") for it, limits in sides)
        if operator not in WIDE_OPCODES:
            return super()._binary(operator, kind, left, right)
        exact = self._emit(f"{WIDE_OPCODES[operator]} i64 {self._wide(left)}, {self._wide(right)}")
        return self._within(exact, INT32, f"the result of `{operator}`")

    def _applied(self, node: Operation, kind: Scalar, values: list[str]) -> str:
        what = f"an operand of `{node.operator}`"
        if node.operator == "int" and kind is FLOAT:
            return self._within(self._emit(f"call i64 @llvm.fptosi.sat.i64.f32(float {values[0]})"), INT32, what)
        if node.operator in ("negate", "abs") and kind is INT:
            self._within(self._wide(values[0]), INT32[1:], what)
        if node.operator in PRIMITIVES and (limits := PRIMITIVES[node.operator].last_within):
            self._within(self._wide(values[-1]), limits, what)
        return super()._applied(node, kind, values)
