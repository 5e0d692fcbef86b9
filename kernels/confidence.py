"""A word's confidence: a logistic function of its evidence, with weights of the word's own."""

from typing import NamedTuple

from lowvq.kernels.language import Ints, Shorts, kernel
from lowvq.kernels.logarithm import DB, level_of, packed

CERTAIN = 1000  # the confidence of 1

# The measures of the evidence, each in steps of 1 / EVIDENCE_STEPS.
GAIN = 0  # of the word's path over hearing nothing, in dB of 1 + its score
LEAD = 1  # over the next best word, likewise
FIT = 2  # in nats
LOUD_BEFORE = 3  # this and the next two go from 0 to 1
LOUD_AFTER = 4
SPEECH_AFTER = 5
MEASURES = 6
EVIDENCE_STEPS = 16

ODDS_BITS = 16  # of the fraction of the log-odds
CURVE_BITS = 14  # the curve has a point for each 1 << CURVE_BITS of them


class Confidence(NamedTuple):
    weights: Ints  # [word, measure], and then the bias
    curve: Shorts  # the confidence, from log-odds of 0 up


@kernel
def in_decibels(score: int) -> int:
    """10 log10 of 1 + a score that is not negative, as evidence."""
    return (level_of(packed(1 + score, 0)) - level_of(packed(1, 0))) // (DB // EVIDENCE_STEPS)


@kernel
def judge(confidence: Confidence, word: int, evidence: Ints) -> int:
    """From 0 to CERTAIN."""
    odds = confidence.weights[word, MEASURES]
    for measure in range(MEASURES):
        odds += confidence.weights[word, measure] * evidence[measure]
    size = min(abs(odds), ((len(confidence.curve) - 1) << CURVE_BITS) - 1)
    point = size >> CURVE_BITS
    climb = (confidence.curve[point + 1] - confidence.curve[point]) * (size - (point << CURVE_BITS))
    likelier = confidence.curve[point] + ((climb + (1 << (CURVE_BITS - 1))) >> CURVE_BITS)
    return likelier if odds >= 0 else CERTAIN - likelier
