from dataclasses import replace

import numpy as np
import pytest

from lowvq.vocabulary.graph import NONE, WordGraph

CHAINS = [[[4, 2]], [[1, 2, 3], [1, 3]], [[5]]]
GRAPH = WordGraph.of_chains(CHAINS, wake=1, pause=7)


def test_chains_lie_end_to_end_and_share_scores():
    assert (GRAPH.words, GRAPH.states, GRAPH.scores) == (3, 8, 8)
    assert GRAPH.first_states.tolist() == [0, 2, 5, 7]
    assert GRAPH.last_states.tolist() == [1, 4, 6, 7]
    assert GRAPH.state_words.tolist() == [0, 0, 1, 1, 1, 1, 1, 2]
    assert [[chain.tolist() for chain in GRAPH.chains(word)] for word in range(3)] == CHAINS


def test_counted_states_each_have_a_score_of_their_own():
    graph = WordGraph.of_counts([2, 3])
    assert [chain.tolist() for word in range(2) for chain in graph.chains(word)] == [[0, 1], [2, 3, 4]]
    assert (graph.scores, graph.wake, graph.pause) == (5, NONE, NONE)


def test_a_graph_survives_its_arrays():
    again = WordGraph.from_arrays(GRAPH.arrays())
    assert (again.wake, again.pause) == (1, 7)
    np.testing.assert_equal(again.arrays(), GRAPH.arrays())


@pytest.mark.parametrize(
    "change",
    [
        {"chain_words": np.array([0, 1, 2])},
        {"chain_words": np.array([0, -1, 1, 2])},
        {"chain_states": np.array([2, 3, 2, 2])},
        {"chain_states": np.array([2, 5, 0, 1])},
        {"state_scores": np.ones(8)},
        {"state_scores": np.ones((8, 1), int)},
        {"wake": 3},
        {"pause": -2},
    ],
    ids=str,
)
def test_parts_that_do_not_fit_are_refused(change):
    with pytest.raises(ValueError, match="word graph"):
        replace(GRAPH, **change)
