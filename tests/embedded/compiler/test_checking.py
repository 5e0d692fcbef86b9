from dataclasses import replace

import numpy as np
import pytest

import lowvq
from bench.stand_ins import stand_in
from lowvq.embedded.compiler.checking import Checker
from lowvq.embedded.compiler.frontend import Frontend
from lowvq.embedded.compiler.layout import Layout
from lowvq.embedded.compiler.program import Program
from lowvq.embedded.compiler.source import KernelError
from lowvq.embedded.compiler.types import Scalar, type_of
from lowvq.kernels.decoder import WORD_COLUMNS
from lowvq.kernels.language import ints
from lowvq.recognition.stream import Stream


@pytest.mark.parametrize(
    ("line", "fine", "faulty", "message"),
    [
        ("n = (n * 30000) >> 15", 70000, 100000, r"result of `\*` is 3000000000"),
        ("n = n + 2", 2**31 - 3, 2**31 - 2, r"result of `\+`"),
        ("n = 1 << n", 30, 31, "result of `<<`"),
        ("n = 1 >> n", 31, 32, "operand of `>>`"),
        ("n = n // 2", 0, -1, "operand of `//`"),
        ("n = 2 % n", 1, 0, "operand of `%`"),
        ("n = abs(n)", 1 - 2**31, -(2**31), "operand of `abs`"),
        ("n = int(float(n) * 1.0e9)", 2, 3, "operand of `int`"),
        ("n = scaled(5, n)", -32768, 32768, "operand of `scaled`"),
        ("n = leading_zeros(n)", 1, 0, "operand of `leading_zeros`"),
        ("n = values[n]", 3, 4, "index of `values` is 4, outside 0 to 3"),
        ("values[n] = 1", 0, -1, "index of `values` is -1"),
        ("values[1] = n", 32767, 32768, "value for `values`"),
    ],
)
def test_a_fault_is_trapped_and_the_value_beside_it_is_not(kernels, line, fine, faulty, message):
    module = kernels(f"@kernel\ndef risky(values: Shorts, n: int) -> int:\n    {line}\n    return n | values[0]\n")
    values = np.zeros(4, np.int16)
    function = Frontend().translate(module.risky, (type_of(values, False), Scalar.INT))
    checker = Checker(function, Layout([function]))
    checker.run(values, fine)
    with pytest.raises(KernelError, match=f"risky: .*{message}"):
        checker.run(values, faulty)


def hard_sounds():
    """Full-scale tones, squares, steps and noise, between silences and sounds of one count."""
    random, time = np.random.default_rng(0), np.arange(1024)
    waves = [np.sin(angle * time + 1) for angle in np.pi * np.array([1 / 256, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 0.99, 1])]
    waves += [*map(np.sign, waves), random.choice([-1, 1], 4096), random.uniform(-1, 1, 4096), -np.ones(8192)]
    waves += [
        time % 100 == 0,
        np.zeros(8192),
        random.uniform(-1, 1, 8192) * 10 ** np.repeat(random.uniform(-5, 0, 128), 64),
    ]
    return np.concatenate([(gain * wave).clip(-32768, 32767) for gain in (32768, 1) for wave in waves]).astype(np.int16)


def extreme(model):
    """Every weight at its limit, so that the activations saturate and the sums are as large as they can be."""
    changed = {name: np.full_like(array, 127) for name, array in model.arrays.items() if name.endswith("_weights")}
    changed |= {"first_weights": -changed["first_weights"], "taps": np.full_like(model.arrays["taps"], 51)}
    return replace(model, arrays=dict(model.arrays) | changed)


MODELS = {
    "bundled": lambda: lowvq.load("commands"),
    "gated": lambda: stand_in("net"),
    "extreme": lambda: extreme(replace(stand_in("net"), recipe=stand_in("net").recipe.changed("spectrum", window=512))),
}


@pytest.mark.parametrize("name", MODELS)
def test_no_sound_overflows_the_default_pipeline_or_parts_it_from_the_host(name):
    program = Program(MODELS[name]().assemble())
    checker, host = Checker(program.feed, program.layout), Stream(program.assembly)
    tables, state, words = program.packed("pipeline"), program.packed("state").copy(), ints(1, WORD_COLUMNS)
    for block in hard_sounds().reshape(-1, program.block):
        checker.run(tables, state, block, 0, len(block), words)
        host.feed(block)
        assert state.tobytes() == program.layout.pack(program.state, host.state)
