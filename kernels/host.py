"""How Numba runs a kernel: with the chip's 32-bit arithmetic, so that both give the same bits."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite.binding import Linkage
from numba.core import ir, serialize, types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic, overload

__all__ = ["entry_point", "host_loop", "kind_of", "link", "link_instructions"]

NUMBERS = {int: types.int32, float: types.float32}
MOST_ARRAYS_INLINED = 32  # a kernel that takes more is a whole stage or several, too large to compile at each call


def _choose(comparison: str) -> Any:
    """`a if a < b else b` as C has it: one instruction, where Python's rules for NaN take three."""

    def define(context: Any, first: Any, second: Any) -> Any:
        common = context.unify_types(types.unliteral(first), types.unliteral(second))

        def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            compare = builder.fcmp_ordered if isinstance(common, types.Float) else builder.icmp_signed
            return builder.select(compare(comparison, *args), *args)

        return common(common, common), generate

    return intrinsic(define)


@intrinsic
def _unsigned(_context: Any, index: Any) -> Any:
    """Numba tests each signed index for wrap-around, which keeps loops from being vectorised."""
    target = types.UniTuple(types.uintp, len(index)) if isinstance(index, types.BaseTuple) else types.uintp
    return target(index), lambda context, builder, signature, args: context.cast(builder, *args, index, target)


_BUILT_INS = {"float": np.float32, "int": np.int32, "min": _choose("<"), "max": _choose(">")}


@register_pass(mutates_CFG=False, analysis_only=False)
class _ChipArithmetic(FunctionPass):
    _name = "chip_arithmetic"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            statements, block.body = block.body, []
            for statement in statements:
                node = statement.value if isinstance(statement, ir.Assign) else statement
                if isinstance(node, ir.Const | ir.Global) and isinstance(node.value, float):
                    node.value = np.float32(node.value)
                elif isinstance(node, ir.Global) and node.name in _BUILT_INS:
                    node.value = _BUILT_INS[node.name]
                elif isinstance(node, ir.SetItem) or (isinstance(node, ir.Expr) and node.op == "getitem"):
                    cast, index = (block.scope.make_temp(node.loc) for _ in range(2))
                    block.append(ir.Assign(ir.Global("unsigned", _unsigned, node.loc), cast, node.loc))
                    block.append(ir.Assign(ir.Expr.call(cast, [node.index], (), node.loc), index, node.loc))
                    node.index = index
                block.append(statement)
        state.func_ir._definitions = numba.core.ir_utils.build_definitions(state.func_ir.blocks)
        return True


class _Entry(JITCodeLibrary):
    """A kernel that Python calls, with all that it reaches. It is optimised as a whole, not function by function."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = "internal"  # so a call passes only the fields that are used
        super()._optimize_final_module()


class _Callee(_Entry):
    """The IR of a kernel that only kernels call. Numba would optimise it and make machine code, at every depth."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _arrays_in(kinds: Any) -> int:
    return sum(_arrays_in(it) if isinstance(it, types.BaseTuple) else isinstance(it, types.Array) for it in kinds)


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        flags, codegen = self.state.flags, self.state.targetctx.codegen()
        flags.noalias = True
        if flags.no_cpython_wrapper:
            flags.forceinline = _arrays_in(self.state.args) <= MOST_ARRAYS_INLINED
            self.state.library = _Callee(codegen, "kernel")
            # Numba files a function under its entry point, which any new built-in can stand for.
            self.state.targetctx.get_executable = lambda *_: [].append
        else:
            self.state.library = _Entry(codegen, "entry")
            self.state.library.enable_object_caching()
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_ChipArithmetic, IRProcessing)
        passes.finalize()
        return [passes]


# Kernels allocate nothing, so they need no reference counts (`_nrt`).
_OPTIONS: Any = {"pipeline_class": _Compiler, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _CheckedFiles:
    """A file for each signature, with a checksum: Numba's own would run damaged machine code."""

    def __init__(self, stem: Path, stamp: Any) -> None:
        self._stem, self._stamp = stem, (numba.__version__, stamp)

    def _path(self, key: tuple) -> Path:
        signature, machine, _ = key
        return Path(f"{self._stem}.{hashlib.sha256(f'{signature}{machine}'.encode()).hexdigest()[:16]}.nbc")

    def load(self, key: tuple) -> Any:
        # Whatever is wrong with a file, the cure is to compile again.
        with suppress(Exception):
            checksum, _, content = self._path(key).read_bytes().partition(b"\n")
            if checksum == hashlib.sha256(content).hexdigest().encode():
                stamp, saved_key, code = pickle.loads(content)
                return code if (stamp, saved_key) == (self._stamp, key) else None
        return None

    def save(self, key: tuple, code: Any) -> None:
        content, path = serialize.dumps((self._stamp, key, code)), self._path(key)
        partial = path.with_suffix(f".{os.getpid()}.tmp")
        partial.write_bytes(hashlib.sha256(content).hexdigest().encode() + b"\n" + content)
        partial.replace(path)


class _Cache(FunctionCache):
    def __init__(self, source: Any) -> None:
        super().__init__(source)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file: Any = _CheckedFiles(stem, self._impl.locator.get_source_stamp())

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run time, and this one nothing.
            super().save_overload(signature, result)


class _KernelCache(_Cache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all its NumPy routines, and SciPy. A compiled kernel needs none of them."""
        return self._load_overload(signature, context)


@cache
def _sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def link(name: Callable, choose: Callable[..., Callable]) -> None:
    """Let kernels call `name`. It stands for the function that `choose` picks for the arguments' types."""
    options = _OPTIONS | {"no_cpython_wrapper": True}
    overload(name, jit_options=options, strict=False)(choose)


def link_instructions(name: Callable, takes: tuple[type, ...], gives: type, build: Callable) -> None:
    """Let kernels call `name`. It stands for what `build` makes of an LLVM builder and the arguments."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = enumerate(zip(signature.args[0], takes, strict=True))
        values = [context.cast(builder, builder.extract_value(*args, i), it, NUMBERS[kind]) for i, (it, kind) in given]
        return build(builder, *values)

    instructions: Any = intrinsic(lambda _context, values: (NUMBERS[gives](values), generate))
    link(name, lambda *_: lambda *values: instructions(values))


def kind_of(given: Any) -> Any:
    """What a role goes by, from a Numba type: a NamedTuple's class, an array's element, or `int` or `float`."""
    if isinstance(given, types.Array):
        return given.dtype.name
    return float if isinstance(given, types.Float) else getattr(given, "instance_class", int)


def entry_point(source: Any) -> Any:
    """`source` as Python calls it: compiled on first use, cached on disk, and run without the GIL."""
    # Numba's cache misses a change to a callee in another file, so the cache's name depends on all of them.
    named = FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
    named.__qualname__ = f"{source.__qualname__}_{_sources_digest()}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(named)
    with suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = _KernelCache(named)
    return compiled


def host_loop(source: Any) -> Any:
    """A loop that only the host runs, as plain Numba. It may allocate and reorder sums, and may call no kernel."""
    fast = {"reassoc", "contract", "arcp", "nsz"}
    compiled: Any = numba.njit(nogil=True, fastmath=fast, error_model="numpy")(source)
    with suppress(RuntimeError):
        compiled._cache = _Cache(source)
    return compiled
