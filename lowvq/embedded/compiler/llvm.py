"""Kernels as LLVM's intermediate code, to count or to check. LLVM comes with Numba, and compiles this in a moment."""

from collections.abc import Callable
from itertools import count

import numpy as np
from llvmlite import ir

from lowvq.embedded.compiler.expressions import BOOL, COMPARISONS, FLOAT, INT
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.tree import (
    Assign,
    Block,
    Call,
    Element,
    Expression,
    For,
    Function,
    If,
    Jump,
    Local,
    Operation,
    Place,
    Statement,
    While,
    walk,
)  # fmt: skip
from lowvq.embedded.compiler.types import Path, Scalar
from lowvq.kernels.primitives import PRIMITIVES

TYPES = {
    FLOAT: "float", INT: "i32", BOOL: "i32", None: "void",
    "float32": "float", "int8": "i8", "int16": "i16", "int32": "i32",
}  # fmt: skip
FLOAT_OPCODES = {
    "+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv",
    "<": "fcmp olt", "<=": "fcmp ole", ">": "fcmp ogt", ">=": "fcmp oge", "==": "fcmp oeq", "!=": "fcmp une",
}  # fmt: skip
INT_OPCODES = {
    "+": "add nsw", "-": "sub nsw", "*": "mul nsw", "//": "sdiv", "%": "srem", "<<": "shl", ">>": "ashr", "&": "and",
    "|": "or", "^": "xor",
    "<": "icmp slt", "<=": "icmp sle", ">": "icmp sgt", ">=": "icmp sge", "==": "icmp eq", "!=": "icmp ne",
}  # fmt: skip
UNARY = {
    ("negate", FLOAT): "fneg float {}", ("negate", INT): "sub nsw i32 0, {}", ("~", INT): "xor i32 {}, -1",
    ("abs", FLOAT): "call float @llvm.fabs.f32(float {})", ("abs", INT): "call i32 @llvm.abs.i32(i32 {}, i1 true)",
    ("float", INT): "sitofp i32 {} to float",
    ("int", FLOAT): "fptosi float {} to i32", ("int", INT): "add i32 {}, 0",
}  # fmt: skip
DECLARATIONS = """declare float @llvm.fabs.f32(float)
declare i32 @llvm.abs.i32(i32, i1)"""
MOST_TURNS_UNROLLED = 4  # any compiler writes out so short a loop
ENTRY = "entry"


def primitive_definitions() -> str:
    module, numbers = ir.Module(), {int: ir.IntType(32), float: ir.FloatType()}
    for name, primitive in PRIMITIVES.items():
        kind = ir.FunctionType(numbers[primitive.gives], [numbers[it] for it in primitive.takes])
        function = ir.Function(module, kind, f"primitive.{name}")
        function.linkage = "internal"
        function.attributes.add("alwaysinline")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(primitive.build(builder, *function.args))
    return "\n".join(map(str, module.functions))


def intermediate_code(
    root: Function, layout: Layout, stage: str, stage_of: Callable[[Call], str | None], writer: Callable | None = None
) -> str:
    """Each function is named "stage.kind.number". Only ENTRY, the stages and the matrix product outlast inlining."""
    names: dict[tuple[Function, str, str], str] = {}
    definitions = [DECLARATIONS, primitive_definitions()]

    def define(function: Function, stage: str, kind: str) -> str:
        def callee(call: Call) -> str:
            own = stage_of(call) if kind != "stage" and stage == first_stage else None
            plain = "primitive" if call.function.spellings else "inline"
            return define(call.function, own or stage, "stage" if own else plain)

        if (function, stage, kind) not in names:
            name = names[function, stage, kind] = f"{stage}.{kind}.{len(names)}"
            linkage = "" if kind == ENTRY else "internal"
            inlining = "alwaysinline" if kind == "inline" else "noinline"
            signature, body = (writer or FunctionCode)(function, layout, callee).text(name)
            definitions.append(f'define {linkage} {signature} {inlining} "no-builtins" {{\n{body}\n}}')
        return names[function, stage, kind]

    first_stage = stage
    define(root, stage, ENTRY)
    return "\n".join(definitions)


