"""The first alignment of a corpus, from nothing: one Gaussian for each half of each phone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.fft import dct
from scipy.ndimage import correlate1d

from lowvq.kernels.language import Floats
from lowvq.training.data.dataset import loud_frames
from lowvq.training.data.pool import POWERS, SPEECH_LEVEL, STEPS_PER_DB
from lowvq.training.data.viterbi import Transcript, force_align
from lowvq.vocabulary.units import CLASSES, SILENCE

COEFFICIENTS = 13
DEPTH = 52  # dB under the speech at which bands are floored, so that all pauses look alike
ROUNDS = 12


class Gaussians(NamedTuple):
    means: np.ndarray  # [half of a phone, feature]
    variances: np.ndarray

    def scores(self, features: Floats) -> Floats:
        """[frame, half]: log-likelihoods."""
        weights = np.c_[self.means / self.variances, -0.5 / self.variances].T
        constants = -0.5 * (self.means**2 / self.variances + np.log(self.variances)).sum(1)
        return np.c_[features, features**2] @ weights.astype(np.float32) + constants.astype(np.float32)

    def classes(self) -> tuple[int, ...]:
        """Phones that sound alike colour their neighbours alike, in any language."""
        spread = np.sqrt(self.variances.mean(0))
        phones = (self.means[1::2] + self.means[2::2])[:, :COEFFICIENTS] / spread[:COEFFICIENTS]
        return tuple(fcluster(linkage(phones, "ward"), CLASSES, "maxclust").tolist())


def cepstra(levels: np.ndarray) -> Floats:
    """With deltas, and less the take's mean but for the loudness."""
    floored = np.maximum(levels, SPEECH_LEVEL - DEPTH * STEPS_PER_DB).astype(np.float32) - SPEECH_LEVEL
    static = dct(floored, norm="ortho")[:, :COEFFICIENTS]
    static[:, 1:] -= static[:, 1:].mean(0)
    return np.c_[static, correlate1d(static, [-2, -1, 0, 1, 2], axis=0, mode="nearest")]


def _even_labels(levels: np.ndarray, said: Transcript) -> np.ndarray:
    """The first guess: the loud frames shared evenly among the states."""
    loud, units = loud_frames(POWERS[levels]), said.units[said.units != SILENCE]
    labels = np.full(len(levels), SILENCE)
    labels[loud] = units[np.linspace(0, len(units), loud.sum(), endpoint=False).astype(int)]
    return labels


def flat_start(takes: Sequence[tuple[np.ndarray, Transcript]], halves: np.ndarray) -> Gaussians:
    """Estimate and align by turns, on takes given as their levels and transcripts. `halves` are those of each unit."""
    features = [cepstra(levels) for levels, _ in takes]
    labels = [_even_labels(*take) for take in takes]
    for _ in range(ROUNDS):
        vectors = np.concatenate([own[: len(said)] for own, said in zip(features, labels, strict=True)])
        gaussians = _estimate(vectors, halves[np.concatenate(labels)], halves[-1] + 1)
        labels = [
            said.units[force_align(gaussians.scores(own), said, halves)[0]]
            for own, (_, said) in zip(features, takes, strict=True)
        ]
    return gaussians


def _estimate(vectors: Floats, labels: np.ndarray, count: int) -> Gaussians:
    """Each Gaussian starts with one frame's worth of the overall one, so a phone that is never said does no harm."""
    frames = np.bincount(labels, minlength=count)[:, None] + 1
    means, squares = (
        (np.stack([np.bincount(labels, column, count) for column in values.T], 1) + values.mean(0)) / frames
        for values in (vectors, vectors**2)
    )
    return Gaussians(means, squares - means**2 + 1e-2 * vectors.var(0))
