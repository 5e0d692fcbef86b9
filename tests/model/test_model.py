from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lowvq
from lowvq import LowvqError


def test_a_saved_model_loads_whole_and_saves_the_same_bytes(toy_model, tmp_path):
    model = toy_model()
    model.save(tmp_path / "a")
    loaded = lowvq.load(tmp_path / "a")
    assert (loaded.recipe, loaded.words, loaded.notes) == (model.recipe, model.words, model.notes)
    np.testing.assert_equal(dict(loaded.arrays), dict(model.arrays))
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:3000] + b"!!" + data[3002:],
        lambda data: b"text",
    ],
    ids=["empty", "cut", "changed", "other"],
)
def test_a_damaged_file_is_named(toy_model, tmp_path, damage):
    toy_model().save(path := tmp_path / "words.lowvq")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(LowvqError, match=r"words\.lowvq: damaged"):
        lowvq.load(path)


def test_tables_that_do_not_fit_never_reach_a_kernel(toy_model, tmp_path):
    model = toy_model()
    replace(model, arrays={**model.arrays, "emissions": model.arrays["emissions"][..., :5]}).save(tmp_path / "m")
    with pytest.raises(LowvqError, match="'emissions' does not fit"):
        lowvq.load(tmp_path / "m")


def test_a_newer_or_oversized_file_is_refused(toy_model, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lowvq.model.model.FORMAT", 99)
        toy_model().save(tmp_path / "m")
    with pytest.raises(LowvqError, match="newer lowvq"):
        lowvq.load(tmp_path / "m")
    monkeypatch.setattr("lowvq.model.archive.MOST_BYTES", 1000)
    with pytest.raises(LowvqError, match="larger than the limit"):
        lowvq.load(tmp_path / "m")


def test_options_leave_the_model_as_it_was(toy_model, speak):
    model = toy_model()
    only_up = model.with_options(words=["up"], threshold=0)
    assert set(lowvq.Recognizer(only_up).decode(speak("up go"), rate=8000).text.split()) == {"up"}
    assert lowvq.Recognizer(model).decode(speak("up go"), rate=8000).text == "up go"
    with pytest.raises(LowvqError, match="did you mean 'down'"):
        model.with_options(words=["dwn"])


def test_options_take_generators_and_numpy_numbers(toy_model):
    model = toy_model().with_options(words=(word for word in ["up", "GO"]), threshold=np.float32(0.5))
    assert model.arrays["active"].tolist() == [False, True, True]
    assert model.with_options(threshold={"go": 0.9}).thresholds == {"down": 0.5, "go": 0.9, "up": 0.5}
    with pytest.raises(LowvqError, match="from 0 to 1"):
        model.with_options(threshold=np.nan)


def test_a_table_that_is_not_finite_is_never_saved(toy_model, tmp_path):
    with pytest.raises(LowvqError, match="not finite"):
        toy_model().with_arrays(thresholds=np.full(3, np.inf)).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


@settings(max_examples=150)
@given(place=st.integers(-1200, 300) | st.integers(0, 10**6), bit=st.integers(0, 7))
def test_a_file_with_any_bit_changed_is_refused_in_one_line_or_is_the_same_model(tmp_path_factory, place, bit):
    whole = Path(__file__).parents[1] / "formats/1-net.lowvq"
    data = bytearray(whole.read_bytes())
    data[place % len(data)] ^= 1 << bit
    (path := tmp_path_factory.getbasetemp() / "changed.lowvq").write_bytes(data)
    try:
        assert lowvq.load(path).digest == lowvq.load(whole).digest
    except LowvqError as fault:
        assert "changed.lowvq" in str(fault) and "\n" not in str(fault)
