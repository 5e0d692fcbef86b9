import re

import numpy as np
import pytest
import unicorn

import lowvq
from bench.fit_targets import CORES
from bench.stand_ins import stand_in
from lowvq.embedded.compiler.c_data import array_initialiser
from lowvq.embedded.costs import timing
from lowvq.embedded.costs.emulator import Emulator
from lowvq.embedded.costs.firmware import Firmware, cross_compile
from lowvq.embedded.costs.lockstep import LockstepRunner
from lowvq.embedded.costs.stand_in import blocks_of_speech, speech
from lowvq.embedded.costs.target import load_target
from lowvq.embedded.export.sources import Sources
from lowvq.errors import LowvqError
from lowvq.model.recipe import DEFAULT_RECIPE

# Starts a Cortex-M4, runs the frames, and hands the state to QEMU by semihosting.
DRIVER = """
static const int16_t frames[%d][%d] = %s;

static inline __attribute__((always_inline)) int ask_host(int what, const void *argument)
{
    register int r0 __asm__("r0") = what;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void driver(void)
{
    void (*volatile not_inlined)(void) = run_frame;
    *(volatile uint32_t *)0xE000ED88 = 0xF << 20;
    for (size_t frame = 0; frame < sizeof frames / sizeof *frames; frame++) {
        for (size_t i = 0; i < sizeof *frames / 2; i++) block[i] = frames[frame][i];
        not_inlined();
    }
    const uint32_t open[] = {(uint32_t)"state.bin", 5, 9};
    const uint32_t write[] = {ask_host(1, open), (uint32_t)&state, sizeof state};
    ask_host(5, write);
    ask_host(0x18, (void *)0x20026);
}

__attribute__((used, section(".vectors"))) static void *const vectors[] = {(void *)0x20100000, driver};
"""


@pytest.mark.parametrize("target", CORES)
@pytest.mark.parametrize("variant", ["net", "missing-data method=weighted", "two-mic-plp"])
def test_the_chip_equals_the_host_and_the_model_is_near_it(variant, target):
    model = stand_in(variant)
    samples = speech()[2000 : 3300 if "two-mic" in variant else 10000]
    measured, modelled = (lowvq.profile(model, samples, target, it, rate=model.recipe.rate) for it in (True, False))
    assert measured.mismatched_frames == 0
    # A canceller starts out multiplying zeros, which software floats do faster than the count assumes.
    starts_cheaply = "two-mic" in variant and target in CORES[3:]
    assert 0.8 < modelled.cycles_per_second / measured.cycles_per_second < (1.7 if starts_cheaply else 1.2)
    assert modelled.flash_bytes == pytest.approx(measured.flash_bytes, rel=0.2)
    assert modelled.ram_bytes == pytest.approx(measured.ram_bytes, rel=0.1)
    assert measured.stages.keys() == modelled.stages.keys()


@pytest.mark.parametrize(
    ("target", "cc"),
    [
        *(
            pytest.param(core, "arm-none-eabi-gcc -Os", marks=pytest.mark.needs("arm-none-eabi-gcc"))
            for core in CORES[:4]
        ),
        *(pytest.param(core, "clang -Os", marks=pytest.mark.needs("clang")) for core in ("cortex-m4f", "rv32imc")),
    ],
)
def test_the_users_compiler_builds_the_hosts_bits_and_its_flags_count(target, cc, toy):
    samples = speech()[2000:4000]
    small, usual = (lowvq.profile(toy, samples, target, True, cc=it, input_rate=16000) for it in (cc, None))
    assert small.mismatched_frames == usual.mismatched_frames == 0
    assert small.memory["code"] != usual.memory["code"]
    assert small.stages.keys() - {"gate"} == usual.stages.keys()  # only some compilers drop a gate that is off


@pytest.mark.parametrize(
    ("cc", "reason"),
    [
        ("no-such-gcc -Os", "no such compiler"),
        ('gcc "-O2', "not a compiler with its flags"),
        ("", "not a compiler with its flags"),
        pytest.param("gcc --no-such-flag", "cannot compile for cortex_m4", marks=pytest.mark.needs("gcc")),
    ],
)
def test_a_compiler_that_cannot_be_used_is_reported(cc, reason, toy):
    with pytest.raises(LowvqError, match=reason):
        lowvq.profile(toy, speech()[:999], cc=cc)


def test_at_16_khz_the_decimator_is_within_its_budget(toy):
    result = lowvq.profile(toy, speech()[2000:4000], emulate=True, input_rate=16000)
    assert 0.1e6 < result.stages["decimator"]["mean_frame_cycles"] * result.frames_per_second < 0.4e6


