"""Endless batches of the takes as other people might say them, through other microphones, in rooms and in noise.

It all happens to band powers, which is many times cheaper than on samples. The run-time tracker and features follow.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from lowvq.kernels.language import Floats, kernel
from lowvq.training.data.batches import Writer
from lowvq.training.data.features import FrontEnd
from lowvq.training.sequence import Span

ROW_SECONDS = 3.0
QUIET = 22.0  # dB
NOISY, NOISELESS = 0.62, 0.14  # shares of the rows; the others have faint noise
GLIDE = (0.75, 0.55, 0.3)  # how much of the frame before stays in each frame at a join
LEVEL = 1e9  # any speech level will do that is far above digital silence
Lesson = TypeVar("Lesson")


class Batch(NamedTuple):
    vectors: Floats  # [row, frame, feature], as late as the scorer gets them
    speech: np.ndarray  # [row, frame]
    spans: list[Span]  # in those frames


def one_ahead(make: Callable[[], Lesson], count: int) -> Iterator[Lesson]:
    """Each lesson is made on a second core while the one before is learned."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(make)
        for _ in range(count):
            lesson, coming = coming.result(), pool.submit(make)
            yield lesson


@kernel
def _read_between(pool: Floats, frames: Floats, gains: Floats, echoes: Floats, powers: Floats) -> None:
    """Interpolate frames of the pool, and add each row's echo: its (strength, decay a frame)."""
    for row in range(len(frames)):
        strength, decay = echoes[row, 0], echoes[row, 1]
        for frame in range(frames.shape[1]):
            before = int(frames[row, frame])
            later = gains[row, frame] * (frames[row, frame] - float(before))
            earlier = gains[row, frame] - later
            for band in range(pool.shape[1]):
                powers[row, frame, band] = earlier * pool[before, band] + later * pool[before + 1, band]
        for band in range(pool.shape[1]):
            echo = 0.0
            for frame in range(frames.shape[1]):
                direct = powers[row, frame, band]
                powers[row, frame, band] += strength * echo
                echo = decay * echo + (1.0 - decay) * direct + 1e-20


def _glide(powers: Floats, joins: list[tuple[int, int]]) -> None:
    """Let one word's last sound turn into the next one's first."""
    for row, join in joins:
        for frame, kept in enumerate(GLIDE, max(join - 1, 1)):
            powers[row, frame] = powers[row, frame - 1] ** kept * powers[row, frame] ** (1 - kept)


