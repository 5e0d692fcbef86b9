"""Vector quantisation: the nearest centroid under any distance that is a sum over bands.

Centroids lie in blocks of near neighbours, as [block, band, lane], so one loop measures a whole block and vectorises.
The search starts in the last winner's block and leaves a block once none of it can win. That never changes the result.
"""

from typing import Any, NamedTuple

from lowvq.kernels.language import VECTORISED, Floats, float_bits, kernel, role

CODE = 255  # a distance's lowest bits give way to its code, so one integer minimum finds both
FARTHEST = 0x7F800000  # the bits of infinity
BANDS_AT_ONCE = 4


class Query(NamedTuple):
    point: Floats  # padded with zeros to a multiple of BANDS_AT_ONCE
    partial: Floats  # each lane's distance so far; zeros between searches


@role
def band_distance(codebook: Any, weights: Any, block: int, band: int, lane: int, value: float) -> float:
    """One band's share of the distance to one centroid; never negative."""
    raise NotImplementedError


@kernel
def whole_distance(codebook: Any, weights: Any, query: Query, block: int, lane: int) -> float:
    """The distance to one centroid, summed in the search's order."""
    stride = len(query.point) // BANDS_AT_ONCE
    distance = 0.0
    for band in range(stride):
        for part in range(BANDS_AT_ONCE):
            at = band + part * stride
            distance += band_distance(codebook, weights, block, at, lane, query.point[at])
    return distance


@kernel
def search(codebook: Any, weights: Any, query: Query, first: int, blocks: int, guess: int) -> int:
    """The nearest of up to 256 centroids in `blocks` blocks from `first`. Distances compare to 15 bits."""
    lanes = len(query.partial)
    stride = len(query.point) // BANDS_AT_ONCE
    best = int(FARTHEST)
    if not VECTORISED:
        # A chip drops each centroid as soon as it has lost, and the last winner's distance rules out most.
        last = whole_distance(codebook, weights, query, first + guess // lanes, guess % lanes)
        best = int((float_bits(last) & ~CODE) | guess)
    for turn in range(blocks):
        # Neighbouring blocks are near in space too, so this order tries the likeliest first.
        block = (guess // lanes) ^ turn
        nearest = 0
        for band in range(stride):
            nearest = int(FARTHEST)
            for lane in range(lanes):
                distance = query.partial[lane]
                if not VECTORISED and float_bits(distance) > best | CODE:
                    continue
                # Bands far apart tell more than neighbours do.
                for part in range(BANDS_AT_ONCE):
                    at = band + part * stride
                    distance += band_distance(codebook, weights, first + block, at, lane, query.point[at])
                query.partial[lane] = distance
                nearest = min(nearest, int((float_bits(distance) & ~CODE) | (block * lanes + lane)))
            if nearest >= best:
                break
        best = min(best, nearest)
        for lane in range(lanes):
            query.partial[lane] = 0.0
    return best & CODE
