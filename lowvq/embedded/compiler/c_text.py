"""Names, numbers, strings and comments as C spells them."""

import math
import re
import textwrap
from collections.abc import Hashable
from typing import Any

import numpy as np

from lowvq.embedded.compiler.types import Scalar

WIDTH = 120
INDENT = "    "
TYPES: dict[Any, str] = {
    Scalar.FLOAT: "float", Scalar.INT: "int32_t", Scalar.BOOL: "bool", None: "void",
    "float32": "float", "int8": "int8_t", "int16": "int16_t", "int32": "int32_t",
}  # fmt: skip
_KEYWORDS = re.compile(
    r"asm|auto|bool|case|char|const|default|do|double|enum|extern|false|float|goto|inline|int|linux|long|register"
    r"|restrict|short|signed|sizeof|static|struct|switch|true|typedef|typeof|union|unix|unsigned|void|volatile"
    r"|NULL|STAGE|INLINE|(UN)?ROLLED|U?INT\d+_M(IN|AX)|SIZE_MAX"
)
_LIBRARY = {*dir(math), "abs", "div", "fmax", "fmin", "free", "index", "main", "rint", "round"}


def identifier(name: str) -> str:
    return f"{name}_" if _KEYWORDS.fullmatch(name) else name


def function_name(name: str) -> str:
    return f"{name}_kernel" if name in _LIBRARY else identifier(name)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


class Names:
    """Gives different things different names, and the same thing the same name."""

    def __init__(self, *taken: str) -> None:
        self._variants: dict[str, list[Hashable]] = {name: [None] for name in taken}

    def claim(self, wanted: str, meaning: Hashable) -> str:
        variants = self._variants.setdefault(wanted, [])
        if meaning not in variants:
            variants.append(meaning)
        return f"{wanted}_v{index + 1}" if (index := variants.index(meaning)) else wanted


def literal(kind: Scalar, value: Any) -> str:
    """A float is the shortest decimal that reads back as the same float32."""
    if kind is Scalar.BOOL:
        return "true" if value else "false"
    if kind is Scalar.FLOAT:
        return f"{np.float32(value)!s}f"
    is_mask = value > 0xFFFF and (value % 256 in (0, 255)) and value % 1000
    return f"0x{value:X}" if is_mask else str(value)


def hex_float(value: float) -> str:
    return re.sub(r"\.?0*p", "p", value.hex()) + "f" if value else f"{value}f"


def string(text: str) -> str:
    """UTF-8, with octal escapes for all that a compiler might read otherwise, trigraphs included."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in text.encode()) + '"'


def comment(text: str, indent: str = "") -> str:
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, WIDTH - len(indent) - 6) or [""]]
    return f"{indent}/* " + "\n".join(f"{indent} * {line}".rstrip() for line in lines)[len(indent) + 3 :] + " */"


def wrapped(line: str, indent: str = "", hanging: str = INDENT * 2) -> str:
    """One statement or list, broken after a comma if it has any and otherwise at a space."""
    if ", " in line:
        line = re.sub(r"(?<!,) ", "\0", line)
    parts = textwrap.wrap(
        line, WIDTH, initial_indent=indent, subsequent_indent=indent + hanging, break_long_words=False,
        break_on_hyphens=False,
    )  # fmt: skip
    return "\n".join(parts).replace("\0", " ")
