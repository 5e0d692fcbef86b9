"""Expressions in C, with the parentheses that it needs and those that compilers ask for."""

from collections.abc import Mapping

from lowvq.embedded.compiler import c_text
from lowvq.embedded.compiler.c_data import Declarations
from lowvq.embedded.compiler.c_text import TYPES, identifier
from lowvq.embedded.compiler.expressions import COMPARISONS, number
from lowvq.embedded.compiler.tree import Call, Constant, Element, Expression, Function, Local, Operation, Place, Size
from lowvq.embedded.compiler.types import Array, Path
from lowvq.kernels.primitives import PRIMITIVES

SELECT, LOGIC, COMPARISON, BITS, SUM, PRODUCT, UNARY, ATOM = range(8)
LEVELS = {
    "and": LOGIC, "or": LOGIC, **dict.fromkeys(COMPARISONS, COMPARISON),
    **dict.fromkeys(("&", "|", "^", "<<", ">>"), BITS), "+": SUM, "-": SUM,
    **dict.fromkeys(("*", "/", "//", "%"), PRODUCT),
}  # fmt: skip
SPELLINGS = {"and": "&&", "or": "||", "//": "/"}
PREFIXES = {"negate": "-", "not": "!", "~": "~", "float": "(float)", "int": "(int32_t)"}
_INLINE = """/* Even at -Os, a call would cost more than these functions do. */
#ifdef __GNUC__
#define INLINE inline __attribute__((always_inline))
#else
#define INLINE inline
#endif

/* Counting costs as much as a tiny loop's work. Unrolling a larger one only spills its registers. */
#if defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll_count(4)")
#define ROLLED _Pragma("clang loop unroll(disable)")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define UNROLLED _Pragma("GCC unroll 4")
#define ROLLED
#else
#define UNROLLED
#define ROLLED
#endif"""
BUILT_INS = {
    "INLINE": _INLINE,
    "min_float": "static INLINE float min_float(float a, float b) { return a < b ? a : b; }",
    "max_float": "static INLINE float max_float(float a, float b) { return a > b ? a : b; }",
    "min_int": "static INLINE int32_t min_int(int32_t a, int32_t b) { return a < b ? a : b; }",
    "max_int": "static INLINE int32_t max_int(int32_t a, int32_t b) { return a > b ? a : b; }",
    "abs_int": "static INLINE int32_t abs_int(int32_t a) { return a < 0 ? -a : a; }",
    "abs_float": "static INLINE float abs_float(float a) { return MATH(fabsf)(a); }",
    **{primitive.c_name: primitive.c for primitive in PRIMITIVES.values()},
}


class ExpressionWriter:
    def __init__(self, declarations: Declarations, names: Mapping[Function, str]) -> None:
        self.declarations = declarations
        self.built_ins_used: set[str] = {"INLINE"}
        self._names = names

    def __call__(self, node: Expression | Place, at_least: int = SELECT) -> str:
        """In parentheses if it binds less tightly than `at_least`."""
        text, level = self._write(node)
        return text if level >= at_least else f"({text})"

    def _write(self, node: Expression | Place) -> tuple[str, int]:
        match node:
            case Constant(kind, value, ""):
                text = c_text.literal(kind, value)
                return text, UNARY if text.startswith("-") else ATOM
            case Constant():
                return self.declarations.constant(node), ATOM
            case Size(array, axis):
                return self.declarations.size(array, axis), ATOM
            case Local(_, name):
                return identifier(name), ATOM
            case Element(array, path, indices):
                subscripts = "" if array.single and len(path) > 1 else "".join(f"[{self(index)}]" for index in indices)
                return _member(path) + subscripts, ATOM
            case Place(kind, path):
                decays = len(path) == 1 or (isinstance(kind, Array) and not kind.single)
                return ("" if decays else "&") + _member(path), UNARY
            case Call():
                return f"{self._names[node.function]}({', '.join(map(self, node.bound().values()))})", ATOM
        return self._operation(node)

    def _operation(self, node: Operation) -> tuple[str, int]:
        name, operands = node.operator, node.operands
        if name == "select":
            return "{} ? {} : {}".format(*(self(operand, LOGIC) for operand in operands)), SELECT
        if name in PREFIXES:
            return PREFIXES[name] + self(operands[0], ATOM), UNARY
        if name not in LEVELS:
            helper = PRIMITIVES[name].c_name if name in PRIMITIVES else f"{name}_{number(node.type).value}"
            self.built_ins_used.add(helper)
            return f"{helper}({', '.join(map(self, operands))})", ATOM
        level, (left, right) = LEVELS[name], operands
        # Readers and compilers mistrust C's order among bit operators and comparisons, so it is spelt out.
        tight = {BITS: UNARY, COMPARISON: SUM}.get(level, level + 1)
        chained = level >= SUM or (level == LOGIC and getattr(left, "operator", "") == name)
        negated = level == COMPARISON and getattr(left, "operator", "") == "not"
        first = self(left, ATOM if negated else level if chained else tight)
        return f"{first} {SPELLINGS.get(name, name)} {self(right, tight)}", level

    def assignment(self, target: Local | Element, value: Expression) -> str:
        if isinstance(target, Element) and target.array.element in ("int8", "int16"):
            return f"{self(target)} = ({TYPES[target.array.element]}){self(value, UNARY)};"
        if isinstance(value, Operation) and LEVELS.get(value.operator, 0) >= BITS and value.operands[0] == target:
            return f"{self(target)} {SPELLINGS.get(value.operator, value.operator)}= {self(value.operands[1])};"
        return f"{self(target)} = {self(value)};"


def _member(path: Path) -> str:
    root, *fields = map(identifier, path)
    return f"{root}->{'.'.join(fields)}" if fields else root
