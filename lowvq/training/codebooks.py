"""Codebooks by k-means, in the order that suits the search."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, kmeans_plusplus

from lowvq.kernels.language import Floats, Ints, floats, ints, kernel
from lowvq.kernels.passthrough import Nothing
from lowvq.kernels.vq import LANES, Query, search
from lowvq.stages.vq import query

FRAMES_PER_CODE = 150  # more make a codebook slower to train, and no better
NEIGHBOURS = 8


def _by_halves(centroids: np.ndarray) -> np.ndarray:
    """Sort along the widest direction, then each half likewise, so that near codes are near neighbours."""
    if len(centroids) <= LANES // 4:
        return centroids
    widest = np.linalg.svd(centroids - centroids.mean(0), full_matrices=False).Vh[0]
    halves = np.split(centroids[np.argsort(centroids @ widest)], 2)
    return np.concatenate([_by_halves(half) for half in halves])


def cluster(vectors: Floats, codes: int, rng: np.random.Generator) -> Floats:
    """[code, feature]."""
    count = min(max(len(vectors), codes), codes * FRAMES_PER_CODE)
    sample = vectors[rng.choice(len(vectors), count, replace=count > len(vectors))]
    # The jitter parts equal frames, such as those of digital silence, so that every code is distinct.
    sample = sample + rng.normal(0, 1e-2, sample.shape).astype(np.float32)
    seeds, _ = kmeans_plusplus(sample[: codes * 16], codes, random_state=int(rng.integers(2**31)))
    return _by_halves(KMeans(codes, init=seeds, n_init=1, max_iter=15).fit(sample).cluster_centers_)


@kernel
def _search_all(codebook: Any, weights: Nothing, query: Query, vectors: Floats, codes: Ints) -> None:
    code = 0
    for frame in range(len(vectors)):
        for i in range(vectors.shape[1]):
            query.point[i] = vectors[frame, i]
        code = search(codebook, weights, query, 0, len(codebook.mean), code)
        codes[frame] = code


def quantise(codebook: Any, vectors: Floats) -> Ints:
    """Each vector's code, by the run-time search."""
    codes = ints(len(vectors))
    _search_all(codebook, Nothing(), query(vectors.shape[1]), np.ascontiguousarray(vectors), codes)
    return codes


def variances(vectors: Floats, codes: Ints, centroids: Floats, shrinkage: float) -> Floats:
    """Each cell's diagonal variance, drawn towards the mean over all cells, which a small cell could not estimate."""
    squares = (vectors - centroids[codes]) ** 2
    pooled = squares.mean(0) + 0.1
    sums = floats(*centroids.shape)
    np.add.at(sums, codes, squares)
    own = (sums + pooled) / (np.bincount(codes, minlength=len(centroids))[:, None] + 1)
    return ((1 - shrinkage) * own + shrinkage * pooled).astype(np.float32)


def tie(distributions: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Replace each of [code, state] with the mean of those like it, by Hellinger distance, so that `count` are left."""
    if not 0 < count < np.unique(distributions, axis=1).shape[1]:
        return distributions
    labels = KMeans(count, n_init=1, random_state=int(rng.integers(2**31))).fit_predict(np.sqrt(distributions.T))
    alike = labels[:, None] == np.arange(count)
    return (distributions @ alike / alike.sum(0).clip(min=1))[:, labels]


def neighbourhoods(centroids: Floats) -> np.ndarray:
    """[code, code]: the share of a code's count that smoothing gives to each other code."""
    distances = cdist(centroids, centroids, "sqeuclidean")
    reach = np.sort(distances)[:, NEIGHBOURS, None] + 1e-9
    closeness = np.exp(-3 * distances / reach)
    np.fill_diagonal(closeness, 0)
    return closeness / closeness.sum(1, keepdims=True)
