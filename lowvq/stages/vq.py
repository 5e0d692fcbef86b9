"""Codebooks laid out for the search."""

from typing import Literal

import numpy as np

from lowvq.kernels.language import Floats, floats
from lowvq.kernels.vq import BANDS_AT_ONCE, Query
from lowvq.stages import table

LANES = 64
Codes = Literal[64, 128, 256]


def query(width: int) -> Query:
    padded = width + -width % BANDS_AT_ONCE
    return Query(floats(padded), np.zeros(padded, np.int16), floats(LANES))


def in_blocks(centroids: np.ndarray) -> Floats:
    """[..., code, band] as [block, band, lane]."""
    rows = centroids.reshape(-1, LANES, centroids.shape[-1])
    padding = -rows.shape[-1] % BANDS_AT_ONCE
    return table(np.pad(rows, ((0, 0), (0, 0), (0, padding))).transpose(0, 2, 1))
