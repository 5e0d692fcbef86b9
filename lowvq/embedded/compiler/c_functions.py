"""Kernels as C functions, with each local declared where it is first needed."""

from collections import Counter
from collections.abc import Collection, Iterator

from lowvq.embedded.compiler import c_text, tree
from lowvq.embedded.compiler.c_data import Declarations
from lowvq.embedded.compiler.c_expressions import BUILT_INS, SUM, ExpressionWriter
from lowvq.embedded.compiler.c_text import INDENT, TYPES, comment, identifier, wrapped
from lowvq.embedded.compiler.tree import Assign, Block, For, Function, If, Jump, Local, Remark, Statement, While
from lowvq.embedded.compiler.types import Array, Record, Scalar, arrays_in

MOST_NODES_UNROLLED = 54


class FunctionWriter:
    """Writes each function once; specialisations that come out the same share a definition."""

    def __init__(self, declarations: Declarations) -> None:
        self.names: dict[Function, str] = {}
        self.definitions: dict[str, str] = {}
        self.expression = ExpressionWriter(declarations, self.names)
        self._declarations = declarations
        self._claims = c_text.Names("frame_time", "report_word", "tables", *BUILT_INS)

    def write(self, function: Function, is_stage: bool = False) -> None:
        """Its callees must have been written."""
        self._types = {local.name: local.type for local in tree.locals_assigned(*function.body)}
        unread = [name for name, kind in function.parameters.items() if isinstance(kind, Scalar)]
        unread = [name for name in unread if name not in tree.locals_read(*function.body)]
        lines = [f"{INDENT}(void){identifier(name)};" for name in unread]
        lines += self._block(function.body, function.parameters.keys(), INDENT)
        body = _with_spellings(function, "\n".join(lines).strip("\n"))
        parameters = ", ".join(self._parameter(function, *item) for item in function.used_parameters.items())
        name = self.names[function] = self._claims.claim(c_text.function_name(function.name), (parameters, body))
        inside = tree.walk(*(statement for it in tree.functions_under(function) for statement in it.body))
        has_loop = any(isinstance(node, For | While) for node in inside)
        qualifier = "STAGE " if is_stage else "" if has_loop else "INLINE "
        signature = wrapped(f"static {qualifier}{TYPES[function.returns]} {name}({parameters or 'void'})")
        heading = comment(f"{function.file}: {function.summary or function.name}")
        self.definitions.setdefault(name, f"{heading}\n{signature}\n{{\n{body}\n}}")

    def _parameter(self, function: Function, name: str, kind: Scalar | Array | Record) -> str:
        if isinstance(kind, Scalar):
            return f"{TYPES[kind]} {identifier(name)}"
        # Before C23, a pointer to rows does not convert to a pointer to const rows.
        has_rows = any(len(array.shape) > 1 for _, array in arrays_in(kind))
        only_read = not has_rows and all(path[0] != name for path in function.written)
        const = "const " if kind.constant or only_read else ""
        if isinstance(kind, Record):
            return f"{const}{self._declarations.struct(kind)} *restrict {identifier(name)}"
        if has_rows:
            return f"{const}{TYPES[kind.element]} {identifier(name)}[restrict]{self._declarations.inner_sizes(kind)}"
        return f"{const}{TYPES[kind.element]} *restrict {identifier(name)}"

    def _block(self, block: Block, outer: Collection[str], indent: str) -> Iterator[str]:
        assignments = Counter(local.name for local in tree.locals_assigned(*block))
        own = [name for name in assignments if name not in outer and _belongs_to(block, name)]
        declared = set(outer)
        for statement in block:
            fresh = [name for name in own if name not in declared and _assigns(statement, name)]
            declared.update(fresh)
            if fresh and isinstance(statement, Assign):
                const = "const " if assignments[fresh[0]] == 1 else ""
                target, value = self.expression(statement.target), self.expression(statement.value)
                yield wrapped(f"{const}{TYPES[statement.target.type]} {target} = {value};", indent)
                continue
            yield from (f"{indent}{TYPES[self._types[name]]} {identifier(name)};" for name in fresh)
            yield from self._statement(statement, declared, indent)

    def _statement(self, statement: Statement, declared: set[str], indent: str, lead: str = "") -> Iterator[str]:
        match statement:
            case Remark(text):
                yield comment(text, indent) if text else ""
            case Assign(target, value):
                yield wrapped(self.expression.assignment(target, value), indent)
            case Jump(keyword, value):
                yield wrapped(f"return {self.expression(value)};" if value else f"{keyword};", indent)
            case If(test, body, otherwise):
                yield wrapped(f"{lead}if ({self.expression(test)}) {{", indent)
                yield from self._block(body, declared, indent + INDENT)
                if len(otherwise) == 1 and isinstance(otherwise[0], If):
                    yield from self._statement(otherwise[0], declared, indent, "} else ")
                    return
                if otherwise:
                    yield f"{indent}}} else {{"
                    yield from self._block(otherwise, declared, indent + INDENT)
                yield f"{indent}}}"
            case For() | While():
                head = (
                    self._for(statement) if isinstance(statement, For) else f"while ({self.expression(statement.test)})"
                )
                if isinstance(statement, For) and (hint := _unrolling(statement)):
                    yield indent + hint
                yield wrapped(f"{head} {{", indent)
                yield from self._block(statement.body, declared, indent + INDENT)
                yield f"{indent}}}"
            case _:
                yield wrapped(f"{self.expression(statement)};", indent)

    def _for(self, loop: For) -> str:
        counter, step = identifier(loop.counter), loop.stride
        start, stop = f"{counter} = {self.expression(loop.start)}", self.expression(loop.stop, SUM)
        # Python evaluates the limit once, and C on every turn.
        changed = {local.name for local in tree.locals_assigned(*loop.body)}
        if tree.touched(loop.stop) or changed & tree.locals_read(loop.stop):
            start, stop = f"{start}, {counter}_stop = {stop}", f"{counter}_stop"
        advance = {1: "++", -1: "--"}.get(step) or f" += {self.expression(loop.step)}"
        return f"for (int32_t {start}; {counter} {'<' if step > 0 else '>'} {stop}; {counter}{advance})"


