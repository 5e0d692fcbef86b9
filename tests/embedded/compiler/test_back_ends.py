"""Numba, the C and the counting back end must agree on every corner of the language."""

import ast
import ctypes

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowvq.embedded.compiler import c_text, tree
from lowvq.embedded.compiler.c_data import Declarations
from lowvq.embedded.compiler.c_expressions import BUILT_INS
from lowvq.embedded.compiler.c_functions import FunctionWriter
from lowvq.embedded.compiler.frontend import Frontend
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.llvm import intermediate_code
from lowvq.embedded.compiler.operations import KINDS, CountingCode
from lowvq.embedded.compiler.types import Scalar, type_of
from lowvq.errors import LowvqError
from lowvq.kernels.language import f32, floats, ints

CORNERS = '''
BIAS = -3
THIRD = 0.3333333333

class Tables(NamedTuple):
    gain: float
    weights: Bytes
    empty: Floats

class State(NamedTuple):
    narrow: Bytes
    x: Floats
    f: Floats
    i: Ints
    limit: Int

@kernel
def bump(limit: Int, unused: float) -> bool:
    """A docstring with */ and /* in it."""
    limit[0] += 1
    return limit[0] & 1 == 0

@kernel
def log2(default: float) -> float:
    return default - -default

@kernel
def corners(tables: Tables, state: State, n: int) -> int:
    x, y = state.x[0], state.x[1]
    f = state.f
    f[0] = x - (y - state.x[2]) * (1.0 / 3.0) / (0.1 * 3.0) + THIRD * tables.gain
    f[1] = x + (y + state.x[2])  # the order of float sums matters
    f[2] = sqrt(abs(x)) - -log2(y) + float(BIAS) * float(n)
    f[3] = bits_float(int(float_bits(x) & ~255)) + min(x, y) - max(x, y)
    state.i[0] = n - (BIAS - n) * 2 + (n << 2 | n >> 1 ^ 5) + n // 3 % 4 + abs(BIAS * n)
    state.i[1] = 1 if -0.5 < x <= 0.5 or (not n > 4 and y != x) else 2 if n & 1 else int(x * 100.0)
    state.i[2] = int(x > y) + int(n > 2 and bump(state.limit, x))
    state.i[4] = scaled(n * -50000001, tables.weights[0, 0] * 255) + leading_zeros(1 << n % 31)
    state.narrow[2] = tables.weights[1, 2] * n
    state.limit[0] = 3
    for k in range(state.limit[0]):
        state.limit[0] += 1
        state.i[3] += k
    for k in range(len(tables.empty)):
        f[4] += tables.empty[k]
    for k in range(n, -1, -2):
        if k == 3:
            continue
        elif k > 9:
            signed = -k
        else:
            signed = k + 1
        n += signed
        if n > 30:
            break
    while True:
        if bump(state.limit, y):
            return n
'''
DOT = """
@kernel
def dot(a: Floats, b: Floats, out: Floats, n: int) -> int:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i] * (a[0] / b[0])
    out[0] = sqrt(total)
    return n
"""


def c_source(function, layout):
    declarations = Declarations(layout, "test")
    writer = FunctionWriter(declarations)
    for each in tree.functions_under(function):
        writer.write(each)
    parts = (
        ["#include <stdint.h>\n#include <stdbool.h>\n#define MATH(name) __builtin_##name"],
        *(it.values() for it in (declarations.public_constants, declarations.private_constants)),
        *(it.values() for it in (declarations.public_structs, declarations.private_structs)),
        [text for name, text in BUILT_INS.items() if name in writer.expression.built_ins_used],
        writer.definitions.values(),
    )
    return "\n".join(line for part in parts for line in part)


def test_all_three_give_the_same_bits(kernels, run, strict, tmp_path):
    module, random = kernels(CORNERS), np.random.default_rng(0)
    tables = module.Tables(f32(0.7), random.integers(-128, 128, (3, 3), np.int8), floats(0))
    blank = module.State(np.zeros(3, np.int8), floats(3), floats(5), ints(5), ints())
    tables_type, state_type = type_of(tables, True), type_of(blank, False)
    function = Frontend().translate(module.corners, (tables_type, state_type, Scalar.INT))
    layout = Layout([function])
    entry = "\nint32_t entry(const void *tables, void *state, int32_t n) { return corners(tables, state, n); }\n"
    (tmp_path / "corners.c").write_text(c_source(function, layout) + entry)
    libraries = []
    for compiler in ("gcc", "clang"):
        options = "-O2", "-ffp-contract=off", "-shared", "-fPIC", "-o", tmp_path / f"{compiler}.so"
        run(compiler, *strict, *options, tmp_path / "corners.c", "-lm")
        libraries.append(ctypes.CDLL(tmp_path / f"{compiler}.so"))
    counting = CountingCode(intermediate_code(function, layout, "all", lambda call: None), ["all"])
    in_c = [lambda t, s, n, it=it: it.entry(t.ctypes, s.ctypes, n) for it in libraries]
    packed_tables = np.frombuffer(layout.pack(tables_type, tables), np.int32)
    for n in range(40):
        state = blank._replace(x=random.normal(size=3).astype(np.float32))
        before = layout.pack(state_type, state)
        expected = module.corners(tables, state, n)
        for back_end in (counting.run, *in_c):
            memory = np.frombuffer(before, np.int32).copy()
            assert back_end(packed_tables, memory, n) == expected
            assert memory.tobytes() == layout.pack(state_type, state)


def test_the_c_keeps_names_and_comments_and_declares_locals_late(program):
    pipeline = program("missing-data")
    text = c_source(pipeline.feed, pipeline.layout)
    assert "/* viterbi.py: " in text
    assert "for (int32_t i = 0; i < TEST_SCORES_LEN; i++) {" in text
    assert "    const int32_t rise = " in text
    assert "double" not in text.replace("double-", "")


def test_counts_follow_what_runs_and_leave_out_what_a_compiler_hoists(kernels):
    arrays = floats(50) + 1, floats(50) + 2, floats(1)
    function = Frontend().translate(kernels(DOT).dot, (*(type_of(it, False) for it in arrays), Scalar.INT))
    counting = CountingCode(intermediate_code(function, Layout([function]), "all", lambda call: None), ["all"])
    for n in (7, 50):
        counting.run(*arrays, n)
        counts = dict(zip(KINDS, counting.take()[0], strict=True))
        expected = {"float_add": n, "float_multiply": 2 * n, "float_divide": 1, "float_sqrt": 1, "load": 2 * n + 2}
        assert counts.items() >= (expected | {"store": 1, "loop": n}).items()


def test_an_opcode_with_no_price_is_an_error():
    code = "define float @all.entry.0(float %a, float %b) {\n%rest = frem float %a, %b\nret float %rest\n}"
    with pytest.raises(LowvqError, match="no price for LLVM's `frem`"):
        CountingCode(code, ["all"])


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_floats_are_written_exactly(value):
    assert float.fromhex(c_text.hex_float(value)[:-1]).hex() == value.hex()
    assert np.float32(c_text.literal(Scalar.FLOAT, value)[:-1]) == value


@given(st.text(st.characters(codec="utf-8")))
def test_strings_are_plain_ascii_that_reads_back(text):
    assert ast.literal_eval("b" + c_text.string(text)) == text.encode()


@pytest.mark.parametrize("text", ["a */ b", "/*/", "why??/", "*//*"])
def test_no_text_ends_a_comment(text):
    assert not any(part in c_text.comment(text)[2:-2] for part in ("*/", "/*", "??"))
