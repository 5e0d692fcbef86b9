"""Phones for a word that a lexicon lacks, from a joint n-gram of the letters and sounds of the words that it has."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lowvq.vocabulary.letter_alignment import Sequences, align_letters

ORDER = 6
BEAM = 20
DISCOUNT = 0.85
EDGE = 0  # the graphone between words


class LetterToSound:
    """A graphone is one letter with the phones that it stands for. Words are read from their end, as suffixes decide
    English vowels."""

    def __init__(self, words: Sequence[str], pronunciations: Sequence[Sequence[str]]) -> None:
        names = sorted(set(chain.from_iterable(pronunciations)))
        numbers = {name: number for number, name in enumerate(names)}
        phones = Sequences(
            np.fromiter(map(numbers.__getitem__, chain.from_iterable(pronunciations)), int), _lengths(pronunciations)
        )
        codes, lengths = _codes("".join(words)), _lengths(words)
        # A letter that is a syllable is read in parts of one phone, as thousands of letters times every pair of
        # phones would not fit in memory.
        usual, extreme = np.quantile(phones.lengths / lengths, [0.9, 0.99], method="higher")
        self._parts, most = (int(np.ceil(extreme)), 1) if usual >= 2 else (1, 2)
        self._alphabet = np.flatnonzero(np.bincount(codes))
        letters = Sequences(self._letters(codes), lengths * self._parts)
        fitting = phones.lengths <= most * letters.lengths
        letters, phones = _select(letters, fitting), _select(phones, fitting)

        aligned, sounds = align_letters(letters, phones, most)
        pairs = letters.symbols * len(sounds) + aligned
        seen = np.bincount(pairs) > 0
        self._letter_of, sound_of = np.divmod(np.flatnonzero(seen), len(sounds))
        self._phones_of = [(), *(tuple(names[phone] for phone in sounds[sound]) for sound in sound_of)]
        self._sounded = np.array([bool(phones) for phones in self._phones_of])
        graphones = np.insert(np.cumsum(seen)[pairs], np.append(0, np.cumsum(letters.lengths)), EDGE)
        self._orders = _kneser_ney(graphones[::-1], len(self._phones_of))

    def guess(self, word: str) -> tuple[str, ...]:
        """The likeliest phones of a word of known letters. There are none only if all its letters are always silent."""
        choices = [1 + np.flatnonzero(self._letter_of == letter) for letter in self._letters(_codes(word))[::-1]]
        histories = np.full((ORDER, 1), -1)
        histories[:2] = 0  # the empty history, and the edge
        scores, paths = np.zeros(1), np.zeros((1, 0), int)
        for graphones in [*filter(len, choices), np.array([EDGE])]:
            probabilities, extended = self._extend(histories, graphones)
            totals = (scores[:, None] + np.log(probabilities)).ravel()
            kept = np.argsort(-totals, kind="stable")[:BEAM]
            path, choice = np.divmod(kept, len(graphones))
            scores, histories = totals[kept], extended[:ORDER, path, choice]
            paths = np.column_stack([paths[path], graphones[choice]])
        best = paths[self._sounded[paths].any(axis=1).argmax()]
        return tuple(phone for graphone in best[::-1] for phone in self._phones_of[graphone])

    def _letters(self, codes: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self._alphabet, codes)[:, None] * self._parts + np.arange(self._parts)).ravel()

    def _extend(self, histories: np.ndarray, graphones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each [path, graphone], and the n-gram of each length that it ends, or -1 if unseen."""
        extended = np.full((ORDER + 1, histories.shape[1], len(graphones)), -1)
        extended[0] = 0
        probabilities = np.full(extended.shape[1:], 1 / len(self._phones_of))
        for length, (order, history) in enumerate(zip(self._orders, histories, strict=True), 1):
            keys = history[:, None] * len(self._phones_of) + graphones
            found = order.keys.searchsorted(keys)
            extended[length] = np.where(order.keys[found] == keys, found, -1)
            probabilities = order.own[extended[length]] + order.backoff[history, None] * probabilities
        return probabilities, extended


class _Order(NamedTuple):
    """The n-grams of one length. Each array has one more element, at -1, for what was never seen."""

    keys: np.ndarray  # sorted: the history's index in the order below, times the graphones, plus the last graphone
    own: np.ndarray  # each n-gram's discounted probability
    backoff: np.ndarray  # the probability that each history leaves to the order below


def _kneser_ney(text: np.ndarray, graphones: int) -> list[_Order]:
    """Interpolated Kneser-Ney n-grams of lengths 1 to `ORDER`. No history reaches past an edge."""
    places = np.arange(1, len(text))
    ending = np.zeros(len(text), int)  # the index of the n-gram that ends at each place
    tables: list[np.ndarray] = []
    counts: list[np.ndarray] = []
    for length in range(1, ORDER + 1):
        ngrams = ending[places - 1] * graphones + text[places]
        keys, index, count = np.unique(ngrams, return_inverse=True, return_counts=True)
        if counts:  # a shorter n-gram counts once for each longer one that ends with it
            shorter = np.empty_like(keys)
            shorter[index] = ending[places]
            contexts = np.bincount(shorter, minlength=len(counts[-1]))
            counts[-1] = np.where(contexts, contexts, counts[-1])
        tables.append(keys)
        counts.append(count)
        ending[places] = index
        if length > 1:
            places = places[text[places - length + 1] != EDGE]

    orders, histories = [], 1
    for keys, count in zip(tables, counts, strict=True):
        history = keys // graphones
        total = np.bincount(history, count, histories + 1)
        kinds = np.bincount(history, minlength=histories + 1)
        backoff = np.where(kinds, DISCOUNT * kinds / np.maximum(total, 1), 1)
        own = (count - DISCOUNT) / total[history]
        orders.append(_Order(np.append(keys, np.iinfo(int).max), np.append(own, 0), backoff))
        histories = len(keys)
    return orders


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<i4")


def _lengths(sequences: Sequence[Sequence[str]]) -> np.ndarray:
    return np.fromiter(map(len, sequences), int, len(sequences))


def _select(sequences: Sequences, wanted: np.ndarray) -> Sequences:
    return Sequences(sequences.symbols[np.repeat(wanted, sequences.lengths)], sequences.lengths[wanted])
