"""Cepstra, and the deltas that any features can have."""

from typing import NamedTuple

from lowvq.kernels.language import Floats, Int, kernel
from lowvq.kernels.roles import describe

DELTA_FRAMES = 5


class Deltas(NamedTuple):
    history: Floats  # [order, DELTA_FRAMES, feature]: rings of the statics, then of each delta but the last
    newest: Int


class Cepstrum(NamedTuple):
    basis: Floats  # [band, coefficient]


@kernel
def append_deltas(deltas: Deltas, vector: Floats) -> None:
    """Read the statics at the start of `vector`, and fill it with statics and deltas of two frames earlier per order.

    delta[t] = (x[t + 1] - x[t - 1] + 2 (x[t + 2] - x[t - 2])) / 10, and a second delta is the delta of the first.
    """
    orders = len(deltas.history)
    width = deltas.history.shape[2]
    now = (deltas.newest[0] + 1) % DELTA_FRAMES
    deltas.newest[0] = now
    later = (now + 4) % DELTA_FRAMES
    earlier = (now + 2) % DELTA_FRAMES
    oldest = (now + 1) % DELTA_FRAMES
    for order in range(orders):
        for i in range(width):
            deltas.history[order, now, i] = vector[order * width + i]
        for i in range(width):
            near = deltas.history[order, later, i] - deltas.history[order, earlier, i]
            far = deltas.history[order, now, i] - deltas.history[order, oldest, i]
            vector[(order + 1) * width + i] = 0.1 * near + 0.2 * far
        middle = (now + DELTA_FRAMES - 2 * (orders - order)) % DELTA_FRAMES
        for i in range(width):
            vector[order * width + i] = deltas.history[order, middle, i]


@describe.kernel
def band_cepstrum(cepstrum: Cepstrum, deltas: Deltas, bands: Floats, vector: Floats) -> None:
    """c[n] = sum of basis[b, n] bands[b], with its deltas."""
    width = cepstrum.basis.shape[1]
    for i in range(width):
        vector[i] = 0.0
    for band in range(len(bands)):
        for i in range(width):
            vector[i] += cepstrum.basis[band, i] * bands[band]
    append_deltas(deltas, vector)
