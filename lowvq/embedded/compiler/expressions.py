"""Give each expression of a kernel its type, and its value where the settings decide it."""

import ast
import operator
from collections.abc import Callable
from itertools import pairwise, permutations
from types import ModuleType
from typing import Any

import numpy as np

from lowvq.embedded.compiler import tree
from lowvq.embedded.compiler.source import source_of
from lowvq.embedded.compiler.tree import Call, Constant, Element, Expression, Function, Local, Operation, Place, Size
from lowvq.embedded.compiler.types import Array, Record, Scalar, Setting, Unusable, scalar_of
from lowvq.kernels.language import Kernel, Role
from lowvq.kernels.primitives import PRIMITIVES, Primitive

FLOAT, INT, BOOL = Scalar.FLOAT, Scalar.INT, Scalar.BOOL
SPELLINGS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.USub: "negate", ast.Invert: "~", ast.Not: "not", ast.And: "and", ast.Or: "or",
}  # fmt: skip
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
FOLDS: dict[str, Callable] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift, "&": operator.and_, "|": operator.or_,
    "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne, "negate": operator.neg, "not": operator.not_, "min": min, "max": max, "abs": abs,
    "float": np.float32, "int": int, "~": operator.invert,
}  # fmt: skip
# What an operator takes and gives; None is "the same on both sides". The rest take floats or ints.
SIGNATURES: dict[str, tuple[Scalar | None, Scalar | None]] = {
    **dict.fromkeys(("//", "%", "<<", ">>", "&", "|", "^", "~"), (INT, INT)),
    **dict.fromkeys(COMPARISONS, (None, BOOL)),
    **{name: (Scalar(it.takes[0].__name__), Scalar(it.gives.__name__)) for name, it in PRIMITIVES.items()},
    "/": (FLOAT, FLOAT), "float": (None, FLOAT), "int": (None, INT), "not": (INT, BOOL),
}  # fmt: skip
BUILT_INS = {"min": 2, "max": 2, "abs": 1, "float": 1, "int": 1}  # and how many arguments each takes


def number(kind: Scalar) -> Scalar:
    """A bool counts as an int."""
    return FLOAT if kind is FLOAT else INT


