"""An evaluation as one HTML page, with its charts and clips inside it and no script."""

import io
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import soundfile
from matplotlib.figure import Figure

from lowvq.errors import atomic_output
from lowvq.evaluation.charts import accuracy_chart, trade, trade_chart
from lowvq.evaluation.plots import render
from lowvq.evaluation.results import CLEAN, THRESHOLDS, Mistake, Results, percent
from lowvq.recognition.scoring import NOTHING, Score

TEMPLATE = Path(__file__).parent / "templates/report.html"
CLIP_SECONDS = 20
MOST_ERRORS_LISTED = 100


class Html(str):
    """Markup of our own. Any other string that goes into the page is escaped."""


def write_report(results: Results, unfiltered: Results, path: str | Path) -> None:
    """`unfiltered` are the results at a threshold of 0, from which those at any other are estimated."""
    model, clean = results.model, results.pooled(results.systems[0], noisy=False)
    parts = {
        "title": f"recipe {model.recipe.name}",
        "summary": f"{clean.score.takes:,} takes, {clean.seconds / 60:,.1f} minutes, {clean.score.words:,} words."
        f" Vocabulary: {', '.join(model.words)}.",
        "errors": _errors(results.errors),
        "accuracy_chart": _image(accuracy_chart(results), "Accuracy against SNR"),
        "accuracy_table": _table(*results.table(), labels=2),
        "confusions": _confusions(results),
        "trade_chart": _image(trade_chart(results, unfiltered), "Missed words against false words a minute"),
        "trade_table": _trade_table(unfiltered),
        "speakers": _speakers(results),
        "clips": _clips(results),
    }
    page = Template(TEMPLATE.read_text(encoding="utf-8")).substitute({key: _html(part) for key, part in parts.items()})
    with atomic_output(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _html(content: object) -> str:
    return content if isinstance(content, Html) else escape(str(content))


def _tag(name: str, *content: object, **attributes: str) -> Html:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items() if value)
    return Html(f"<{name}{listed}>{''.join(map(_html, content))}</{name}>")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> Html:
    def line(kind: str, cells: Sequence[object]) -> Html:
        return _tag("tr", *(_tag(kind, cell, class_="label" * (index < labels)) for index, cell in enumerate(cells)))

    return _tag("div", _tag("table", line("th", header), *(line("td", row) for row in rows)), class_="scroll")


def _image(figure: Figure, description: str) -> Html:
    return Html(
        f'<img alt="{description}" src="data:image/svg+xml;base64,{b64encode(render(figure, "svg")).decode()}">'
    )


def _errors(errors: list[str]) -> Html:
    summary = _tag("summary", f"Files that could not be used, and are not counted: {len(errors):,}")
    return _tag("details", summary, *(_tag("p", line) for line in errors[:MOST_ERRORS_LISTED])) if errors else Html()


def _parts(results: Results) -> dict[str, tuple[str, bool]]:
    """Each system, clean and in noise, by its heading."""
    settings = {CLEAN: False, "in noise": True} if results.snrs else {CLEAN: False}
    return {f"{system}, {name}": (system, noisy) for system in results.systems for name, noisy in settings.items()}


def _confusions(results: Results) -> Html:
    sections = []
    for index, (heading, (system, noisy)) in enumerate(_parts(results).items()):
        matrix = _matrix(results.pooled(system, noisy=noisy).score, [*results.model.words, NOTHING])
        sections.append(_tag("details", _tag("summary", heading), matrix, open="open" * (index < 2)))
    return Html("".join(sections))


def _matrix(score: Score, words: list[str]) -> Html:
    names = {word: word or "(nothing)" for word in words}
    rows = [_tag("tr", _tag("th"), *(_tag("th", _tag("span", name)) for name in names.values()))]
    for said in words:
        total = sum(score.pairs[said, heard] for heard in words)
        cells = [_tag("td", names[said], class_="label")]
        for heard in words:
            if not (count := score.pairs[said, heard]):
                cells.append(_tag("td"))
                continue
            colour = "60 160 90" if said == heard else "225 70 55"
            shade = f"background: rgb({colour} / {0.08 + 0.6 * np.sqrt(count / total):.2f})"
            cells.append(_tag("td", count, style=shade, title=f"{names[said]} heard as {names[heard]}"))
        rows.append(_tag("tr", *cells))
    return _tag("div", _tag("table", *rows, class_="matrix"), class_="scroll")


def _trade_table(results: Results) -> Html:
    parts = _parts(results)
    curves = [trade(results.pooled(system, noisy=noisy)) for system, noisy in parts.values()]
    rows = [
        [f"{THRESHOLDS[step]:g}", *(f"{misses[step]:.1f}% / {alarms[step]:.2f}" for alarms, misses in curves)]
        for step in (*range(0, 100, 10), 95, 99)
    ]
    summary = _tag("summary", "Words missed / false words a minute, by threshold")
    return _tag("details", summary, _table(["Threshold", *parts], rows), open="open")


def _speakers(results: Results) -> Html:
    parts = _parts(results)
    columns = [results.pooled(system, noisy=noisy).speakers for system, noisy in parts.values()]
    overall = results.pooled().speakers
    if not any(overall):
        return _tag("p", "No speakers are named. Give a manifest with a 'speaker' column to score each.")

    def accuracy(score: Score) -> float | None:
        return score.word_accuracy if score.words else score.take_accuracy

    rows = [
        [name or "(unnamed)", columns[0][name].takes, *(percent(accuracy(column[name])) for column in columns)]
        for name in sorted(overall, key=lambda name: (accuracy(overall[name]), name))
    ]
    note = _tag("p", "Words right, %, worst first. For a speaker who said no vocabulary word, takes right.")
    return Html(note + _table(["Speaker", "Takes", *parts], rows))


def _clips(results: Results) -> Html:
    sections = []
    for heading, noisy in ("As recorded", False), ("In noise", True):
        if worst := results.pooled(noisy=noisy).worst:
            rows = [_clip(results, mistake) for mistake in worst]
            sections += [_tag("h3", heading), _table(["File", "Condition", "Said", "Heard", "Listen"], rows, labels=5)]
    return Html("".join(sections)) or _tag("p", "Every take was right.")


def _clip(results: Results, mistake: Mistake) -> list[object]:
    samples, rate = results.replay(mistake.path, mistake.condition)
    samples = samples[: CLIP_SECONDS * rate]
    wav = io.BytesIO()
    soundfile.write(wav, samples * (0.7 / max(np.abs(samples).max(), 1e-3)), rate, format="WAV")
    source = f"data:audio/wav;base64,{b64encode(wav.getvalue()).decode()}"
    file = _tag("span", Path(*mistake.path.parts[-2:]), title=str(mistake.path))
    said, heard = (" ".join(words) or "(nothing)" for words in (mistake.said, mistake.heard))
    condition = f"{mistake.condition.system}, {mistake.condition.setting}"
    return [file, condition, said, heard, _tag("audio", controls="controls", src=source)]
