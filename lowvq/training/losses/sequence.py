"""The sequence loss (maximum mutual information): all paths through the word loop, against the right ones alone."""

from collections.abc import Sequence

import numpy as np

from lowvq.kernels.host import host_loop
from lowvq.kernels.language import Floats, Ints
from lowvq.training.data.batches import Span
from lowvq.vocabulary.graph import WordGraph

LARGEST_SCORE = 30.0  # nats
LEEWAY = 0.3  # of a word, by which a state may stray from its even share
SHARPNESS = 1.5  # favours one right path over many, since the decoder follows only the best
FORBIDDEN = 1e-30  # a wrong state's odds on the right paths: not 0, in case none of them fits in the frames


@host_loop
def _forward(odds: Floats, first_state: Ints, last_state: Ints, forward: np.ndarray) -> float:
    """The chance of each state after each frame, from the background. Returns the log of the sum of all paths."""
    background, log_total = odds.shape[1] - 1, 0.0
    forward[0].fill(0.0)
    forward[0, background] = 1.0
    for frame in range(len(odds)):
        before, now = forward[frame], forward[frame + 1]
        between = before[background]
        for last in last_state:
            between += before[last]
        for state in range(1, background):
            now[state] = (before[state] + before[state - 1]) * odds[frame, state]
        for first in first_state:
            now[first] = (before[first] + between) * odds[frame, first]
        now[background] = between * odds[frame, background]
        total = now.sum()
        for state in range(len(now)):
            now[state] *= 1.0 / total
        log_total += np.log(total)
    return log_total


@host_loop
def _backward(
    odds: Floats, first_state: Ints, last_state: Ints, forward: np.ndarray, work: np.ndarray, visits: Floats
) -> float:
    """The chance of each state at each frame, on paths that end between words. Returns the log of their share."""
    background, backward, both, log_share = odds.shape[1] - 1, work[0], work[1], 0.0
    backward.fill(FORBIDDEN)
    backward[background] = 1.0
    for last in last_state:
        backward[last] = 1.0
    for frame in range(len(odds) - 1, -1, -1):
        for state in range(len(both)):
            both[state] = forward[frame + 1, state] * backward[state]
        total = both.sum()
        log_share = np.log(total) if frame == len(odds) - 1 else log_share
        for state in range(len(both)):
            visits[frame, state] = both[state] * (1.0 / total)
            both[state] = backward[state] * odds[frame, state] * (1.0 / total)
        between = both[background]
        for first in first_state:
            between += both[first]
        for state in range(background):
            backward[state] = both[state] + both[state + 1]
        for last in last_state:
            backward[last] = both[last] + between
        backward[background] = between
    return log_share


def allowed_states(spans: Sequence[Span], shape: tuple[int, int], graph: WordGraph, slack: float) -> np.ndarray:
    """[row, frame, state]: where the right paths may be. Each state keeps near its own part of its word."""
    chains = [np.flatnonzero(graph.chain_words == word) for word in range(graph.words)]
    allowed = np.zeros((*shape, graph.states + 1), bool)
    allowed[..., -1] = True
    middles = np.arange(shape[1])[:, None] + 0.5
    for row, word, start, end in spans:
        length = end - start
        for first, count in zip(graph.first_states[chains[word]], graph.chain_states[chains[word]], strict=True):
            part = np.arange(count) / count
            earliest = start + length * np.maximum(part - LEEWAY, 0) - slack
            latest = start + length * np.minimum(part + 1 / count + LEEWAY, 1) + slack
            allowed[row, :, first : first + count] |= (middles >= earliest) & (middles <= latest)
        core = min(slack, length / 2 - 1)
        allowed[row, max(round(start + core), 0) : round(end - core), -1] = False
    return allowed


def sequence_loss(scores: Floats, allowed: np.ndarray, graph: WordGraph, boost: float) -> tuple[float, Floats]:
    """The loss of [row, frame, state] scores in nats over the background, and its gradient.

    Wrong states get `boost` added, so that the right paths have to win by a margin.
    """
    loop = graph.first_states, graph.last_states
    loss, gradient = 0.0, np.empty(scores.shape, np.float32)
    # A row at a time stays in the processor's cache.
    for row, right in enumerate(allowed):
        nats = np.zeros(right.shape, np.float32)
        scores[row].clip(-LARGEST_SCORE, LARGEST_SCORE, out=nats[:, :-1])
        every_path, visits = _visits(np.exp(nats + np.float32(boost) * ~right), *loop)
        right_paths, right_visits = _visits(np.where(right, np.exp(SHARPNESS * nats), np.float32(FORBIDDEN)), *loop)
        loss += every_path - right_paths / SHARPNESS
        gradient[row] = (visits - right_visits)[:, :-1]
    return loss, gradient


def frame_gradient(scores: Floats, allowed: np.ndarray) -> Floats:
    """Of each frame's own loss, -log of the chance of an allowed state. A little of it steadies the sequence loss."""
    odds = np.exp(scores.clip(-LARGEST_SCORE, LARGEST_SCORE))
    right = odds * allowed[..., :-1]
    return odds / (odds.sum(2, keepdims=True) + 1) - right / (right.sum(2, keepdims=True) + allowed[..., -1:] + 1e-30)


def _visits(odds: Floats, first_state: Ints, last_state: Ints) -> tuple[float, Floats]:
    """Forward-backward through the word loop. The background is the last column of `odds`."""
    forward, work, visits = np.empty((len(odds) + 1, odds.shape[1])), np.empty((2, odds.shape[1])), np.empty_like(odds)
    log_total = _forward(odds, first_state, last_state, forward)
    return log_total + _backward(odds, first_state, last_state, forward, work, visits), visits
