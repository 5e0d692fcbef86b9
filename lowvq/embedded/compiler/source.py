"""Kernels' source text: syntax trees, comments, and errors that point into them."""

import ast
import inspect
import io
import tokenize
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from lowvq.errors import LowvqError


class KernelError(LowvqError):
    """A kernel breaks a rule of the language."""


class Source:
    """One Python file."""

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        text = self.path.read_text(encoding="utf-8")
        self.lines = text.splitlines()
        self.tree = ast.parse(text)
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        self._comments = {
            token.start[0]: token.string.lstrip("# ")
            for token in tokens
            if token.type == tokenize.COMMENT and not token.string.startswith(("# noqa", "# type:", "# fmt:"))
        }

    def definition(self, name: str, first_line: int = 0) -> Any:
        """The first function or class of this name from `first_line` on."""
        definitions = (node for node in ast.walk(self.tree) if isinstance(node, ast.FunctionDef | ast.ClassDef))
        found = (node for node in definitions if node.name == name and node.lineno >= first_line)
        return min(found, key=lambda node: node.lineno)

    def comment_on(self, line: int) -> str:
        return self._comments.get(line, "")

    def remarks_before(self, line: int) -> list[str]:
        """The comments just above a line, with "" for a blank line."""
        first = line
        while first > 1 and self.lines[first - 2].strip()[:1] in ("", "#"):
            first -= 1
        return [self.comment_on(above) for above in range(first, line)]

    def note_on_constant(self, name: str) -> str:
        for node in self.tree.body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
                return self.comment_on(node.lineno)
        return ""

    def refuse(self, node: Any, reason: str) -> NoReturn:
        raise KernelError(f"{self.path}:{node.lineno}: {reason}")


_read = cache(Source)


def source_of(definition: Any) -> Source:
    return _read(inspect.getfile(definition))


@cache
def declared_fields(python_class: type) -> dict[str, tuple[str, str]]:
    """The annotation and the comment of each field of a NamedTuple, as written."""
    source = source_of(python_class)
    return {
        ast.unparse(node.target): (ast.unparse(node.annotation), source.comment_on(node.lineno))
        for node in source.definition(python_class.__name__).body
        if isinstance(node, ast.AnnAssign)
    }


def class_summary(python_class: type) -> str:
    return ast.get_docstring(source_of(python_class).definition(python_class.__name__)) or ""