class Augmenter:
    def __init__(
        self, front_end: FrontEnd, writer: Writer, own: Sequence[Floats], made: Sequence[Floats], tail: int
    ) -> None:
        """`own` and `made` noises are band powers. `tail` frames at the end of each row stay free of words."""
        self.front_end, self.writer, self.rng, self.tail = front_end, writer, writer.rng, tail
        wanted = max(ROW_SECONDS * writer.second, 1.25 * writer.longest + 0.5 * writer.second + tail)
        self.length = -(-int(wanted) // 12) * 12  # a multiple of every stride
        # Edge frames hold the click of a noise's start and end.
        trimmed = (noise[2:-2] for noise in (*own, *made))
        self.noises = [np.resize(noise, (max(len(noise), 2 * self.length), noise.shape[1])) for noise in trimmed]
        # However many recordings the user has, they make up half of the noise.
        shares = np.array([1 / len(group) for group in (own, made) for _ in group])
        self.chances = shares / shares.sum()

    def batch(self, rows: int) -> Batch:
        ratios = self._ratios(rows)
        script = self.writer.write(ratios >= QUIET, self.length - self.tail)
        padding = (0, 0), (0, self.tail)
        frames = np.pad(script.frames, padding)
        speech = np.empty((rows, self.length, self.writer.pool.shape[1]), np.float32)
        gains = 10 ** (np.pad(script.gains, padding) / 10)
        _read_between(self.writer.pool, frames, gains, self._echoes(rows), speech)
        _glide(speech, script.joins)
        noise = self._noise(ratios)
        powers = (speech @ self._voices(rows)) * self._ripples(rows)
        # Sounds add as waves, not as powers: in a narrow band they may help or cancel each other.
        beats = self.rng.random(powers.shape, np.float32) * 2 - 1
        powers += noise + np.sqrt(powers * noise) * beats
        for row in np.flatnonzero(self.rng.random(rows) < 0.5):  # the stream ends, and is flushed
            spoken = max((span.end for span in script.spans if span.row == row), default=self.length // 2)
            powers[row, self.rng.integers(int(spoken), self.length - self.tail + 1) + 1 :] = 0
        described = [self.front_end.delayed_frames(row) for row in powers * np.float32(LEVEL)]
        spans = [span.moved(self.front_end.delay) for span in script.spans]
        return Batch(np.stack([row.vectors for row in described]), np.stack([row.speech for row in described]), spans)

    def _echoes(self, rows: int) -> Floats:
        strength = 10 ** self.rng.uniform(-2, 0, rows) * (self.rng.random(rows) < 0.3)
        decay = 10 ** (-6 / (self.rng.uniform(0.1, 0.7, rows) * self.writer.second))
        return np.stack([strength, decay], 1).astype(np.float32)

    def _curves(self, rows: int, size: float, terms: int = 5) -> np.ndarray:
        """[row, band]: smooth random curves."""
        across = np.linspace(0, np.pi, self.writer.pool.shape[1])
        orders = np.arange(1, terms + 1)
        return self.rng.normal(0, size / np.sqrt(orders), (rows, terms)) @ np.cos(np.outer(orders, across))

    def _voices(self, rows: int) -> Floats:
        """[row, band, band]: another vocal tract, by moving the bands, through another microphone."""
        bands = np.arange(self.writer.pool.shape[1])
        moved = bands * (1 + self.rng.normal(0, 0.045, (rows, 1))) + self._curves(rows, 0.5, 3)
        warp = np.maximum(1 - np.abs(bands[:, None] - moved.clip(0, bands[-1])[:, None]), 0)
        return (warp * 10 ** (self._curves(rows, 3.0)[:, None] / 10)).astype(np.float32)

    def _ripples(self, rows: int) -> Floats:
        """[row, frame, band]: gains that wander from one sound to the next, as no two takes stress them alike."""
        knots = np.arange(0, self.length + 8, 8)
        between = np.maximum(1 - np.abs(np.arange(self.length)[:, None] - knots) / 8, 0).astype(np.float32)
        decibels = self._curves(rows * len(knots), 1.5, 8) + self.rng.normal(0, 1.5, (rows * len(knots), 1))
        return np.exp(between @ (np.log(10) / 10 * decibels).astype(np.float32).reshape(rows, len(knots), -1))

    def _ratios(self, rows: int) -> np.ndarray:
        """Each row's SNR in dB."""
        kind = self.rng.random(rows)
        ratios = np.where(kind < NOISY, self.rng.uniform(1, QUIET, rows), self.rng.uniform(QUIET, 55, rows))
        return np.where(kind < 1 - NOISELESS, ratios, np.inf)

    def _noise(self, ratios: np.ndarray) -> Floats:
        """[row, frame, band], at these ratios under a speech level of 1."""
        excerpts = []
        for choice in self.rng.choice(len(self.noises), len(ratios), p=self.chances):
            start = self.rng.integers(len(self.noises[choice]) - self.length)
            excerpts.append(self.noises[choice][start : start + self.length])
        noise = np.stack(excerpts) * (10 ** (self._curves(len(ratios), 3.0, 8)[:, None] / 10)).astype(np.float32)
        gain = 10 ** (-ratios / 10) / (noise.sum((1, 2)) / self.length + 1e-20)
        return noise * gain[:, None, None].astype(np.float32)
