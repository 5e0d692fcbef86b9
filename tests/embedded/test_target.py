import msgspec
import pytest

from bench.fit_targets import CORES
from lowvq.embedded.costs.target import load_target, quantity
from lowvq.errors import LowvqError, UsageError
from lowvq.settings import bundled


@pytest.mark.parametrize("text", ["64MHz", "64 mhz", "64M", "64", "64e6", "64_000_000", "64000 kHz", 64e6, 64_000_000])
def test_clocks_as_people_type_them(text):
    assert quantity("clock", text) == 64_000_000


@pytest.mark.parametrize("text", ["512KiB", "512 KB", "512k", "0.5M", "524288", "524288 B", 524288])
def test_memories_as_people_type_them(text):
    assert quantity("flash", text) == 512 * 1024


@pytest.mark.parametrize(
    "limit", [{"clock": "fast"}, {"clock": "0"}, {"ram": "-4K"}, {"ram": "4MHz"}, {"flash": "1e99"}]
)
def test_a_senseless_limit_is_wrong_usage(limit):
    with pytest.raises(UsageError, match="give a positive amount"):
        load_target("cortex-m4f", **limit)


@pytest.mark.parametrize("name", bundled("targets"))
def test_no_operation_is_free_and_every_board_has_a_current(name):
    target = load_target(name)
    assert min(msgspec.structs.astuple(target.operations)) > 0
    assert (target.microamps_per_mhz is None) == (name in CORES)


def test_a_users_target_extends_a_bundled_one_and_options_come_last(tmp_path):
    path = tmp_path / "board.toml"
    path.write_text('extends = "Cortex-M4F"\nclock = "64 MHz"\nRAM = "8K"\n[operations]\nload = 3\n')
    target, base = load_target(path, ram="2K"), load_target("cortex-m4f")
    assert (target.name, target.clock, target.ram, target.flash) == ("board", 64_000_000, 2048, base.flash)
    assert (target.operations.load, target.operations.store) == (3, base.operations.store)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('extends = "cortex-m4f"\nclok = 1', "did you mean 'clock'"),
        ('extends = "cortex-m4f"\nclock = "quick"', "clock is 'quick'"),
        ('extends = "cortex-m4f"\n[operations]\nload = -1', "operations.load"),
        ('extends = "cortex-m4f"\n[core]\ncpus = "x"', "unknown field `cpus`"),
        ("clock = 80", "missing required field"),
    ],
)
def test_a_faulty_target_file_is_named_with_its_fault(text, reason, tmp_path):
    (tmp_path / "board.toml").write_text(text)
    with pytest.raises(LowvqError, match=f"board.toml: .*{reason}"):
        load_target(tmp_path / "board.toml")
