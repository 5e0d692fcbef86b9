"""The one kernel with a second spelling in C, for instructions that compilers do not find by themselves."""

from pathlib import Path
from string import Template
from typing import Any

from lowvq.embedded.compiler.c_data import Declarations
from lowvq.embedded.compiler.tree import Function

LANES = 4
SPELLING = Path(__file__).parent.parent / "export/templates/multiply.c"


def is_matrix_product(function: Function) -> bool:
    """`network.multiply`, on rows of whole words, four rows at a time."""
    if (function.file, function.name) != ("network.py", "multiply"):
        return False
    arrays: dict[str, Any] = function.parameters
    elements = tuple(arrays[name].element for name in ("weights", "inputs", "sums"))
    _, rows, columns = arrays["weights"].shape
    whole_words = rows % LANES == columns % LANES == 0 and arrays["inputs"].shape == (columns,)
    return elements == ("int8", "int16", "int32") and whole_words


def with_spelling(function: Function, body: str, declarations: Declarations) -> str:
    """The function's body, after the Arm DSP spelling if it has one."""
    if not is_matrix_product(function):
        return body
    arrays: dict[str, Any] = function.parameters
    rows, columns = (declarations.size(arrays["weights"], axis) for axis in (1, 2))
    return Template(SPELLING.read_text()).substitute(rows=rows, columns=columns, plain=body).rstrip()
