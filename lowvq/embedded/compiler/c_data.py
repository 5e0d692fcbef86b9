"""C's declarations: named constants, a struct for each NamedTuple, and the tables' values."""

from typing import Any

import numpy as np

from lowvq.embedded.compiler import c_text
from lowvq.embedded.compiler.c_text import INDENT, TYPES, Names, comment, identifier
from lowvq.embedded.compiler.layout import Layout, spare_rows
from lowvq.embedded.compiler.source import class_summary, declared_fields
from lowvq.embedded.compiler.tree import Constant
from lowvq.embedded.compiler.types import Array, Record, Scalar

AXES = {1: ("LEN",), 2: ("ROWS", "COLS")}


class Declarations:
    """Collects what the code asks for. The state's sizes and structs are public, so their names start with `prefix`."""

    def __init__(self, layout: Layout, prefix: str) -> None:
        self.layout = layout
        self.prefix = prefix
        self.public_constants: dict[str, str] = {}
        self.public_structs: dict[str, str] = {}
        self.private_constants: dict[str, str] = {}
        self.private_structs: dict[str, str] = {}
        self._names = Names(f"{prefix}_word", f"{prefix}_state", f"{prefix}_listener")
        self._struct_names: dict[Record, str] = {}

    def constant(self, constant: Constant, public: bool = False) -> str:
        text = c_text.literal(constant.type, constant.value)
        name = self._names.claim(identifier(constant.name), text)
        definition = f"#define {name} ({text})" if text.startswith("-") else f"#define {name} {text}"
        definitions = self.public_constants if public else self.private_constants
        if constant.note or name not in definitions:
            definitions[name] = definition + _note(constant.note)
        return name

    def size(self, array: Array, axis: int) -> str:
        suffix = AXES[len(array.shape)][axis] if len(array.shape) in AXES else f"DIM{axis}"
        name = f"{array.name}_{suffix}" if array.constant else f"{self.prefix}_{array.name}_{suffix}"
        return self.constant(Constant(Scalar.INT, array.shape[axis], name.upper()), public=not array.constant)

    def inner_sizes(self, array: Array) -> str:
        return "".join(f"[{self.size(array, axis)}]" for axis in range(1, len(array.shape)))

    def struct(self, record: Record) -> str:
        """The name of a NamedTuple's struct. Those that differ only in their settings share one."""
        if record not in self._struct_names:
            fields = self.layout.fields(record)
            shape = tuple((name, self.struct(it) if isinstance(it, Record) else it) for name, it in fields.items())
            wanted = c_text.snake_case(record.python_class.__name__)
            name = self._names.claim(f"{wanted}_tables" if record.constant else f"{self.prefix}_{wanted}", shape)
            self._struct_names[record] = name
            structs = self.private_structs if record.constant else self.public_structs
            if name not in structs:
                structs[name] = self._definition(name, record)
        return self._struct_names[record]

    def _definition(self, name: str, record: Record) -> str:
        declared = declared_fields(record.python_class)
        lines = [comment(summary)] if (summary := class_summary(record.python_class)) else []
        lines.append("typedef struct {")
        for field, member in self.layout.fields(record).items():
            lines.append(f"{INDENT}{self._member(identifier(field), member)};{_note(declared[field][1])}")
        return "\n".join([*lines, f"}} {name};"])

    def _member(self, name: str, member: Array | Record) -> str:
        if isinstance(member, Record):
            return f"{self.struct(member)} {name}"
        if member.single:
            return f"{TYPES[member.element]} {name}"
        spare = f" + {spare_rows(member)}" if spare_rows(member) else ""
        return f"{TYPES[member.element]} {name}[{self.size(member, 0)}{spare}]{self.inner_sizes(member)}"

    def initialiser(self, member: Array | Record, value: Any, indent: str = "") -> str:
        if isinstance(member, Array):
            filled = value if len(value) else np.zeros((1, *value.shape[1:]), value.dtype)
            return _numbers(value)[0] if member.single else array_initialiser(filled, indent)
        fields = self.layout.fields(member).items()
        inner = indent + INDENT
        lines = (f"{inner}.{identifier(k)} = {self.initialiser(it, getattr(value, k), inner)},\n" for k, it in fields)
        return f"{{\n{''.join(lines)}{indent}}}"


def _note(text: str) -> str:
    return f"  {comment(text)}" if text else ""


def _numbers(values: np.ndarray) -> list[str]:
    return [c_text.hex_float(value) if isinstance(value, float) else str(value) for value in values.tolist()]


def array_initialiser(values: np.ndarray, indent: str = "") -> str:
    """Braces within braces, with floats in hexadecimal, which is exact."""
    inner = indent + INDENT
    if values.ndim > 1:
        return "{\n" + "".join(f"{inner}{array_initialiser(row, inner)},\n" for row in values) + indent + "}"
    numbers = _numbers(values)
    if len(row := ", ".join(numbers)) + len(inner) < c_text.WIDTH - 16:
        return f"{{{row}}}"
    across = (c_text.WIDTH - len(inner)) // (max(map(len, numbers)) + 2)
    lines = (f"{inner}{', '.join(numbers[at : at + across])},\n" for at in range(0, len(numbers), across))
    return f"{{\n{''.join(lines)}{indent}}}"
