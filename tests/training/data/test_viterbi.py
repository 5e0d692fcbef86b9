from itertools import chain, combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowvq.training.data.viterbi import force_align, transcript
from lowvq.vocabulary.units import SILENCE

WORDS = [[[1, 2], [3]], [[2], [4, 1]]]


def every_path(frames):
    """The unit in each frame, for each way to say the words, to pause, and to share out the frames."""
    pause = [[], [SILENCE]]
    for parts in product(pause, WORDS[0], pause, WORDS[1], pause):
        units = [*chain(*parts)]
        for cuts in combinations(range(1, frames), len(units) - 1):
            yield np.repeat(units, np.diff([0, *cuts, frames]))


@given(st.integers(0, 10**6), st.integers(2, 8))
def test_it_finds_the_best_of_every_path(seed, frames):
    scores, said = np.random.default_rng(seed).normal(0, 3, (frames, 5)).astype(np.float32), transcript(WORDS)
    best = max(every_path(frames), key=lambda units: scores[range(frames), units].sum())
    path, score = force_align(scores, said)
    assert said.units[path].tolist() == best.tolist()
    assert score == pytest.approx(scores[range(frames), best].sum(), abs=1e-4)


def test_scores_may_last_several_frames_and_stand_in_other_columns():
    scores, said = np.random.default_rng(0).normal(0, 3, (4, 3)).astype(np.float32), transcript(WORDS)
    columns = np.array([0, 1, 2, 2, 1])
    path, score = force_align(scores, said, columns, repeats=2)
    slow_path, slow_score = force_align(scores[:, columns].repeat(2, 0), said)
    assert (path.tolist(), score) == (slow_path.tolist(), pytest.approx(slow_score / 2))


def test_too_few_frames_give_no_path():
    assert len(force_align(np.zeros((1, 5), np.float32), transcript(WORDS))[0]) == 0
