"""The sequence loss (maximum mutual information): all paths through the word loop, against the right ones alone."""

from typing import NamedTuple

import numpy as np

from lowvq.kernels.language import Floats, Ints, kernel

LARGEST_SCORE = 30.0  # nats
SHARPNESS = 1.5  # favours one right path over many, since the decoder follows only the best
FORBIDDEN = 1e-30  # a wrong state's odds on the right paths: not 0, in case none of them fits in the frames


class Span(NamedTuple):
    """A word in a row of a batch, in frames."""

    row: int
    word: int
    start: float
    end: float

    def moved(self, delay: int, stride: int = 1) -> "Span":
        """The span some frames later, counted in strides."""
        return Span(self.row, self.word, (self.start + delay) / stride, (self.end + delay) / stride)


@kernel
def _occupancy(odds: np.ndarray, last_state: Ints, forward: np.ndarray, backward: np.ndarray, visits: Floats) -> float:
    """Forward-backward through the word loop, from and to the background, which is the last column of `odds`.

    Fills `visits` with the chance of being in each state at each frame, and returns the log of the sum of all paths.
    """
    frames, background = len(odds), odds.shape[1] - 1
    log_total = np.float64(0)
    forward.fill(0.0)
    forward[0, background] = 1.0
    for frame in range(frames):
        before, now = forward[frame], forward[frame + 1]
        between = before[background]
        for last in last_state:
            between += before[last]
        now[background] = between * odds[frame, background]
        total, first = now[background], 0
        for last in last_state:
            for state in range(first, last + 1):
                now[state] = (before[state] + (between if state == first else before[state - 1])) * odds[frame, state]
                total += now[state]
            first = last + 1
        for state in range(background + 1):
            now[state] *= 1.0 / total
        log_total += np.log(total)

    backward.fill(FORBIDDEN)
    backward[background] = 1.0
    for last in last_state:
        backward[last] = 1.0
    for frame in range(frames - 1, -1, -1):
        total = np.float64(0)
        for state in range(background + 1):
            total += forward[frame + 1, state] * backward[state]
        if frame == frames - 1:
            log_total += np.log(total)
        for state in range(background + 1):
            visits[frame, state] = forward[frame + 1, state] * backward[state] * (1.0 / total)
            backward[state] *= odds[frame, state] * (1.0 / total)
        between, first = backward[background], 0
        for last in last_state:
            between += backward[first]
            first = last + 1
        first = 0
        for last in last_state:
            for state in range(first, last + 1):
                backward[state] += between if state == last else backward[state + 1]
            first = last + 1
        backward[background] = between
    return log_total


def allowed_states(spans: list[Span], shape: tuple[int, int], word_states: np.ndarray, slack: float) -> np.ndarray:
    """[row, frame, state]: where the right paths may be. Each state keeps near its own part of its word."""
    first_state = np.cumsum(word_states) - word_states
    allowed = np.zeros((*shape, word_states.sum() + 1), bool)
    allowed[..., -1] = True
    middles = np.arange(shape[1])[:, None] + 0.5
    for row, word, start, end in spans:
        count, length = word_states[word], end - start
        part = np.arange(count) / count
        earliest = start + length * np.maximum(part - 0.25, 0) - slack
        latest = start + length * np.minimum(part + 1 / count + 0.25, 1) + slack
        allowed[row, :, first_state[word] : first_state[word] + count] |= (middles >= earliest) & (middles <= latest)
        core = min(slack, length / 2 - 1)
        allowed[row, max(round(start + core), 0) : round(end - core), -1] = False
    return allowed


def sequence_loss(scores: Floats, allowed: np.ndarray, word_states: np.ndarray, boost: float) -> tuple[float, Floats]:
    """The loss of [row, frame, state] scores in nats over the background, and its gradient.

    Wrong states get `boost` added, so that the right paths have to win by a margin.
    """
    scores = np.pad(scores.clip(-LARGEST_SCORE, LARGEST_SCORE), ((0, 0), (0, 0), (0, 1)))
    every_path, visits = _all_rows(np.exp(scores + np.float32(boost) * ~allowed), word_states)
    right_paths, right_visits = _all_rows(
        np.where(allowed, np.exp(SHARPNESS * scores), np.float32(FORBIDDEN)), word_states
    )
    return every_path - right_paths / SHARPNESS, (visits - right_visits)[..., :-1]


def frame_gradient(scores: Floats, allowed: np.ndarray) -> Floats:
    """Of each frame's own loss, -log of the chance of an allowed state. A little of it steadies the sequence loss."""
    odds = np.exp(scores.clip(-LARGEST_SCORE, LARGEST_SCORE))
    right = odds * allowed[..., :-1]
    return odds / (odds.sum(2, keepdims=True) + 1) - right / (right.sum(2, keepdims=True) + allowed[..., -1:] + 1e-30)


def _all_rows(odds: Floats, word_states: np.ndarray) -> tuple[float, Floats]:
    last_state = (np.cumsum(word_states) - 1).astype(np.int32)
    forward, backward, visits = (
        np.empty((odds.shape[1] + 1, odds.shape[2])),
        np.empty(odds.shape[2]),
        np.empty_like(odds),
    )
    return sum(_occupancy(odds[row], last_state, forward, backward, visits[row]) for row in range(len(odds))), visits
