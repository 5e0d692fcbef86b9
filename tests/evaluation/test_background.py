import base64
import io
import re
import tracemalloc
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import soundfile
from scipy.stats import poisson

from lowvq import LowvqError, Recognizer, evaluate
from lowvq.evaluation import background
from lowvq.evaluation.charts import false_accepts_chart
from lowvq.evaluation.false_accepts import upper_bound
from lowvq.recognition.batch import Inline


@pytest.fixture
def short_pieces(monkeypatch):
    monkeypatch.setattr(background, "PIECE_SECONDS", 5)
    monkeypatch.setattr(background, "OVERLAP_SECONDS", 3)


@pytest.fixture
def talk(speak, tmp_path):
    soundfile.write(path := tmp_path / "talk.wav", speak("go up go go"), 8000)
    return path


def counts_of(result):
    return {system: counts.counts for system, counts in result.background.items()}


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_bound_is_the_rate_that_gives_so_few_one_time_in_twenty(count):
    assert poisson.cdf(count, 2.5 * upper_bound(count, hours=2.5)) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("name", "subtype"), [("a.wav", "FLOAT"), ("a.flac", None), ("a.ogg", "OPUS"), ("a.mp3", None)]
)
def test_a_file_in_pieces_counts_each_word_once(toy_model, speak, tmp_path, short_pieces, name, subtype):
    soundfile.write(path := tmp_path / name, speak("up go down go " * 9), 8000, subtype)
    assert len(background.pieces_of([path, tmp_path])) == 6
    decoded = Recognizer(toy_model()).decode(path).words
    (counts,) = evaluate(toy_model(), background=path).background.values()
    assert counts.counts == Counter(word.word for word in decoded) == {"up": 9, "go": 18, "down": 9}
    assert counts.seconds == pytest.approx(soundfile.info(path).duration)
    for _, word, _ in counts.worst:
        assert any(other.word == word.word and abs(other.end - word.end) < 0.3 for other in decoded)


def test_processes_give_the_same_figures(toy_model, speak, tmp_path):
    for number in range(2):
        soundfile.write(tmp_path / f"{number}.wav", np.tile(speak("up go", number), 40), 8000)
    alone = evaluate(toy_model(), background=tmp_path, executor=Inline())
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert evaluate(toy_model(), background=tmp_path, executor=pool).rows() == alone.rows()


def test_memory_does_not_grow_with_the_hours(toy_model, speak, tmp_path, monkeypatch):
    monkeypatch.setattr(background, "PIECE_SECONDS", 150)
    peaks = []
    for seconds in 1, 450, 1800:
        soundfile.write(path := tmp_path / "long.wav", np.resize(speak("up go"), seconds * 8000), 8000)
        tracemalloc.start()
        evaluate(toy_model(), background=path, executor=Inline())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_the_curve_holds_what_each_threshold_would_report(toy_model, talk):
    model = toy_model().with_arrays(confidence=toy_model().arrays["confidence"] / 8)
    (counts,) = evaluate(model.with_options(threshold=1), background=talk).background.values()
    assert counts.counts["go"] == 0
    assert set(counts.by_threshold["go"]) >= {0, 3}
    for step in np.flatnonzero(np.diff(counts.by_threshold["go"]))[:, None] + [0, 1]:
        heard = [Recognizer(model.with_options(threshold=at / 100)).decode(talk).text.count("go") for at in step]
        assert heard == counts.by_threshold["go"][step].tolist()


def test_commands_are_counted_as_they_are_and_kept_awake(sleeping, talk):
    assert list(counts_of(evaluate(sleeping, background=talk)).values()) == [
        {"down": 0, "go": 0, "up": 0},
        {"go": 3, "up": 1},
    ]


def test_a_bad_file_is_named_and_the_rest_is_counted(toy_model, talk):
    (bad := talk.with_name("bad.wav")).write_text("not audio")
    result = evaluate(toy_model(), background=talk.parent)
    assert [str(bad) in error for error in result.errors] == [True]
    assert result.rows() == evaluate(toy_model(), background=talk).rows()
    with pytest.raises(LowvqError, match="none of the background"):
        evaluate(toy_model(), background=bad)


def test_what_cannot_be_evaluated_is_refused(toy_model, tmp_path):
    for options, cause in (
        ({}, "nothing to evaluate"),
        ({"background": tmp_path}, "holds no audio"),
        ({"background": tmp_path, "snrs": [6]}, "need labelled recordings"),
    ):
        with pytest.raises(LowvqError, match=cause):
            evaluate(toy_model(), **options)


def test_the_chart_rings_each_words_misses_and_rate(toy_model, toy_folder, talk):
    result = evaluate(toy_model(), toy_folder / "go", background=talk)
    down, go, _ = false_accepts_chart(result, result).axes
    assert [(axes.get_title("left"), axes.get_ylabel()) for axes in (down, go)] == [
        ("down", "Threshold"),
        ("go", "Missed, %"),
    ]
    assert go.lines[-1].get_xydata().tolist() == [[pytest.approx(3 * 3600 / soundfile.info(talk).duration), 0]]


def test_the_report_plays_the_false_accept(toy_model, speak, tmp_path, short_pieces):
    sound = np.concatenate([speak("", pause=20), speak("up", pause=2)])
    soundfile.write(path := tmp_path / "<b>.flac", sound, 8000)
    evaluate(toy_model(), background=path).write_report(page := tmp_path / "page.html")
    html = page.read_text()
    assert "<b>" not in html
    assert re.search(">0:00:2[12]<", html)
    (clip,) = re.findall(r'audio/wav;base64,([^"]*)', html)
    assert Recognizer(toy_model()).decode(*soundfile.read(io.BytesIO(base64.b64decode(clip)))).text == "up"
