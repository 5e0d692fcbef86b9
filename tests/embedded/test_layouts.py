"""The ways into a firmware: CMake, an Arduino library, and the manual's DMA loop."""

import re
from pathlib import Path

import pytest

import lowvq
from lowvq.embedded.costs.target import load_target
from lowvq.errors import UsageError

# Stands in for an Arduino core and its PDM library. It plays the self-test's sound, `burst` samples between loops.
BOARD = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "lowvq.h"
#include "vectors.h"
static size_t played, arrived;
static const size_t total = sizeof samples / sizeof *samples;
struct {
    void begin(long) {}
    void print(const char *text) { printf("%s", text); }
    void println(const char *text) { puts(text); }
    void println(int number) { printf("%d\\n", number); }
} Serial;
struct {
    void (*receive)();
    void onReceive(void (*function)()) { receive = function; }
    int begin(int channels, long rate) { return channels == 1 && rate == 16000; }
    int read(void *to, size_t bytes) {
        size_t count = 0;
        for (; count < bytes / 2 && played < arrived; played++) {
            ((int16_t *)to)[count++] = played < total ? samples[played] : samples[played % 999];
        }
        return 2 * count;
    }
} PDM;
static void delay(int) { exit(1); }
void setup(), loop();
int main(int, char **burst) {
    for (setup(); arrived < total + 16000; loop()) {
        arrived += atoi(burst[1]);
        PDM.receive();
    }
}
"""
# Stands in for the functions that the manual leaves to its reader. The tenth sleep lasts for HALVES interrupts.
MICROPHONE = """
#include <stdio.h>
#include <stdlib.h>
#include <stdint.h>
void on_dma_half(void);
static void start_microphone(int rate, int16_t *buffer, size_t count) { (void)rate, (void)buffer, (void)count; }
static void act_on(int word) { (void)word; }
static void note_overrun(void) { puts("overrun"); }
static void sleep_until_interrupt(void) {
    static int sleeps;
    if (++sleeps == 20) exit(0);
    for (int i = 0; i < (sleeps == 10 ? HALVES : 1); i++) on_dma_half();
}
"""


@pytest.mark.needs("cmake", "make")
@pytest.mark.parametrize("name", ["lowvq", "stdint"])
def test_cmake_builds_and_tests_it_on_this_machine(name, toy, tmp_path, run):
    lowvq.export(toy, tmp_path, name)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-DCMAKE_BUILD_TYPE=Debug")
    run("cmake", "--build", tmp_path / "build")
    assert "100% tests passed" in run("ctest", cwd=tmp_path / "build")


@pytest.mark.needs("cmake", "make", "arm-none-eabi-gcc")
def test_a_firmware_links_it_through_cmake_with_the_cross_compiler(toy, tmp_path, run):
    lowvq.export(toy, tmp_path / "my words", "lights", input_rate=16000)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.13)
        project(lamp C)
        add_subdirectory("my words")
        add_executable(lamp "my words/test.c")
        target_link_libraries(lamp lights_recogniser --specs=nosys.specs)
    """)
    settings = {
        "SYSTEM_NAME": "Generic", "C_COMPILER": "arm-none-eabi-gcc", "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_FLAGS": load_target("nrf52840").core.flags, "BUILD_TYPE": "MinSizeRel",
    }  # fmt: skip
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *(f"-DCMAKE_{key}={it}" for key, it in settings.items()))
    run("cmake", "--build", tmp_path / "build")
    assert " T lights_feed" in run("arm-none-eabi-nm", tmp_path / "build/lamp")


@pytest.mark.needs("g++", "make")
def test_the_arduino_sketch_hears_a_word_and_notices_an_overrun(toy, tmp_path, run):
    lowvq.export(toy, tmp_path, layout="arduino")
    properties = dict(line.split("=") for line in (tmp_path / "library.properties").read_text().splitlines()[1:])
    assert {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"} <= properties.keys()
    assert "passed" in run("make", "-C", tmp_path / "extras", "test")
    (tmp_path / "PDM.h").write_text(BOARD)
    sketch = "-x", "c++", "examples/Listen/Listen.ino", "-x", "none", "extras/lowvq.o"
    run("g++", "-Wall", "-Wextra", "-Werror", "-I.", "-Isrc", "-Iextras", *sketch, "-o", "sketch", cwd=tmp_path)
    assert re.fullmatch(rf"(({'|'.join(toy.words)}) \d+\n)+", run(tmp_path / "sketch", 250))
    assert "Overrun" in run(tmp_path / "sketch", 5000)


@pytest.mark.needs("gcc")
def test_the_manuals_dma_loop_notices_an_overrun(toy, tmp_path, run, strict):
    lowvq.export(toy, tmp_path)
    page = (Path(__file__).parents[2] / "docs/firmware.md").read_text(encoding="utf-8")
    example = next(block for block in re.findall(r"```c\n(.*?)```", page, re.DOTALL) if "on_dma_half" in block)
    (tmp_path / "dma.c").write_text(MICROPHONE + example.replace("LOWVQ_WORD_ONE", "LOWVQ_WORD_UP"))
    run("gcc", "-c", "lowvq.c", cwd=tmp_path)
    for halves, printed in (1, ""), (2, "overrun\n"):
        run("gcc", *strict, f"-DHALVES={halves}", "dma.c", "lowvq.o", "-lm", "-o", "dma", cwd=tmp_path)
        assert run(tmp_path / "dma") == printed


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"layout": "ardino"}, "did you mean 'arduino'"), ({"layout": "arduino", "name": "time"}, "would hide")],
)
def test_what_cannot_be_laid_out_is_refused(options, reason, toy, tmp_path):
    with pytest.raises(UsageError, match=reason):
        lowvq.export(toy, tmp_path, **options)
    assert not list(tmp_path.iterdir())
