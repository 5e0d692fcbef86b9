"""The spotting loss: any few words of a batch are a keyword, to be found where they were said and in no other row.

A keyword's fit is what the decoder measures: along its best path, the sum over its states of each one's mean score.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lowvq.kernels.host import host_loop
from lowvq.kernels.language import Floats, Ints
from lowvq.training.data.batches import Span
from lowvq.training.data.sentences import Sentences
from lowvq.vocabulary.units import SILENCE

KEYWORDS = 128  # in a batch
FEWEST_STATES, MOST_STATES = 4, 24
RIVALS = 3  # the rows in which a keyword comes nearest to being found by mistake
SLACK = 2  # runs by which a keyword may be heard early or late
LONGEST = 64  # runs
MEMORY = 0.98  # of the logistic curve's fit, each batch
NEVER = np.float32(-1e30)


class Keywords(NamedTuple):
    chains: Ints  # [keyword, state], padded
    lengths: Ints
    places: Ints  # [keyword, (row, start, end)]
    absent: np.ndarray  # [keyword, row]


@host_loop
def _best_ends(scores: Floats, chain: Ints, offsets: Floats) -> tuple[Floats, Ints]:
    """The best path's score in each row of [unit, run, row], and the run after its last."""
    rows = scores.shape[2]
    tokens, best, ends = np.full((len(chain) + 1, rows), NEVER), np.full(rows, NEVER), np.zeros(rows, np.int32)
    tokens[0] = 0
    for run in range(scores.shape[1]):
        for state in range(len(chain) - 1, -1, -1):
            before, now, heard = tokens[state], tokens[state + 1], scores[chain[state], run]
            offset = offsets[chain[state]]
            for row in range(rows):
                now[row] = (before[row] if before[row] > now[row] else now[row]) + heard[row] + offset
        for row in range(rows):
            if tokens[-1, row] > best[row]:
                best[row], ends[row] = tokens[-1, row], run + 1
    return best, ends


@host_loop
def _trace(scores: Floats, chain: Ints, offsets: Floats, start: int, end: int, units: Ints, shares: Floats) -> float:
    """The fit of the best path between two runs of [run, unit]. Notes its unit in each run, and that run's share."""
    tokens, entered = np.full(len(chain) + 1, NEVER), np.empty((end - start, len(chain)), np.bool_)
    tokens[0], best, last = 0, NEVER, 0
    for run in range(end - start):
        for state in range(len(chain) - 1, -1, -1):
            entered[run, state] = tokens[state] > tokens[state + 1]
            heard = scores[start + run, chain[state]] + offsets[chain[state]]
            tokens[state + 1] = max(tokens[state], tokens[state + 1]) + heard
        if tokens[-1] > best:
            best, last = tokens[-1], run
    fit = 0.0
    for state in range(len(chain) - 1, -1, -1):
        first = last
        while not entered[first, state]:
            first -= 1
        for run in range(first, last + 1):
            units[run], shares[run] = chain[state], 1 / (last + 1 - first)
            fit += shares[run] * (scores[start + run, chain[state]] + offsets[chain[state]])
        last = first - 1
    return fit


@host_loop
def _trials(scores: Floats, offsets: Floats, keywords: Keywords) -> tuple[Floats, Ints, Ints, Floats]:
    """For each keyword, where it was said and then among its rivals: the fit, the row and start, and the path."""
    shape = len(keywords.chains), 1 + RIVALS
    fits, places = np.full(shape, np.nan, np.float32), np.zeros((*shape, 2), np.int32)
    units, shares = np.zeros((*shape, LONGEST), np.int32), np.zeros((*shape, LONGEST), np.float32)
    by_unit = np.empty((scores.shape[2], *scores.shape[:2]), np.float32)
    used = np.unique(keywords.chains)
    for run in range(len(scores)):
        for unit in used:
            for row in range(scores.shape[1]):
                by_unit[unit, run, row] = scores[run, row, unit]
    for keyword in range(len(fits)):
        chain = keywords.chains[keyword, : keywords.lengths[keyword]]
        best, ends = _best_ends(by_unit, chain, offsets)
        rivals = np.argsort(np.where(keywords.absent[keyword], -best, np.inf))
        for trial in range(min(1 + RIVALS, 1 + keywords.absent[keyword].sum())):
            row, start, end = keywords.places[keyword]
            if trial:
                row = rivals[trial - 1]
                start, end = max(ends[row] - LONGEST, 0), ends[row]
            places[keyword, trial] = row, start
            path = units[keyword, trial], shares[keyword, trial]
            fits[keyword, trial] = _trace(scores[:, row], chain, offsets, start, end, *path)
    return fits, places, units, shares


