from itertools import combinations, pairwise

import numpy as np
import pytest

from lowvq.training.data.batches import Span
from lowvq.training.data.pool import AlignedTake, pooled
from lowvq.training.data.sentences import Sentences
from lowvq.training.losses.spotting import SLACK, SpottingLoss
from lowvq.vocabulary.units import SILENCE, Inventory

INVENTORY = Inventory(("a", "k"), (1, 2))
WORDS = [INVENTORY.units(word) for word in ("ka", "ak")]
RUNS = 12
SPANS = [Span(0, 0, 3, 8), Span(1, 1, 0, 5), Span(2, 0, 5, 11)]
RNG = np.random.default_rng(0)
OFFSETS = RNG.normal(0, 1, len(INVENTORY)).astype(np.float32)
SCORES = RNG.normal(0, 2, (RUNS, 4, len(INVENTORY))).astype(np.float32)


def spotting():
    units = np.array([SILENCE, *WORDS[0], SILENCE, *WORDS[1], SILENCE])
    pool, _ = pooled([AlignedTake(np.zeros((len(units), 1), np.uint8), [], units=units)])
    return SpottingLoss(Sentences(pool, 62.5, RNG), OFFSETS, np.random.default_rng(0))


def slow_fit(scores, chain):
    """The sum of each state's mean score, on the best of every path."""
    paths = (
        [scores[start:end, unit] for (start, end), unit in zip(pairwise(cuts), chain, strict=True)]
        for cuts in combinations(range(len(scores) + 1), len(chain) + 1)
    )
    return sum(map(np.mean, max(paths, key=lambda states: np.concatenate(states).sum())))


def slow_loss(scores):
    """With the curve that the loss starts from. A word's rivals are all the rows that do not say it."""
    raised, loss = scores.astype(float) + OFFSETS, 0
    for row, word, start, end in SPANS:
        loss += np.logaddexp(0, 2 - slow_fit(raised[max(start - SLACK, 0) : end + 1 + SLACK, row], WORDS[word]) / 2)
        for rival in set(range(4)) - {span.row for span in SPANS if span.word == word}:
            loss += np.logaddexp(0, slow_fit(raised[:, rival], WORDS[word]) / 2 - 2)
    return loss


def test_the_loss_and_its_gradient_equal_a_search_of_every_path():
    gradient = np.ones_like(SCORES)
    assert spotting().add(SCORES, SPANS, gradient, 3) == pytest.approx(slow_loss(SCORES) / len(SPANS), rel=1e-4)
    nudge = np.random.default_rng(1).normal(0, 1e-6, SCORES.shape)
    change = slow_loss(SCORES + nudge) - slow_loss(SCORES)
    assert ((gradient - 1) * nudge).sum() == pytest.approx(3 * change, rel=1e-2)


def test_its_curve_follows_the_fits():
    loss = spotting()
    first, *_, last = (loss.add(SCORES + 4, SPANS, np.zeros_like(SCORES), 1) for _ in range(30))
    assert last < first / 2


@pytest.mark.parametrize("spans", [[], [Span(0, 0, 3, 5)]], ids=["no words", "too fast to follow"])
def test_a_batch_without_keywords_adds_nothing(spans):
    gradient = np.zeros_like(SCORES)
    assert spotting().add(SCORES, spans, gradient, 1) == 0
    assert not gradient.any()
