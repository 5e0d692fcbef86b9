"""A sound in which a model hears one of its words, for the exported self-test.

A model holds no audio, so the sound is searched for. It is a buzz whose spectrum moves through one shape for each state
of the word. An evolution strategy tries random changes to all the shapes at once, and moves each towards those that
raised its own state's score. The judge is the pipeline itself, and the search ends as soon as that reports the word.
"""

import numpy as np

from lowvq.embedded.compiler.program import Program
from lowvq.embedded.export.host import Host
from lowvq.kernels.control import NO_WAKE
from lowvq.kernels.viterbi import STEPS_PER_NAT

LEAD, TRAIL = 0.4, 0.3  # seconds of pause around the word
WORD_SECONDS, LEAST_STATE_SECONDS = 0.5, 0.05
PITCH, POINTS = 125, 12  # Hz; and the levels that make a shape, evenly spaced in mels
LEVEL_DB, QUIETEST_DB, LOUDEST_DB, HISS = 40, 0, 60, 4  # of each harmonic over one count; and RMS counts
POPULATION, GENERATIONS, WORDS_TRIED = 16, 20, 4
SPREAD_DB, ELITE = 6, 4
ENOUGH = 4 * STEPS_PER_NAT  # beyond this score, a frame gains little from more


def saying(program: Program) -> np.ndarray:
    """[frame, value] int16 samples of the C's input. If no word is heard in any that it tries, the last of them."""
    random = np.random.RandomState(0)  # this generator's numbers are the same in every version of NumPy
    for word, scores in _easiest_words(program):
        voice = _Voice(program, scores, random)
        shapes = np.full((len(scores), POINTS), float(LEVEL_DB))
        for _ in range(GENERATIONS):
            changes = _smooth_noise(random, (POPULATION // 2, *shapes.shape))
            tried = (shapes + np.concatenate([changes, -changes])).clip(QUIETEST_DB, LOUDEST_DB)
            merits = []
            for candidate in tried:
                samples = voice.say(candidate)
                merit, heard = voice.judge(samples)
                if word in heard:
                    return samples
                merits.append(merit)
            best = np.argsort(merits, axis=0, kind="stable")[-ELITE:]
            shapes = np.take_along_axis(tried, best[:, :, None], axis=0).mean(axis=0)
    return samples


def _easiest_words(program: Program) -> list[tuple[int, np.ndarray]]:
    """Words that can be heard at the start of a stream, each with the score that each of its states reads."""
    decoder = program.assembly.tables.decoder
    search, control = decoder.search, decoder.control
    words = list(zip(search.word.tolist(), np.split(search.reads, search.last_state[:-1] + 1), strict=True))
    active = [(word, scores) for word, scores in words if control.active[word] and control.wake in (word, NO_WAKE)]
    return (active or words)[:WORDS_TRIED]


def _smooth_noise(random: np.random.RandomState, shape: tuple[int, ...]) -> np.ndarray:
    """Changes of level and tilt as well as of single points."""
    cosines = np.cos(np.pi * np.outer(np.arange(POINTS), np.arange(POINTS) + 0.5) / POINTS)
    return SPREAD_DB * random.normal(size=shape) @ cosines * np.sqrt(2 / POINTS)


class _Voice:
    """Says one word, at an even pace, and scores the result."""

    def __init__(self, program: Program, scores: np.ndarray, random: np.random.RandomState) -> None:
        assembly, states = program.assembly, len(scores)
        self._program, self._stride = program, assembly.frame_samples // assembly.hop
        per_second = assembly.rate / assembly.frame_samples  # a step is the time between two sets of scores
        self._dwell = max(round(max(WORD_SECONDS / states, LEAST_STATE_SECONDS) * per_second), 2)
        lead, late = round(LEAD * per_second), round(assembly.delay_samples / assembly.frame_samples)
        self._scores, self._first = scores.repeat(self._dwell), lead + late
        steps = self._first + len(self._scores) + round(TRAIL * per_second)
        self._hiss = random.normal(0, HISS, (steps * self._stride * program.hop, assembly.channels))
        self._start = lead * self._stride * program.hop

        period = round(program.input_rate / PITCH)
        harmonics = np.arange(1, period // (2 * program.factor))
        phases = 2 * np.pi * np.outer(harmonics, np.arange(period)) / period
        self._waves = np.cos(phases + np.pi * harmonics[:, None] ** 2 / len(harmonics))  # Schroeder's flat envelope
        mels = np.log1p(harmonics * PITCH / 700)
        self._to_harmonics = _interpolation(np.interp(mels, mels[[0, -1]], [0, POINTS - 1]), POINTS).T
        periods = len(self._scores) * self._stride * program.hop // period
        self._to_periods = _interpolation((np.arange(periods) + 0.5) * states / periods - 0.5, states)

    def say(self, shapes: np.ndarray) -> np.ndarray:
        """`shapes` is [state, point], in dB."""
        buzz = (10 ** (self._to_periods @ shapes @ self._to_harmonics / 20) @ self._waves).ravel()
        sound = self._hiss.copy()
        sound[self._start : self._start + len(buzz), 0] += buzz
        return np.rint(sound).clip(-32768, 32767).astype(np.int16).reshape(-1, self._program.block)

    def judge(self, samples: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """How well each state was said, and the words that were heard."""
        host, steps = Host(self._program), samples.reshape(-1, self._stride * self._program.block)
        heard, rows = host.feed(steps[: self._first]), []
        for step in steps[self._first : self._first + len(self._scores)]:
            heard += host.feed(step)
            rows.append(host.stream.state.scores.copy())
        heard += host.feed(steps[self._first + len(rows) :]) + host.flush()
        scores = np.array(rows)
        own = scores[np.arange(len(rows)), self._scores]
        rival = np.delete(scores, self._scores, axis=1).max(axis=1, initial=0)
        merit = (np.arcsinh(own / ENOUGH) + np.arcsinh((own - rival) / ENOUGH)).reshape(-1, self._dwell).mean(axis=1)
        # A shape also colours the scores of the states beside its own.
        return np.convolve(merit, [0.3, 1, 0.3])[1:-1], [word for word, *_ in heard]


def _interpolation(places: np.ndarray, count: int) -> np.ndarray:
    """[place, count]: the weights that interpolate linearly between `count` values."""
    return np.maximum(1 - np.abs(places.clip(0, count - 1)[:, None] - np.arange(count)), 0)