def _unrolling(loop: For) -> str:
    """A hint for an innermost loop over integers, if its size or its limits call for one."""
    calls = (node.function for node in tree.walk(*loop.body) if isinstance(node, tree.Call))
    nodes = list(tree.walk(*loop.body, *(line for it in tree.functions_under(*calls) for line in it.body)))
    if any(isinstance(node, For | While) or getattr(node, "type", None) is Scalar.FLOAT for node in nodes):
        return ""
    if len(nodes) > MOST_NODES_UNROLLED or loop.start.value is None:
        return "ROLLED"
    if loop.turns is None:
        return "UNROLLED" if isinstance(loop.stop, Local) and not any(isinstance(it, If) for it in nodes) else ""
    return "UNROLLED" if len(loop.turns) > 4 else ""


def _with_spellings(function: Function, plain: str) -> str:
    if not function.spellings:
        return plain
    branches = (f"if {condition}\n{body}\n" for condition, body in function.spellings.items())
    return f"#{'#el'.join(branches)}#else\n{plain}\n#endif"


def _assigns(statement: Statement, name: str) -> bool:
    return any(local.name == name for local in tree.locals_assigned(statement))


def _needs(block: Block, name: str) -> bool:
    """Whether a block may read the value that a local had before it."""
    for statement in block:
        if isinstance(statement, For) and statement.counter == name:
            continue
        inner = tree.blocks_of(statement).values()
        if name in tree.locals_read(*tree.expressions_of(statement)) or any(_needs(it, name) for it in inner):
            return True
        if isinstance(statement, Assign) and _assigns(statement, name):
            return False
    return False


def _belongs_to(block: Block, name: str) -> bool:
    """Whether this block must declare a local, or can leave that to each of the blocks in it."""
    direct = (statement.target for statement in block if isinstance(statement, Assign))
    return any(isinstance(target, Local) and target.name == name for target in direct) or _needs(block, name)