@host_loop
def _add_along_paths(gradient: Floats, slopes: np.ndarray, places: Ints, units: Ints, shares: Floats) -> None:
    for keyword, trial, run in np.ndindex(shares.shape):
        if shares[keyword, trial, run]:
            row, start = places[keyword, trial]
            gradient[start + run, row, units[keyword, trial, run]] += (
                slopes[keyword, trial] * shares[keyword, trial, run]
            )


class SpottingLoss:
    """A logistic loss. The fit that it expects of a keyword of each length is refitted as the network improves."""

    def __init__(self, sentences: Sentences, offsets: Floats, rng: np.random.Generator) -> None:
        """`offsets` turn the units' log-probabilities into the decoder's scores."""
        self.sentences, self.offsets, self.rng = sentences, offsets, rng
        self.curve, self._curvature = np.array([-1.0, 0.0]), np.eye(2)

    def add(self, scores: Floats, spans: Sequence[Span], gradient: Floats, weight: float) -> float:
        """Add to the gradient of [run, row, unit]. Returns the mean loss of a keyword."""
        keywords = self._keywords(spans, *scores.shape[:2])
        if not len(keywords.lengths):
            return 0.0
        fits, *paths = _trials(scores, self.offsets, keywords)
        tried, said = ~np.isnan(fits), np.arange(1 + RIVALS) == 0
        root = np.sqrt(keywords.lengths)[:, None] * np.ones(fits.shape)
        measures = np.stack([root, np.ones(fits.shape)], 2) * tried[..., None]
        chances = expit(np.nan_to_num(fits) / root + measures @ self.curve)
        errors = (chances - said) * tried
        _add_along_paths(gradient, weight * errors / root, *paths)
        spread = measures * (chances * (1 - chances) + 0.05)[..., None]
        self._curvature = MEMORY * self._curvature + np.einsum("kti,ktj->ij", spread, measures) + 0.1 * np.eye(2)
        self.curve -= np.linalg.solve(self._curvature, np.einsum("kt,kti->i", errors, measures))
        return float(-np.log1p(1e-9 - np.abs(errors)).sum() / len(errors))

    def _keywords(self, spans: Sequence[Span], runs: int, rows: int) -> Keywords:
        chains: list[np.ndarray] = []
        places, heard = [], defaultdict(list)
        for span in spans:
            heard[span.row].append(self.sentences.units_of(span.word, span.word).tobytes())
        for first in self.rng.permutation(len(spans))[: 2 * KEYWORDS]:
            last = min(first + self.rng.integers(5) // 2, len(spans) - 1)
            (row, word, start, _), (last_row, last_word, _, end) = spans[first], spans[last]
            if (last_row, last_word - word) != (row, last - first):
                last_word, end = word, spans[first].end
            chain = self.sentences.units_of(word, last_word)
            place = row, max(int(start) - SLACK, 0), min(int(end) + 1 + SLACK, runs)
            # A path spends a run in each state, so it cannot follow the fastest speech.
            fits = FEWEST_STATES <= len(chain) <= min(MOST_STATES, end - start + 1, place[2] - place[1])
            if fits and place[2] - place[1] <= LONGEST and SILENCE not in chain and len(chains) < KEYWORDS:
                chains.append(chain)
                places.append(place)
        texts = [b"".join(heard[row]) for row in range(rows)]
        absent = [[said not in text for text in texts] for said in (chain.tobytes() for chain in chains)]
        padded = np.zeros((len(chains), MOST_STATES), np.int32)
        for row, chain in zip(padded, chains, strict=True):
            row[: len(chain)] = chain
        lengths = np.array([len(chain) for chain in chains], np.int32)
        return Keywords(padded, lengths, np.array(places, np.int32), np.array(absent))
