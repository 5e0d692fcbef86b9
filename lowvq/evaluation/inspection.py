"""The picture of one recording: a panel for each thing that the recogniser made of it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lowvq.evaluation.plots import style
from lowvq.evaluation.trace import Trace
from lowvq.recognition.stream import Word

SPEECH_COLOUR, WORD_COLOUR = "#f2c14e", "#2a6fb0"
REJECTED_COLOUR, OPEN_COLOUR = "#d1615d", "#4c9f70"
MICROPHONES = {"primary": "#333333", "reference": "#d1615d80"}
MOST_COLUMNS = 2000
RANGE_DB = 50
REJECTED_ROWS = 2  # which the labels take in turn, so that neighbours do not overlap


@style()
def draw(trace: Trace, title: str) -> Figure:
    panels: list[tuple[Callable[[Axes, Trace], None], float]] = [(_words, 0.55)]
    panels += [(_rejected, 0.55 * REJECTED_ROWS)] if trace.rejected else []
    panels += [(_awake, 0.15)] if trace.awake is not None else []
    panels += [(_waveform, 1.1)]
    panels += [(_gate, 0.15)] if trace.resting is not None else []
    panels += [(_bands, 2.0)]
    panels += [(_mask, 1.6)] if trace.reliability is not None else []
    panels += [(_automaton, 0.9)] if trace.modes is not None else []
    heights = [height for _, height in panels]
    figure = Figure((np.clip(4 + trace.end - trace.start, 10, 20), sum(heights) + 0.3 * len(panels) + 0.7))
    figure.suptitle(title.encode(errors="replace").decode())
    all_axes = figure.subplots(len(panels), sharex=True, height_ratios=heights)
    for axes, (panel, _) in zip(all_axes, panels, strict=True):
        panel(axes, trace)
    all_axes[-1].set(xlim=(trace.start, trace.end), xlabel="Seconds")
    return figure


def _strip(axes: Axes, title: str, rows: int = 1) -> None:
    axes.set(title=title, ylim=(rows, 0), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.tick_params(bottom=False)


def _box(axes: Axes, trace: Trace, word: Word, remark: str, colour: str, row: int = 0) -> None:
    start, end = max(word.start, trace.start), min(word.end, trace.end)
    axes.broken_barh([(start, end - start)], (row, 1), facecolor=colour, alpha=0.25, edgecolor="white", linewidth=2)
    label = f"{word.word}\n{word.confidence:.2f}{remark}"
    axes.text((start + end) / 2, row + 0.5, label, ha="center", va="center", clip_on=True)


def _runs(trace: Trace, flags: np.ndarray) -> np.ndarray:
    """The first and last time of each run of frames that are true."""
    first, after = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).T
    return np.column_stack([trace.times[first], trace.times[after - 1]])


def _words(axes: Axes, trace: Trace) -> None:
    _strip(axes, "Words and their confidence" if trace.words else "No words")
    for word in trace.words:
        _box(axes, trace, word, "", WORD_COLOUR)


def _rejected(axes: Axes, trace: Trace) -> None:
    _strip(axes, "Rejected candidates, their confidence, and why", REJECTED_ROWS)
    for number, (word, reason) in enumerate(trace.rejected):
        _box(axes, trace, word, f"\n{reason}", REJECTED_COLOUR, number % REJECTED_ROWS)


def _open_times(axes: Axes, title: str, spans: Iterable[Sequence[float]]) -> None:
    _strip(axes, title)
    axes.set_facecolor("0.93")
    axes.broken_barh([(start, end - start) for start, end in spans], (0, 1), color=OPEN_COLOUR, linewidth=0)


def _awake(axes: Axes, trace: Trace) -> None:
    _open_times(axes, "Commands: green where one could start", trace.awake or ())


def _gate(axes: Axes, trace: Trace) -> None:
    _open_times(axes, "Gate: green where the later stages ran", _runs(trace, ~np.asarray(trace.resting)))


def _waveform(axes: Axes, trace: Trace) -> None:
    length, microphones = trace.samples.shape
    starts = np.linspace(0, length, min(MOST_COLUMNS, length), endpoint=False).astype(int)
    times = trace.start + (trace.end - trace.start) * starts / length
    for samples, (name, look) in zip(trace.samples.T, MICROPHONES.items(), strict=False):
        lows, highs = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
        axes.fill_between(times, lows, highs, color=look, linewidth=0.5, label=name)
    for start, end in _runs(trace, trace.speech):
        axes.axvspan(start, end, color=SPEECH_COLOUR, alpha=0.35, zorder=0, linewidth=0)
    axes.set(title="Waveform, shaded between the endpoints of speech")
    if microphones > 1:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.95), ncols=2, borderpad=0)


def _by_band(axes: Axes, trace: Trace, values: np.ndarray, colours: str, limits: tuple[float, float]) -> None:
    half = (trace.times[1] - trace.times[0]) / 2
    extent = trace.times[0] - half, trace.times[-1] + half, -0.5, len(trace.centres) - 0.5
    image = axes.imshow(values.T, colours, aspect="auto", origin="lower", extent=extent, interpolation="nearest")
    image.set_clim(*limits)
    ticks = np.linspace(0, len(trace.centres) - 1, 5).round().astype(int)
    axes.set_yticks(ticks, [f"{round(trace.centres[band], -1):.0f}" for band in ticks])
    axes.set_ylabel("Hz")


def _bands(axes: Axes, trace: Trace) -> None:
    _by_band(axes, trace, trace.bands, "magma", (-RANGE_DB, 0))
    axes.set_title("Bands, in dB below the loudest")
    axes.figure.colorbar(axes.images[0], cax=axes.inset_axes((1.008, 0, 0.012, 1)))


def _mask(axes: Axes, trace: Trace) -> None:
    _by_band(axes, trace, np.asarray(trace.reliability), "Greys", (0, 1))
    axes.set_title("Reliability mask: black is reliable, white is noise")


def _automaton(axes: Axes, trace: Trace) -> None:
    from lowvq.kernels.automaton import MODES

    axes.step(trace.times, np.asarray(trace.modes), where="mid", color=WORD_COLOUR)
    axes.set_yticks(range(len(MODES)), MODES)
    axes.set(title="The canceller's automaton", ylim=(-0.4, len(MODES) - 0.6))
    axes.grid(axis="y")