class FunctionCode:
    def __init__(self, function: Function, layout: Layout, callee: Callable[[Call], str]) -> None:
        self._function, self._layout, self._callee = function, layout, callee
        self._lines: list[str] = []
        self._variables: dict[str, str] = {}
        self._numbers = count()
        self._loops: list[dict[str, str]] = []  # where `break` and `continue` go

    def text(self, name: str) -> tuple[str, str]:
        function, parameters = self._function, []
        for parameter, kind in function.used_parameters.items():
            parameters.append(f"{TYPES[kind] if isinstance(kind, Scalar) else 'ptr noalias'} %{parameter}.given")
            if isinstance(kind, Scalar):
                self._store(Local(kind, parameter), f"%{parameter}.given")
        self._block(function.body)
        self._lines.append("unreachable" if function.returns else "ret void")
        slots = [f"{slot} = alloca {kind}" for slot, kind in self._variables.items()]
        return f"{TYPES[function.returns]} @{name}({', '.join(parameters)})", "\n".join(slots + self._lines)

    def _emit(self, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name

    def _labels(self, how_many: int) -> list[str]:
        return [f"b{next(self._numbers)}" for _ in range(how_many)]

    def _go(self, target: str, then: str) -> None:
        self._lines += [f"br label %{target}", f"{then}:"]

    def _branch(self, test: str, taken: str, otherwise: str) -> None:
        self._lines += [
            f"br i1 {self._emit(f'icmp ne i32 {test}, 0')}, label %{taken}, label %{otherwise}",
            f"{taken}:",
        ]

    def _block(self, block: Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, statement: Statement) -> None:
        match statement:
            case Assign(target, value):
                self._store(target, self._value(value))
            case If(test, body, otherwise):
                first, second, end = self._labels(3)
                self._branch(self._value(test), first, second)
                self._block(body)
                self._go(end, second)
                self._block(otherwise)
                self._go(end, end)
            case For():
                self._for(statement)
            case While(test, body):
                self._loop(lambda: self._value(test), body, ())
            case Jump("return", value):
                result = f"{TYPES[value.type]} {self._value(value)}" if value else "void"
                self._lines += [f"ret {result}", f"{self._labels(1)[0]}:"]
            case Jump(keyword):
                self._go(self._loops[-1][keyword], *self._labels(1))
            case Call():
                self._value(statement)

    def _for(self, loop: For) -> None:
        counter = Local(INT, loop.counter)
        plain = not any(isinstance(node, Jump | For | While) for node in walk(*loop.body))
        if loop.turns and len(loop.turns) <= MOST_TURNS_UNROLLED and plain:
            for turn in loop.turns:
                self._store(counter, str(turn))
                self._block(loop.body)
            return
        start, stop = self._value(loop.start), self._value(loop.stop)
        self._store(counter, start)
        test = "<" if loop.stride > 0 else ">"
        advance = Assign(counter, Operation(INT, "+", (counter, loop.step)))
        self._loop(lambda: self._binary(test, INT, self._value(counter), stop), loop.body, (advance,))

    def _loop(self, test: Callable[[], str], body: Block, advance: Block) -> None:
        head, inside, again, end = self._labels(4)
        self._go(head, head)
        self._branch(test(), inside, end)
        self._loops.append({"break": end, "continue": again})
        self._block(body)
        self._loops.pop()
        self._go(again, again)
        self._block(advance)
        self._go(head, end)

    def _pointer(self, path: Path) -> str:
        offset = self._layout.offset(self._function.parameters[path[0]], path[1:])
        return self._emit(f"getelementptr inbounds i8, ptr %{path[0]}.given, i32 {offset}")

    def _address(self, target: Local | Element) -> tuple[str, str]:
        """A pointer, and the type that it points to."""
        if isinstance(target, Local):
            slot = f"%{target.name}.{TYPES[target.type]}"
            return slot, self._variables.setdefault(slot, TYPES[target.type])
        shape = element = TYPES[target.array.element]
        for size in reversed(target.array.shape):
            shape = f"[{size} x {shape}]"
        indices = "".join(f", i32 {self._index(target, axis)}" for axis in range(len(target.indices)))
        return self._emit(f"getelementptr inbounds {shape}, ptr {self._pointer(target.path)}, i32 0{indices}"), element

    def _index(self, element: Element, axis: int) -> str:
        return self._value(element.indices[axis])

    def _store(self, target: Local | Element, value: str) -> None:
        address, kind = self._address(target)
        if kind != TYPES[target.type]:
            value = self._emit(f"trunc i32 {value} to {kind}")
        self._lines.append(f"store {kind} {value}, ptr {address}")

    def _value(self, node: Expression) -> str:
        if node.value is not None:
            return f"0x{np.float64(node.value).view(np.uint64):016X}" if node.type is FLOAT else str(int(node.value))
        if isinstance(node, Local | Element):
            address, kind = self._address(node)
            value = self._emit(f"load {kind}, ptr {address}")
            return value if kind == TYPES[node.type] else self._emit(f"sext {kind} {value} to i32")
        if isinstance(node, Call):
            arguments = [
                f"ptr {self._pointer(it.path)}" if isinstance(it, Place) else f"{TYPES[it.type]} {self._value(it)}"
                for it in node.bound().values()
            ]
            call = f"call {TYPES[node.type]} @{self._callee(node)}({', '.join(arguments)})"
            if node.type:
                return self._emit(call)
            self._lines.append(call)
            return ""
        assert isinstance(node, Operation)
        return self._lazy(node) if node.operator in ("select", "and", "or") else self._operation(node)

    def _lazy(self, node: Operation) -> str:
        """An operation that evaluates only some of its operands."""
        result = Local(node.type, f"choice.{next(self._numbers)}")
        test, *arms = node.operands
        if node.operator == "select":
            self._statement(If(test, (Assign(result, arms[0]),), (Assign(result, arms[1]),)))
        else:
            rest: Block = (Assign(result, arms[0]),)
            self._block(
                (Assign(result, test), If(result, rest, ()) if node.operator == "and" else If(result, (), rest))
            )
        return self._value(result)

    def _operation(self, node: Operation) -> str:
        kind = FLOAT if node.operands[0].type is FLOAT else INT
        return self._applied(node, kind, [self._value(operand) for operand in node.operands])

    def _applied(self, node: Operation, kind: Scalar, values: list[str]) -> str:
        if node.operator == "not":
            return self._binary("==", INT, values[0], "0")
        if node.operator in PRIMITIVES:
            arguments = ", ".join(f"{TYPES[kind]} {value}" for value in values)
            return self._emit(f"call {TYPES[node.type]} @primitive.{node.operator}({arguments})")
        if len(values) == 1:
            return self._emit(UNARY[node.operator, kind].format(*values))
        if node.operator in ("min", "max"):
            first = self._emit(f"icmp ne i32 {self._binary('<' if node.operator == 'min' else '>', kind, *values)}, 0")
            return self._emit(f"select i1 {first}, {TYPES[kind]} {values[0]}, {TYPES[kind]} {values[1]}")
        return self._binary(node.operator, kind, *values)

    def _binary(self, operator: str, kind: Scalar, left: str, right: str) -> str:
        result = self._emit(
            f"{(FLOAT_OPCODES if kind is FLOAT else INT_OPCODES)[operator]} {TYPES[kind]} {left}, {right}"
        )
        return self._emit(f"zext i1 {result} to i32") if operator in COMPARISONS else result
