"""Codebooks laid out for the search."""

from typing import Literal

import numpy as np

from lowvq.kernels.language import Floats, floats
from lowvq.kernels.vq import BANDS_AT_ONCE, LANES, Query
from lowvq.stages import table

Codes = Literal[64, 128, 256]


def query(width: int) -> Query:
    return Query(floats(width + -width % BANDS_AT_ONCE), floats(LANES), floats(LANES))


def in_blocks(centroids: np.ndarray) -> Floats:
    """[..., code, band] as [block, band, lane]."""
    rows = centroids.reshape(-1, LANES, centroids.shape[-1])
    padding = -rows.shape[-1] % BANDS_AT_ONCE
    return table(np.pad(rows, ((0, 0), (0, 0), (0, padding))).transpose(0, 2, 1))


def with_centres(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Blocks of centroids, and one more that holds their centres. Those share one variance, to compete fairly."""
    centres = np.resize(mean.mean(2), (LANES, mean.shape[1])).T
    pooled = np.broadcast_to(variance.mean((0, 2))[:, None], centres.shape)
    return table([*mean, centres]), table([*variance, pooled])