def test_the_default_recipe_links_no_float_routine_and_has_no_float_guard(program):
    def float_routines(variant):
        symbols = Firmware(cross_compile(Sources(program(variant)), load_target("cortex-m0plus").core)).symbols
        return [name for name in symbols if re.search(r"__aeabi_(c?[fd]|u?[il]2[fd])|__\w+[sd]f|sqrt", name)]

    assert float_routines("missing-data")
    assert float_routines(f"{DEFAULT_RECIPE} input_rate=16000") == []
    files = Sources(program(DEFAULT_RECIPE)).render(
        ["lowvq.c", "Makefile", "CMakeLists.txt"], home="", hides_a_header=False
    )
    assert not re.search(r"FAST_MATH|FP_CONTRACT|float\.h|fp-contract|-lm", "".join(files.values()))


def test_a_chip_that_computes_something_else_is_caught(program):
    pipeline = program("missing-data")
    runner, blocks = LockstepRunner(pipeline, load_target("cortex-m4f")), blocks_of_speech(pipeline, seconds=0.1)
    runner.run(blocks[0])
    assert runner.mismatched_frames == 0
    runner.emulator.run(blocks[1])
    runner.run(blocks[2])
    assert runner.mismatched_frames == 1


@pytest.mark.needs("qemu-system-arm")
def test_qemu_counts_the_same_instructions_and_reaches_the_same_state(program, run, tmp_path):
    pipeline, target = program("net"), load_target("cortex-m4f")
    sources, blocks = Sources(pipeline), np.array(blocks_of_speech(pipeline)[40:44])
    elf = cross_compile(sources, target.core, driver=DRIVER % (*blocks.shape, array_initialiser(blocks)))
    (tmp_path / "firmware.elf").write_bytes(elf)
    one_by_one = (
        ["-accel", "tcg,one-insn-per-tb=on"] if "-singlestep" not in run("qemu-system-arm", "-h") else ["-singlestep"]
    )
    machine = "-M", "mps2-an386", "-display", "none", "-semihosting", "-kernel", "firmware.elf"
    run("qemu-system-arm", *machine, *one_by_one, "-d", "exec,nochain", "-D", "trace", cwd=tmp_path, timeout=120)
    firmware = Firmware(elf)
    traced = re.findall(r"^Trace .*? \[\w+/(\w+)/", (tmp_path / "trace").read_text(), re.MULTILINE)
    in_qemu = sum(int(address, 16) not in firmware.symbols["driver"] for address in traced)

    emulator = Emulator(firmware, target.core, target.instructions, sources.stage_of_function)
    assert sum(emulator.run(block)[0].sum() for block in blocks) == in_qemu > 50_000
    assert emulator.read("state") == (tmp_path / "state.bin").read_bytes()


@pytest.mark.parametrize("target", ["cortex-m0plus", "rv32imc"])
def test_adding_up_blocks_misses_no_instruction(target, program):
    """These cores have no IT instruction, so a hook on each instruction sees them all."""
    emulator, one_by_one = LockstepRunner(program("net"), load_target(target)).emulator, []
    emulator._engine.hook_add(unicorn.UC_HOOK_CODE, lambda *_: one_by_one.append(1))
    instructions, _ = emulator.run(blocks_of_speech(program("net"))[50])
    assert instructions.sum() == len(one_by_one)


def test_cycles_follow_the_cortex_m4_manual():
    listing = [
        ("push", "{r4, r5, lr}", 4), ("ldr", "r1, [r0]", 2), ("ldrsh.w", "r2, [r0, #4]", 1), ("muls", "r1, r2", 1),
        ("vldr", "s0, [r0]", 2), ("vmul.f32", "s2, s0, s0", 1), ("vadd.f32", "s4, s2, s0", 2),
        ("vdiv.f32", "s4, s0, s0", 14), ("vpop", "{d8, d9}", 5), ("ldrd", "r0, r1, [sp]", 3), ("sdiv", "r0, r0, r1", 7),
        ("str", "r0, [r1, #4]", 1), ("str", "r0, [r1, r2]", 2), ("ldr", "r1, [r0]", 2), ("ldr", "r2, [r1]", 2),
        ("strh", "r2, [r0, r1]", 1), ("ldr", "r3, [r0]", 2),
    ]  # fmt: skip
    costs = load_target("cortex-m4f").instructions
    timed = timing.run_cycles(((0, mnemonic, operands) for mnemonic, operands, _ in listing), costs, timing.THUMB)
    assert [cycles for _, cycles in timed] == [cycles for *_, cycles in listing]


def test_a_core_that_the_compiler_does_not_know_is_reported(tmp_path):
    (tmp_path / "odd.toml").write_text('extends = "cortex-m4f"\n[core]\ncpu = "cortex_m99"')
    with pytest.raises(LowvqError, match="cannot compile for cortex_m99"):
        lowvq.profile(stand_in("net"), speech()[:999], tmp_path / "odd.toml", emulate=True)
