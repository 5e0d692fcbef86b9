"""The report's charts."""

import numpy as np
from matplotlib.figure import Figure

from lowvq.evaluation.plots import style
from lowvq.evaluation.results import CLEAN, Results, Tally

MOST_PANELS = 12
PANELS_A_ROW = 3


@style()
def accuracy_chart(results: Results) -> Figure:
    """A line for each system; a panel for all noises pooled, and for each noise while they are few."""
    noises, snrs = results.noises, results.snrs[::-1]
    panels: list[str | None] = [None] if len(noises) != 1 else []
    panels += noises if len(noises) < MOST_PANELS else []
    rows, columns = -(-len(panels) // PANELS_A_ROW), min(len(panels), PANELS_A_ROW)
    figure = Figure((max(6.0, 3.4 * columns), 2.6 * rows + 0.5))
    has_words = bool(results.pooled().score.words)

    def accuracy(tally: Tally) -> float:
        return (tally.score.word_accuracy if has_words else tally.score.take_accuracy) or 0.0

    clean_at = snrs[-1] + max(6.0, (snrs[-1] - snrs[0]) / 3) if snrs else 0.0
    for index, noise in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1, sharey=figure.axes[0] if index else None)
        for system in results.systems:
            scores = [accuracy(results.pooled(system, noise, snr)) for snr in snrs]
            (line,) = axes.plot(snrs, scores, "o-", markersize=4, label=None if index else system)
            ends = [*scores[-1:], accuracy(results.pooled(system, noisy=False))]
            axes.plot([*snrs[-1:], clean_at], ends, "o:", markersize=4, color=line.get_color())
        axes.set_xticks([*snrs, clean_at], [*(f"{snr:g}" for snr in snrs), CLEAN])
        axes.set(title=noise or ("all noises" if noises else "no noise was added"), xlabel="SNR, dB")
        axes.set_ylabel("" if index % PANELS_A_ROW else f"{'Words' if has_words else 'Takes'} right, %")
        axes.grid()
    figure.axes[0].set_ylim(min(0.0, figure.axes[0].get_ylim()[0]), 103)
    figure.legend(loc="outside upper left", ncols=min(4, columns + 1))
    return figure


def trade(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """At each threshold: false words a minute, and the percentage of spoken words missed."""
    return 60 * tally.false_words / tally.seconds, 100 * tally.misses / max(tally.score.words, 1)


@style()
def trade_chart(results: Results, unfiltered: Results) -> Figure:
    parts = {CLEAN: False, "in noise": True} if results.snrs else {CLEAN: False}
    figure = Figure((max(6.0, 5.1 * len(parts)), 3.6))
    for index, (title, noisy) in enumerate(parts.items()):
        axes = figure.add_subplot(1, len(parts), index + 1)
        for system in results.systems:
            alarms, misses = trade(unfiltered.pooled(system, noisy=noisy))
            (line,) = axes.plot(alarms, misses, ".-", markersize=3, label=None if index else system, clip_on=False)
            alarms, misses = trade(results.pooled(system, noisy=noisy))
            axes.plot(alarms[0], misses[0], "o", ms=10, mfc="none", color=line.get_color(), clip_on=False)
        axes.set(title=title, xlabel="False words a minute", ylabel="Words missed, %", xlim=(0, None), ylim=(0, 100))
        axes.grid()
    figure.legend(loc="outside upper left", ncols=2 * len(parts))
    return figure
