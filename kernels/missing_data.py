"""Discrete HMM scores from a codebook with diagonal variances, searched in a way that allows for noise.

Bands are in dB below the speech level, from -depth to 0. The equations are those of the missing-data paper.
"""

from typing import Any, NamedTuple

from lowvq.kernels.language import Bytes, Floats, Int, Ints, kernel, role
from lowvq.kernels.passthrough import Nothing
from lowvq.kernels.reliability import Noise, learn_noise, reliability
from lowvq.kernels.roles import score
from lowvq.kernels.viterbi import rule_out_words
from lowvq.kernels.vq import Query, band_distance, search

NO_EVIDENCE = -1
FEWEST_RELIABLE = 4


class Gaussians(NamedTuple):
    mean: Floats  # [block, band, lane]
    scale: Floats  # 1 / standard deviation


class MissingData(NamedTuple):
    method: Any
    mask: Any
    noise_span: int
    warm_up: int  # frames that come out of the front end before the first sample has passed through it
    emissions: Bytes  # [code, state], and a last row for a frame with no evidence


class Observation(NamedTuple):
    query: Query
    noise: Noise
    reliability: Floats
    code: Int


class MissingDataState(NamedTuple):
    method: Any
    seen: Observation
    frames: Int  # up to `warm_up`


@role
def quantise(method: Any, state: Any, mask: Any, seen: Observation, level: float, /) -> int:
    """The code of the frame in `seen.query`, or NO_EVIDENCE."""
    raise NotImplementedError


@kernel
def mark_reliable(mask: Any, seen: Observation, level: float) -> bool:
    """Fill in the reliability of each band. Returns False if too few are reliable to tell one code from another."""
    for band in range(len(seen.reliability)):
        seen.reliability[band] = reliability(mask, seen.noise, band, seen.query.point[band] + level)
    reliable = int(0)
    for band in range(len(seen.reliability)):
        reliable = int(reliable + (1 if seen.reliability[band] > 0.5 else 0))
    return reliable >= FEWEST_RELIABLE


@band_distance.kernel
def mahalanobis(codebook: Gaussians, weights: Nothing, block: int, band: int, lane: int, value: float) -> float:
    """Eq. 5: (x - mean)^2 / variance."""
    deviation = (codebook.mean[block, band, lane] - value) * codebook.scale[block, band, lane]
    return deviation * deviation


@quantise.kernel
def quantise_plainly(method: Gaussians, state: Nothing, mask: Any, seen: Observation, level: float) -> int:
    """The baseline, which knows nothing of the noise."""
    return search(method, state, seen.query, 0, len(method.mean), seen.code[0])


@score.kernel
def score_bands(
    scorer: MissingData, state: MissingDataState, vector: Floats, level: float, speech: bool, scores: Ints
) -> bool:
    """Learn the noise in pauses. In speech, a state's score is its emission of the frame's code."""
    if not speech:
        if state.frames[0] < scorer.warm_up:
            state.frames[0] += 1
        else:
            learn_noise(scorer.noise_span, state.seen.noise, vector, level)
        rule_out_words(scores)
        return True
    for band in range(len(vector)):
        state.seen.query.point[band] = vector[band]
    code = quantise(scorer.method, state.method, scorer.mask, state.seen, level)
    if code == NO_EVIDENCE:
        code = len(scorer.emissions) - 1
    else:
        state.seen.code[0] = code
    for i in range(len(scores)):
        scores[i] = scorer.emissions[code, i]
    return True
