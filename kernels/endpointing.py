"""When a word on the best path is final, and can no longer be taken back.

With a lag of 3 frames, and the words "light" and "lights on":

    frame       1 2 3 4 5 6 7 8 9 10 11
    said        l i g h t . . .               "light" ends at 5. Nothing else leads, so it is final at 8.
    said        l i g h t s o n . .  .        "light" ends at 5, but at 8 the best path began at 1 and runs through it,
                                              so it is not on that path. "lights on" ends at 8, and is final at 11.

A path holds a word back only until the rings forget that word's end. If that path is just a slower saying of the
same word, the word is final sooner, when it is `overdue`.
"""

from typing import NamedTuple

from lowvq.kernels.language import Int, kernel
from lowvq.kernels.viterbi import AGE, ALIVE, SCORE_STEP, Search, SearchState, slot

NO_WORD = -1


class Endpointing(NamedTuple):
    lag: int  # frames after its end at which a word is final
    overdue: int  # and at which it no longer waits for a longer version of itself


@kernel
def first_word_end(search: Search, state: SearchState, undecided: int, leader: int) -> int:
    """How many frames ago the oldest undecided word on the leader's path ended, or NO_WORD."""
    ago = (leader & AGE) + search.gap if leader >= ALIVE + SCORE_STEP else 0
    found = NO_WORD
    while ago < undecided:
        if state.ends.rise[slot(state, ago)] > 0:
            found = ago
            ago += state.ends.length[slot(state, ago)] + search.gap
        else:
            ago += 1
    return found


@kernel
def leads_within(search: Search, state: SearchState, leader: int, word: int) -> bool:
    """Whether the leader is part of the way through this word."""
    first = 0
    for chain in range(len(search.last_state)):
        if search.word[chain] == word:
            for i in range(first, search.last_state[chain]):
                if state.tokens[i + 1] == leader:
                    return True
        first = search.last_state[chain] + 1
    return False


@kernel
def final_word_end(endpointing: Endpointing, search: Search, state: SearchState, undecided: Int, leader: int) -> int:
    """How many frames ago the word that is now final ended, or NO_WORD.

    `undecided` counts the frames back to the oldest word end that may yet become final.
    """
    undecided[0] = min(undecided[0] + 1, len(state.ends.rise))
    while undecided[0] > 0 and state.ends.rise[slot(state, undecided[0] - 1)] == 0:
        undecided[0] -= 1
    ended = first_word_end(search, state, undecided[0], leader)
    if ended == NO_WORD and undecided[0] > endpointing.overdue:
        held = first_word_end(search, state, undecided[0], ALIVE)
        word = search.word[state.ends.chain[slot(state, max(held, 0))]]
        if held >= endpointing.overdue and leads_within(search, state, leader, word):
            ended = held
    return ended if ended >= endpointing.lag else NO_WORD


@kernel
def settle(search: Search, state: SearchState, undecided: Int, ended: int) -> int:
    """Drop the paths that overlap the word that ended `ended` frames ago, and return its gain over the background."""
    gain = 0
    for ago in range(ended, undecided[0]):
        gain += state.ends.rise[slot(state, ago)]
    for ago in range(ended):
        if ago + state.ends.length[slot(state, ago)] > ended:
            state.recent_rise[0] -= state.ends.rise[slot(state, ago)] if ago < search.gap else 0
            state.ends.rise[slot(state, ago)] = 0
    for i in range(len(state.tokens)):
        if state.tokens[i] & AGE > ended:
            state.tokens[i] = 0
    undecided[0] = ended
    return gain
