"""Overlapping frames of the first difference of the signal."""

from typing import NamedTuple

from lowvq.kernels.language import Float, Floats, Int, kernel


class Frame(NamedTuple):
    samples: Floats
    last: Float
    started: Int


@kernel
def slide(frame: Frame, hop: Floats) -> None:
    """Move the frame on by one hop of x[n] - x[n-1]: a pre-emphasis that also removes any DC offset."""
    kept = len(frame.samples) - len(hop)
    for i in range(kept):
        frame.samples[i] = frame.samples[i + len(hop)]
    frame.samples[kept] = hop[0] - frame.last[0] if frame.started[0] != 0 else 0.0
    for i in range(1, len(hop)):
        frame.samples[kept + i] = hop[i] - hop[i - 1]
    frame.last[0] = hop[len(hop) - 1]
    frame.started[0] = 1
