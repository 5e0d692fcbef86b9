"""One integer Viterbi search, for isolated words and for a word loop.

Scores are relative to the background, so a path gains nothing while it waits between words. They are rebased each frame
on the best path that has finished its last word. A token is one int32: ALIVE + (score << AGE_BITS) + frames in the
word, so comparing two tokens carries the word's start along, and a token of 0 is dead.
"""

from typing import NamedTuple

from lowvq.kernels.confidence import Confidence, Sounds, forget_word, judge, note_sound
from lowvq.kernels.language import Int, Ints, Shorts, kernel

STEPS_PER_NAT = 8
AGE_BITS = 10
AGE = (1 << AGE_BITS) - 1
SCORE_STEP = 1 << AGE_BITS
ALIVE = 1 << 29
FORBIDDEN = -ALIVE
RULED_OUT = -1023  # the lowest score that a frame can give
CLOCK = (1 << 30) - 1  # the frame count wraps here, after half a year or more

# The columns of a row of `words`. START is the first frame, and END the one after the last.
WORD = 0
START = 1
END = 2
CONFIDENCE = 3
WORD_COLUMNS = 4


class Decoder(NamedTuple):
    """Word models laid end to end. Transition scores are times SCORE_STEP, or FORBIDDEN."""

    stay: Ints  # for each state
    advance: Ints  # into each state from the one before it
    enter: Ints  # into each state from between words
    last_state: Shorts  # of each word
    gap: int  # frames of background between words: 0 makes a word loop
    lag: int  # frames after its end at which a word is final
    overdue: int  # and at which it no longer waits for a longer version of itself
    confidence: Confidence
    threshold: int  # the least confidence that is reported


class DecoderState(NamedTuple):
    tokens: Ints  # a dead one, then one for each state
    moved: Ints
    # Rings, a power of two long, of the best word that ended in each frame:
    rise: Ints  # how far it raised the best finished path; 0 if it did not
    word: Shorts
    length: Shorts
    lead: Shorts  # over the second-best word
    clock: Int
    recent_rise: Int  # over the last `gap` frames
    undecided: Int  # frames back to the oldest word end that may yet be reported
    sounds: Sounds


@kernel
def rule_out_words(scores: Ints) -> None:
    """The scores of a frame in which nobody speaks."""
    for i in range(len(scores)):
        scores[i] = RULED_OUT


@kernel
def slot(state: DecoderState, ago: int) -> int:
    """Where the rings hold an earlier frame."""
    return (state.clock[0] + len(state.rise) - ago) & (len(state.rise) - 1)


@kernel
def advance_tokens(decoder: Decoder, state: DecoderState, scores: Ints) -> int:
    """Move every token on by one frame, record the best word end, and return the best token."""
    entry = int(ALIVE - state.recent_rise[0] * SCORE_STEP)
    for i in range(len(scores)):
        within = max(int(state.tokens[i + 1] + decoder.stay[i]), int(state.tokens[i] + decoder.advance[i]))
        state.moved[i] = max(within, int(entry + decoder.enter[i])) + scores[i] * SCORE_STEP + 1

    best = 0
    second = 0
    winner = 0
    for word in range(len(decoder.last_state)):
        token = state.moved[decoder.last_state[word]]
        second = max(second, min(token, best))
        winner = word if token > best else winner
        best = max(token, best)
    rise = max(best - ALIVE, 0) >> AGE_BITS
    state.clock[0] = (state.clock[0] + 1) & CLOCK
    now = slot(state, 0)
    state.rise[now] = rise
    state.word[now] = winner
    state.length[now] = max(best & AGE, 1)
    state.lead[now] = min((best - second) >> AGE_BITS, 32767)
    state.recent_rise[0] += rise - state.rise[slot(state, decoder.gap)]

    leader = int(ALIVE)
    for i in range(len(scores)):
        rebased = max(int(state.moved[i] - rise * SCORE_STEP), int(0))
        state.tokens[i + 1] = rebased
        leader = max(leader, rebased)
    return leader


@kernel
def first_word_end(decoder: Decoder, state: DecoderState, leader: int) -> int:
    """How many frames ago the oldest undecided word on the best path ended; -1 if there is none."""
    ago = (leader & AGE) + decoder.gap if leader >= ALIVE + SCORE_STEP else 0
    found = -1
    while ago < state.undecided[0]:
        if state.rise[slot(state, ago)] > 0:
            found = ago
            ago += state.length[slot(state, ago)] + decoder.gap
        else:
            ago += 1
    return found


@kernel
def overdue_word_end(decoder: Decoder, state: DecoderState, leader: int) -> int:
    """As first_word_end, for a word that has long been held back by an unfinished path through the same word."""
    ended = first_word_end(decoder, state, ALIVE)
    if ended < decoder.overdue:
        return -1
    word = state.word[slot(state, ended)]
    first = decoder.last_state[word - 1] + 1 if word > 0 else 0
    for i in range(first, decoder.last_state[word]):
        if state.tokens[i + 1] == leader:
            return ended
    return -1


@kernel
def settle(decoder: Decoder, state: DecoderState, ended: int) -> int:
    """Make final the word that ended `ended` frames ago, drop the paths that overlap it, and return its confidence."""
    gain = 0
    for ago in range(ended, state.undecided[0]):
        gain += state.rise[slot(state, ago)]
    for ago in range(ended):
        if ago + state.length[slot(state, ago)] > ended:
            state.recent_rise[0] -= state.rise[slot(state, ago)] if ago < decoder.gap else 0
            state.rise[slot(state, ago)] = 0
    for i in range(len(state.tokens)):
        if state.tokens[i] & AGE > ended:
            state.tokens[i] = 0
    state.undecided[0] = ended
    at = slot(state, ended)
    return judge(decoder.confidence, state.sounds, ended, state.length[at], gain, state.lead[at])


@kernel
def decode(decoder: Decoder, state: DecoderState, scores: Ints, words: Ints, row: int) -> int:
    """Take one frame's scores. Returns 1 if a word became final and was written to `words[row]`, else 0."""
    leader = advance_tokens(decoder, state, scores)
    state.undecided[0] = min(state.undecided[0] + 1, len(state.rise))
    while state.undecided[0] > 0 and state.rise[slot(state, state.undecided[0] - 1)] == 0:
        state.undecided[0] -= 1
    ended = first_word_end(decoder, state, leader)
    if ended < 0 and state.undecided[0] > decoder.overdue:
        ended = overdue_word_end(decoder, state, leader)
    if ended < decoder.lag:
        return 0
    confidence = settle(decoder, state, ended)
    if confidence < decoder.threshold:
        return 0
    forget_word(decoder.confidence, state.sounds, ended)
    end = state.clock[0] - ended
    words[row, WORD] = state.word[slot(state, ended)]
    words[row, START] = end - state.length[slot(state, ended)]
    words[row, END] = end
    words[row, CONFIDENCE] = confidence
    return 1


@kernel
def decode_rest(decoder: Decoder, state: DecoderState, scores: Ints, words: Ints, row: int) -> int:
    """As decode, for a frame that the gate kept back. Once no word is pending, it only drops the paths and counts."""
    note_sound(state.sounds, 0)
    if state.undecided[0] > 0 or state.recent_rise[0] > 0:
        rule_out_words(scores)
        return decode(decoder, state, scores, words, row)
    for i in range(len(state.tokens)):
        state.tokens[i] = 0
    state.clock[0] = (state.clock[0] + 1) & CLOCK
    state.rise[slot(state, 0)] = 0
    return 0