class Expressions:
    """The expressions of one kernel. `names` holds the parameters and locals that are certainly set."""

    def __init__(self, kernel: Kernel, specialise: Callable[[Kernel, tuple], Function]) -> None:
        self.source = source_of(kernel.source)
        self.refuse = self.source.refuse
        self.names: dict[str, Local | Place] = {}
        self.spellings = kernel.spellings
        self._code = kernel.source.__code__
        self._globals = kernel.source.__globals__
        self._specialise = specialise

    def scalar(self, node: ast.expr) -> Expression:
        found = self.any(node)
        if isinstance(found, Place) or found.type is None:
            self.refuse(node, f"`{ast.unparse(node)}` is not a number")
        return found

    def test(self, node: ast.expr) -> Expression:
        found = self.scalar(node)
        if found.type is FLOAT:
            self.refuse(node, "a float is not a truth value: compare it")
        return found if found.type is BOOL else self.operation(node, "!=", found, Constant(INT, 0))

    def any(self, node: ast.expr) -> Expression | Place:
        match node:
            case ast.Constant() | ast.BinOp() | ast.UnaryOp() if _only_literals(node):
                # Python folds these in float64 before Numba sees them.
                return self._constant(node, eval(compile(ast.Expression(node), "", "eval")))
            case ast.Name(name):
                return self._name(node, name)
            case ast.Attribute():
                return self._field(node)
            case ast.Subscript(ast.Attribute(array, "shape"), axis):
                return self._size(node, array, self.scalar(axis).value)
            case ast.Subscript():
                return self.element(node)
            case ast.BinOp(left, op, right) if type(op) in SPELLINGS:
                return self.operation(node, SPELLINGS[type(op)], self.scalar(left), self.scalar(right))
            case ast.UnaryOp(op, operand) if type(op) in SPELLINGS:
                return self.operation(node, SPELLINGS[type(op)], self.scalar(operand))
            case ast.Compare(left, ops, rest) if all(type(op) in SPELLINGS for op in ops):
                sides = [self.scalar(side) for side in (left, *rest)]
                self.check_order(node, *sides, *sides[1:-1])
                pairs = zip(ops, pairwise(sides), strict=True)
                return _logic("and", (self.operation(node, SPELLINGS[type(op)], *pair) for op, pair in pairs))
            case ast.BoolOp(op, values):
                return _logic(SPELLINGS[type(op)], map(self._truth, values))
            case ast.IfExp():
                return self._select(node)
            case ast.Call(keywords=[]):
                return self._call(node)
        self.refuse(node, f"`{ast.unparse(node):.60}` is not in the kernel language")

    def operation(self, node: ast.AST, name: str, *operands: Expression) -> Expression:
        takes, gives = SIGNATURES.get(name, (None, None))
        kinds = {number(operand.type) for operand in operands}
        if len(kinds) > 1:
            self.refuse(node, f"`{name}` mixes a float with an int, which Numba does in float64: use float() or int()")
        kind = kinds.pop()
        if takes not in (None, kind):
            self.refuse(node, f"`{name}` does not take {kind.value}s")
        if name == operands[0].type.value:
            return operands[0]
        if name in ("&", "|", "^") and all(operand.type is BOOL for operand in operands):
            gives = BOOL
        self.check_order(node, *operands)
        values = [operand.value for operand in operands]
        if name in ("/", "//", "%") and values[1] == 0:
            self.refuse(node, "division by zero")
        if name in ("//", "%", "<<") and any(value is not None and value < 0 for value in values):
            self.refuse(node, f"`{name}` of a negative number differs between Python and C")
        folded = name in FOLDS and None not in values
        value = self._constant(node, FOLDS[name](*values)).value if folded else None
        return Operation(gives or kind, name, operands, value)

    def check_order(self, node: ast.AST, *parts: Expression) -> None:
        """C evaluates operands in any order."""
        for first, second in permutations(parts, 2):
            if (changed := tree.written(first)) and (both := changed & tree.touched(second)):
                self.refuse(node, f"a call changes `{'.'.join(min(both))}` while this line uses it: split the line")

    def element(self, node: ast.Subscript) -> Element:
        array, path = self._array(node.value)
        written = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if len(written) != len(array.shape) or any(isinstance(index, ast.Slice) for index in written):
            self.refuse(node, f"slices are not in the kernel language: give {len(array.shape)} whole indices")
        indices = tuple(map(self.scalar, written))
        for index, size in zip(indices, array.shape, strict=True):
            if index.type is not INT:
                self.refuse(node, "an index must be an int")
            if index.value is not None and not 0 <= index.value < size:
                self.refuse(node, f"index {index.value} is outside 0 to {size - 1}")
        self.check_order(node, *indices)
        return Element(array, path, indices)

    def _array(self, node: ast.expr) -> tuple[Array, tuple[str, ...]]:
        place = self.any(node)
        if not (isinstance(place, Place) and isinstance(place.type, Array)):
            self.refuse(node, f"`{ast.unparse(node)}` is not an array")
        return place.type, place.path

    def _size(self, node: ast.expr, of: ast.expr, axis: int | None) -> Size:
        array, _ = self._array(of)
        if axis is None or axis not in range(len(array.shape)):
            self.refuse(node, f"the axis must be a constant from 0 to {len(array.shape) - 1}")
        return Size(array, axis)

    def _constant(self, node: ast.AST, value: Any, name: str = "", note: str = "") -> Constant:
        value = np.float32(value) if isinstance(value, float) else value
        if not (kind := scalar_of(value)):
            self.refuse(node, f"{name or repr(value)} is not a finite 32-bit number")
        return Constant(kind, {FLOAT: np.float32, INT: int, BOOL: bool}[kind](value), name, note)

    def _global(self, node: ast.expr) -> Any:
        """What a name outside the kernel stands for, or None."""
        if isinstance(node, ast.Name) and node.id not in self._code.co_varnames:
            return self._globals.get(node.id)
        if isinstance(node, ast.Attribute) and isinstance(module := self._global(node.value), ModuleType):
            return getattr(module, node.attr, None)
        return None

    def _name(self, node: ast.expr, name: str) -> Expression | Place:
        if name in self.names:
            return self.names[name]
        if name in self._code.co_varnames:
            self.refuse(node, f"`{name}` may not be set here")
        if name == "VECTORISED":  # true only on the host
            return Constant(BOOL, False)
        return self._constant(node, self._global(node), name, self.source.note_on_constant(name))

    def _field(self, node: ast.Attribute) -> Expression | Place:
        if (value := self._global(node)) is not None:
            return self._constant(node, value, node.attr)
        owner = self.any(node.value)
        if not (isinstance(owner, Place) and isinstance(owner.type, Record) and node.attr in dict(owner.type.fields)):
            self.refuse(node, f"`{ast.unparse(node)}` is not a field of a NamedTuple")
        member = owner.type[node.attr]
        if isinstance(member, Unusable):
            self.refuse(node, f"`{ast.unparse(node)}` {member.reason}")
        if isinstance(member, Setting):
            return self._constant(node, member.value, member.name.upper(), member.note)
        return Place(member, (*owner.path, node.attr))

    def _truth(self, node: ast.expr) -> Expression:
        if (found := self.scalar(node)).type is not BOOL:
            self.refuse(node, "`and` and `or` take comparisons: Python gives the operand where C gives 1")
        return found

    def _select(self, node: ast.IfExp) -> Expression:
        test = self.test(node.test)
        if test.value is not None:
            return self.scalar(node.body if test.value else node.orelse)
        first, second = self.scalar(node.body), self.scalar(node.orelse)
        if number(first.type) is not number(second.type):
            self.refuse(node, "one branch is a float and the other an int")
        return Operation(first.type if first.type is second.type else INT, "select", (test, first, second))

    def _call(self, node: ast.Call) -> Expression:
        name, callee = ast.unparse(node.func), self._global(node.func)
        if isinstance(callee, Kernel | Role):
            return self._kernel_call(node, callee)
        if callee is None and name == "len" and len(node.args) == 1:
            return self._size(node, node.args[0], 0)
        if callee is None and BUILT_INS.get(name) == len(node.args):
            return self.operation(node, name, *map(self.scalar, node.args))
        if isinstance(callee, Primitive) and len(node.args) == len(callee.takes):
            return self.operation(node, callee.__name__, *map(self.scalar, node.args))
        self.refuse(node, f"`{ast.unparse(node):.60}` calls neither a kernel nor a built-in of the language")

    def _kernel_call(self, node: ast.Call, callee: Kernel | Role) -> Call:
        arguments = tuple(self.any(argument) for argument in node.args)
        if isinstance(callee, Role):
            tables = _kind_of(arguments[0].type)
            if tables not in callee.kernels:
                self.refuse(node, f"no kernel plays `{ast.unparse(node.func)}` for `{ast.unparse(node.args[0])}`")
            callee = callee.kernels[tables]
        if len(arguments) != callee.source.__code__.co_argcount:
            self.refuse(node, f"`{ast.unparse(node.func)}` takes {callee.source.__code__.co_argcount} arguments")
        try:
            function = self._specialise(callee, tuple(argument.type for argument in arguments))
        except RecursionError:
            self.refuse(node, "recursion has no bounded stack")
        call = Call(function.returns, function, arguments)
        self.check_order(node, *tree.expressions_of(call))
        for path in sorted(function.written):
            if shared := call.outside([path]) & call.outside(function.touched - {path}):
                self.refuse(
                    node, f"`{'.'.join(shared.pop())}` is written, and reaches the kernel through two arguments"
                )
        return call


def _kind_of(given: Scalar | Array | Record) -> Any:
    """What a role goes by."""
    if isinstance(given, Scalar):
        return float if given is FLOAT else int
    return given.element if isinstance(given, Array) else given.python_class


def _only_literals(node: ast.expr) -> bool:
    parts = (part for part in ast.walk(node) if isinstance(part, ast.expr))
    return all(isinstance(part, ast.Constant | ast.BinOp | ast.UnaryOp) for part in parts)


def _logic(name: str, terms: Any) -> Expression:
    """`and` or `or`, less the terms that the settings decide. Those after a deciding one are never looked at."""
    decides = name == "or"
    result: Expression | None = None
    for term in terms:
        if term.value is None:
            result = term if result is None else Operation(BOOL, name, (result, term))
        elif term.value == decides:
            return Operation(BOOL, name, (result, term)) if result and tree.written(result) else Constant(BOOL, decides)
    return result or Constant(BOOL, not decides)
