"""Turn a kernel's statements into the typed tree, for one set of argument types."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lowvq.embedded.compiler import tree
from lowvq.embedded.compiler.expressions import INT, SPELLINGS, Expressions, number
from lowvq.embedded.compiler.tree import Assign, Block, Constant, Function, Jump, Local, Place, Remark, Statement
from lowvq.embedded.compiler.types import Scalar
from lowvq.kernels.language import Kernel


class Frontend:
    """Translates kernels, each once for each set of argument types."""

    def __init__(self) -> None:
        self.functions: dict[tuple[Kernel, tuple], Function] = {}
        self._open: set[Kernel] = set()

    def translate(self, kernel: Kernel, types: tuple) -> Function:
        """Raises KernelError, with the file and line, for a kernel that breaks a rule."""
        if (kernel, types) not in self.functions:
            if kernel in self._open:
                raise RecursionError
            self._open.add(kernel)
            try:
                self.functions[kernel, types] = _Statements(kernel, self.translate).function(types)
            finally:
                self._open.remove(kernel)
        return self.functions[kernel, types]


def leaves(block: Block) -> bool:
    """Whether control never reaches the end of a block."""
    match block[-1] if block else None:
        case tree.If(_, body, otherwise):
            return leaves(body) and leaves(otherwise)
        case tree.While(test, body) if test.value:
            return Jump("break") not in tree.walk(*body)
        case last:
            return isinstance(last, Jump)


class _Statements(Expressions):
    def function(self, types: tuple) -> Function:
        node = self.source.definition(self._code.co_name, self._code.co_firstlineno)
        parameters = {argument.arg: kind for argument, kind in zip(node.args.args, types, strict=True)}
        self._types = {name: kind for name, kind in parameters.items() if isinstance(kind, Scalar)}
        for argument in node.args.args:
            name, kind = argument.arg, parameters[argument.arg]
            self.names[name] = Local(kind, name) if isinstance(kind, Scalar) else Place(kind, (name,))
            declared = _scalar_named(argument.annotation)
            if declared and (name not in self._types or number(declared) is not number(kind)):
                self.refuse(argument, f"`{name}` is declared {declared.value}, but is given something else")
        stored = (name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store))
        self._assignments = Counter([*parameters, *stored])
        self._counters: list[str] = []
        self._returns = _scalar_named(node.returns)
        summary = ast.get_docstring(node)
        body = self._block(node.body[1:] if summary else node.body)
        if self._returns and not leaves(body):
            self.refuse(node, f"`{node.name}` may end without returning a value")
        body = tree.without_dead_locals(body)
        return Function(
            node.name, self.source.path.name, summary or "", parameters, self._returns, body, self.spellings
        )

    def _block(self, nodes: list[ast.stmt]) -> Block:
        block: Block = ()
        for node in nodes:
            if statements := tuple(self._statement(node)):
                remarks = self.source.remarks_before(node.lineno)
                if beside := self.source.comment_on(node.lineno):
                    remarks.append(beside)
                block += (*map(Remark, remarks), *statements)
            if leaves(block):
                break
        return block

    def _statement(self, node: ast.stmt) -> Iterator[Statement]:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                yield from self._assign_each(node, targets, values)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if value:
                yield from self._assign(node, target, self.any(value))
            case ast.AugAssign(target, op, value) if type(op) in SPELLINGS:
                updated = self.operation(node, SPELLINGS[type(op)], self.scalar(target), self.scalar(value))
                yield from self._assign(node, target, updated)
            case ast.If():
                yield from self._if(node)
            case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [_, *_] as limits, []), _, []):
                yield from self._for(node, counter, limits)
            case ast.While(test, body, []):
                if (condition := self.test(test)).value is not False:
                    yield tree.While(condition, self._nested(body)[0])
            case ast.Return(value):
                yield self._return(node, value)
            case ast.Break() | ast.Continue():
                yield Jump(ast.unparse(node))
            case ast.Expr(ast.Call() as value):
                if isinstance(call := self.any(value), tree.Call) and tree.written(call):
                    yield call
            case ast.Pass():
                pass
            case _:
                self.refuse(node, f"`{ast.unparse(node).splitlines()[0]:.60}` is not in the kernel language")

    def _nested(self, nodes: list[ast.stmt], **more: Local) -> tuple[Block, dict[str, Local | Place]]:
        """A block that may not run, and the names that are set at its end."""
        before, self.names = self.names, self.names | more
        block = self._block(nodes)
        after, self.names = self.names, before
        return block, after

    def _assign_each(self, node: ast.stmt, targets: list[ast.expr], values: list[ast.expr]) -> Iterator[Statement]:
        done: list[Statement] = []
        for target, value in zip(targets, [self.any(value) for value in values], strict=True):
            changed = {local.name for local in tree.locals_assigned(*done)}
            if changed & tree.locals_read(value) or tree.written(*done) & tree.touched(value) or tree.written(value):
                self.refuse(node, "these assignments depend on each other: write one a line")
            done += self._assign(node, target, value)
        yield from done

    def _assign(self, node: ast.stmt, target: ast.expr, value: Any) -> Iterator[Statement]:
        if isinstance(value, Place) and isinstance(target, ast.Name) and self._assignments[target.id] == 1:
            self.names[target.id] = value
        elif not isinstance(value.type, Scalar):
            self.refuse(node, "only numbers are assigned; an array or a NamedTuple may be given one name, once")
        elif isinstance(target, ast.Subscript):
            element = self.element(target)
            if element.array.constant:
                self.refuse(node, f"`{ast.unparse(target.value)}` is a table, and tables are constant")
            if element.type is not number(value.type):
                self.refuse(
                    node, f"an array of {element.type.value}s is given another type: use {element.type.value}()"
                )
            for index in element.indices:
                self.check_order(node, index, value)
            yield Assign(element, value)
        elif isinstance(target, ast.Name):
            name = target.id
            if name in self._counters:
                self.refuse(node, f"`{name}` counts a loop, and may not be assigned")
            if isinstance(self.names.get(name), Place) or self._types.setdefault(name, value.type) is not value.type:
                self.refuse(node, f"`{name}` changes its type to {value.type.value}")
            self.names[name] = local = Local(value.type, name, value.value if self._assignments[name] == 1 else None)
            if value != local:
                yield Assign(local, value)
        else:
            self.refuse(node, f"`{ast.unparse(target)}` cannot be assigned")

    def _if(self, node: ast.If) -> Iterator[Statement]:
        test = self.test(node.test)
        if test.value is not None:
            yield from self._block(node.body if test.value else node.orelse)
            return
        branches = [self._nested(node.body), self._nested(node.orelse)]
        if ends := [names for block, names in branches if not leaves(block)]:
            self.names = {name: found for name, found in ends[0].items() if name in ends[-1]}
        yield tree.If(test, branches[0][0], branches[1][0])

    def _for(self, node: ast.For, counter: str, arguments: list[ast.expr]) -> Iterator[Statement]:
        limits = [self.scalar(argument) for argument in arguments]
        start, stop, step = [*([Constant(INT, 0)] if len(limits) == 1 else []), *limits, Constant(INT, 1)][:3]
        if any(limit.type is not INT for limit in limits) or not step.value:
            self.refuse(node, "range() takes ints, and a constant step")
        if counter in self.names:
            self.refuse(node, f"`{counter}` is already in use: give the loop a name of its own")
        if tree.For(counter, start, stop, step, ()).turns == range(0):
            return
        self._counters.append(counter)
        body, _ = self._nested(node.body, **{counter: Local(INT, counter)})
        self._counters.pop()
        yield tree.For(counter, start, stop, step, body)

    def _return(self, node: ast.stmt, value: ast.expr | None) -> Jump:
        result = self.scalar(value) if value else None
        given = result.type if result else None
        if given is not self._returns and (given, self._returns) != (Scalar.BOOL, INT):
            self.refuse(node, f"returns {given.value if given else None}, which is not what the kernel declares")
        return Jump("return", result)


def _scalar_named(annotation: ast.expr | None) -> Scalar | None:
    return {kind.value: kind for kind in Scalar}.get(ast.unparse(annotation)) if annotation else None
