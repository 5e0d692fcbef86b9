"""Vector quantisation: the nearest centroid under any distance that is a sum over bands.

Centroids lie in blocks of near neighbours, as [block, band, lane], so one loop measures a whole block and vectorises.
The search starts in the last winner's block and leaves a block once none of it can win. That never changes the result.
"""

from typing import Any, NamedTuple

from lowvq.kernels.language import VECTORISED, Floats, Shorts, float_bits, kernel, role
from lowvq.kernels.passthrough import Nothing

CODE = 255  # a distance's lowest bits give way to its code, so one integer minimum finds both
FARTHEST = 0x7F800000  # the bits of infinity
BANDS_AT_ONCE = 4


class Query(NamedTuple):
    point: Floats  # padded with zeros to a multiple of BANDS_AT_ONCE
    order: Shorts  # in which the bands are summed
    partial: Floats  # each lane's distance so far; zeros between searches


@role
def band_distance(codebook: Any, weights: Any, block: int, band: int, lane: int, value: float, /) -> float:
    """One band's share of the distance to one centroid; never negative."""
    raise NotImplementedError


@role
def counts_much(weights: Any, band: int, /) -> bool:
    """Whether this band is likely to add much to the distances."""
    raise NotImplementedError


@counts_much.kernel
def every_band_counts(weights: Nothing, band: int) -> bool:
    """Without weights, no band counts more than another."""
    return True


@kernel
def order_bands(weights: Any, query: Query) -> None:
    """Put first the bands that count, and keep neighbours apart, since they tell much the same."""
    stride = len(query.point) // BANDS_AT_ONCE
    front = 0
    back = len(query.point) - 1
    for start in range(stride):
        for part in range(BANDS_AT_ONCE):
            band = start + part * stride
            early = 1 if counts_much(weights, band) else 0
            query.order[front if early == 1 else back] = band
            front += early
            back += early - 1


@kernel
def add_bands(codebook: Any, weights: Any, query: Query, block: int, lane: int, start: int, distance: float) -> float:
    """The distance to one centroid, with the next few bands added."""
    for part in range(BANDS_AT_ONCE):
        band = query.order[start + part]
        distance += band_distance(codebook, weights, block, band, lane, query.point[band])
    return distance


@kernel
def search(codebook: Any, weights: Any, query: Query, first: int, blocks: int, guess: int) -> int:
    """The nearest of up to 256 centroids in `blocks` blocks from `first`. Distances compare to 15 bits."""
    lanes = len(query.partial)
    order_bands(weights, query)
    best = int(FARTHEST)
    if not VECTORISED:
        # A chip drops each centroid as soon as it has lost, and the last winner's distance rules out most.
        last = 0.0
        for start in range(0, len(query.order), BANDS_AT_ONCE):
            last = add_bands(codebook, weights, query, first + guess // lanes, guess % lanes, start, last)
        best = int((float_bits(last) & ~CODE) | guess)
    for turn in range(blocks):
        # Neighbouring blocks are near in space too, so this order tries the likeliest first.
        block = (guess // lanes) ^ turn
        nearest = int(0)
        for start in range(0, len(query.order), BANDS_AT_ONCE):
            nearest = int(FARTHEST)
            for lane in range(lanes):
                if VECTORISED or float_bits(query.partial[lane]) <= best | CODE:
                    distance = add_bands(codebook, weights, query, first + block, lane, start, query.partial[lane])
                    query.partial[lane] = distance
                    nearest = min(nearest, float_bits(distance))
            if nearest > best | CODE:
                break
        if nearest <= best | CODE:
            for lane in range(lanes):
                best = min(best, int((float_bits(query.partial[lane]) & ~CODE) | (block * lanes + lane)))
        for lane in range(lanes):
            query.partial[lane] = 0.0
    return best & CODE
