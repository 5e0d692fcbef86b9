"""Pieces for learning a language's sounds: running speech, and a few words of it said slowly, as commands are."""

import numpy as np

from lowvq.training.data.batches import Piece, Source
from lowvq.training.data.pool import SPEECH_LEVEL, STEPS_PER_DB, Pool
from lowvq.vocabulary.units import SILENCE, ends_word, starts_word

RUNNING = 0.22  # of the pieces; such a piece fills the rest of its row
PAUSE = 0.1  # seconds of silence that part two groups of words
LENGTHS = (1, 1, 1, 2, 2, 3, 4)  # of a command, in words
SLOWEST = 1.7  # times as long as it was said
VOWEL = SPEECH_LEVEL - 16 * STEPS_PER_DB  # a frame with a band above this is drawn out most


class Sentences(Source):
    """Words are numbered as they come in the pool, whose units say where each starts and ends."""

    def __init__(self, pool: Pool, frame_rate: float, rng: np.random.Generator) -> None:
        super().__init__(pool, frame_rate, rng)
        self.talk = range(len(pool.units))
        self._changes = np.flatnonzero(np.r_[True, pool.units[1:] != pool.units[:-1], True])
        self._said = pool.units[self._changes[:-1]]
        firsts, self._lasts = np.flatnonzero(starts_word(self._said)), np.flatnonzero(ends_word(self._said))
        self._firsts = firsts[firsts.searchsorted(self._lasts) - 1]  # a take may stop before its last word does
        self.starts, self.ends = self._changes[self._firsts], self._changes[self._lasts + 1]
        lengths = np.diff(self._changes) * (self._said == SILENCE)
        self._before, self._after = lengths[self._firsts - 1], lengths[self._lasts + 1]
        breaks = np.flatnonzero(self.starts[1:] - self.ends[:-1] >= PAUSE * frame_rate) + 1
        self._groups = np.r_[0, breaks, len(self.starts)]
        # A word that ends many groups gets less than its share, and a group that is short already gets more.
        sums = np.r_[0, np.cumsum(self._said.astype(np.int64) ** 3)]
        names = (sums[self._lasts + 1] - sums[self._firsts])[self._groups[1:] - 1]
        _, name, counts = np.unique(names, return_inverse=True, return_counts=True)
        self._chances = np.cumsum(counts[name] ** -0.35 * np.where(np.diff(self._groups) <= 3, 2, 1))

    def units_of(self, first: int, last: int) -> np.ndarray:
        """The units of these words in turn, with those of any pauses between them."""
        return self._said[self._firsts[first] : self._lasts[last] + 1]

    def pause(self) -> int:
        return self.frames(0, 0.1) if self.rng.random() < 0.3 else self.frames(0.1, 0.45)

    def piece(self, room: int, quiet: bool) -> Piece:
        return self._running(room) if self.rng.random() < RUNNING else self.command(room)

    def _running(self, room: int) -> Piece:
        first, tempo = int(self.rng.integers(len(self.starts))), np.exp(self.rng.uniform(-0.3, 0.08))
        start = self.starts[first]
        frames = self.paced(start, min(start + room * tempo, len(self.pool.units) - 1), tempo)[:room]
        return self._with_words(frames, first, self.ends.searchsorted(frames.max(initial=0)))

    def command(self, room: int) -> Piece:
        """Mostly the last words before a pause, since those are said most like a command."""
        group = self.drawn(self._chances)
        first, stop = self._groups[group : group + 2]
        count, where = LENGTHS[self.rng.integers(len(LENGTHS))], self.rng.random()
        spare = max(stop - first - count, 0) if stop - first > 2 else 0
        first += spare if where < 0.6 else 0 if where < 0.8 else self.rng.integers(spare + 1)
        stop = min(stop, first + count) if spare else stop
        start = self.starts[first] - min(self._before[first], self.frames(0.03, 0.25))
        end = self.ends[stop - 1] + min(self._after[stop - 1], self.frames(0.05, 0.25))
        # Fast speech is slowed more, and its vowels more than its consonants.
        pace = (self.ends[stop - 1] - self.starts[first]) / len(self.units_of(first, stop - 1)) / self.second
        slowness = min(max(self.rng.uniform(0.045, 0.085) / pace, self.rng.uniform(0.85, 1.1)), SLOWEST)
        lengths = np.where(self.pool.levels[start:end].max(1) > VOWEL, slowness**1.2, slowness**0.6).cumsum()
        frames = np.interp(self.paced(lengths[0], lengths[-1] + 1, 1), lengths, np.arange(start, end))[:room]
        return self._with_words(frames, first, min(stop, self.ends.searchsorted(frames.max(initial=0) + 3)))

    def _with_words(self, frames: np.ndarray, first: int, stop: int) -> Piece:
        starts, ends = (frames.searchsorted(edges[first:stop] - 0.5).tolist() for edges in (self.starts, self.ends))
        return Piece(frames, list(zip(range(first, stop), starts, ends, strict=True)))
