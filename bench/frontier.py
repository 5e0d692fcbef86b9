"""The table and plot of docs/budget.md: python -m bench.frontier CORPUS MODELS

MODELS is a folder of models of the corpus's ten English commands. Each is labelled with its file's name.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

import lowvq
from bench.choosing import accuracies
from bench.ds_cnn import RATE, SNRS
from bench.pages import DOCS, publish, table
from lowvq import audio
from lowvq.corpus.reading import read_corpus
from lowvq.evaluation import plots

SET = "commands-en"
CONDITIONS = "Clean", *(f"{snr} dB" for snr in SNRS)


class Point(NamedTuple):
    name: str
    accuracies: list[float]  # in each of CONDITIONS
    megahertz: float  # that the worst frame needs
    flash: float  # KiB
    ram: float


def measure(path: Path, corpus: Path, speech: np.ndarray) -> Point:
    model = lowvq.load(path)
    cost = lowvq.profile(model, speech, rate=RATE, emulate=True)
    megahertz = cost.worst_frame_cycles * cost.frames_per_second / 1e6
    right = [it.percent for it in accuracies(model, corpus, SET)]
    return Point(path.stem, right, megahertz, cost.flash_bytes / 1024, cost.ram_bytes / 1024)


def draw(points: list[Point]) -> Figure:
    """`points` rise in cost. A line steps up wherever a faster clock buys a better model."""
    figure = Figure((6.5, 4))
    axes = figure.subplots()
    clocks, scores = [it.megahertz for it in points], np.array([it.accuracies for it in points])
    for condition, marker, own in zip(CONDITIONS, "osv", scores.T, strict=True):
        (dots,) = axes.plot(clocks, own, marker, label=condition)
        axes.step(clocks, np.maximum.accumulate(own), where="post", color=dots.get_color(), alpha=0.5)
    below = {"xytext": (3, -7), "textcoords": "offset points", "rotation": 90, "ha": "left", "va": "top", "size": 7}
    for point in points:
        axes.annotate(point.name, (point.megahertz, min(point.accuracies)), **below)
    axes.set(xscale="log", xlabel="Cortex-M4F clock, MHz", ylabel="clips right, %", title="Ten commands")
    axes.set_ylim(100 - 1.5 * (100 - scores.min()), 100)  # with room for the names
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)), major_formatter="{x:g}", minor_formatter=NullFormatter()
    )
    figure.legend(loc="outside right center")
    return figure


def main(corpus: Path, folder: Path) -> None:
    takes = read_corpus(corpus / SET / "test.csv").takes
    speech = np.concatenate([audio.read(take.path, RATE) for take in takes[::90]])
    points = sorted((measure(path, corpus, speech) for path in folder.glob("*.lowvq")), key=lambda it: it.megahertz)
    if not points:
        raise SystemExit(f"{folder} holds no models")
    with plots.style():
        plots.save(draw(points), DOCS / "frontier.png")
    rows = [(name, *scores, *costs) for name, scores, *costs in points]
    text = table(("Model", *CONDITIONS, "MHz", "Flash KiB", "RAM KiB"), rows)
    publish("budget.md", "frontier", f"![Accuracy against the clock](frontier.png)\n\n{text}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
