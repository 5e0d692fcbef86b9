import csv
import io
import json

import pytest
import soundfile


@pytest.fixture
def evaluate(cli, toy_file, speak, tmp_path):
    """With 36 s of background, in which "go" is said twice."""
    soundfile.write(path := tmp_path / "talk.wav", speak("go go", pause=12)[: 36 * 8000], 8000)
    return lambda *args: cli("evaluate", "-m", toy_file, "--background", path, "-j", 1, *args)


def test_a_background_needs_no_data(evaluate):
    done = evaluate()
    assert (done.status, done.problems) == (0, [])
    figures = {cells[1]: cells[3:] for cells in map(str.split, done.out.splitlines()[3:])}
    assert figures["go"] == ["2", "0.01", "200.00", "629.58"]
    assert figures["up"] == ["0", "0.01", "0.00", "299.57"]


def test_takes_and_a_background_share_one_table(evaluate, toy_folder):
    rows = json.loads(evaluate(toy_folder, "--format", "json").out)
    assert [(row["noise"], row.get("false_accepts")) for row in rows] == [
        ("clean", None),
        *(("background", count) for count in (0, 2, 0)),
    ]
    table = list(csv.DictReader(io.StringIO(evaluate(toy_folder, "--format", "csv").out)))
    assert [(row["takes"], row["word"]) for row in table] == [("36", ""), ("", "down"), ("", "go"), ("", "up")]


def test_the_report_does_not_replace_the_background(evaluate, tmp_path):
    assert evaluate("--report", tmp_path / "talk.wav").status
    assert soundfile.info(tmp_path / "talk.wav").duration == 36
