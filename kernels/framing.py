"""Overlapping frames of the first difference of the signal."""

from typing import Any, NamedTuple

from lowvq.kernels.fixed import COUNT, read_fixed
from lowvq.kernels.language import Float, Floats, Int, Ints, Numbers, kernel, role

SPIKE = 3  # times the differences around it
SPIKE_REACH = 3  # differences on each side of its own two
LEAST_SPIKE = 16 * COUNT


class Frame(NamedTuple):
    samples: Floats
    last: Float
    started: Int


class FixedFrame(NamedTuple):
    """A peak is the `magnitude` of many values, ORed together: up to twice the largest."""

    samples: Ints  # within ±2^26
    last: Int
    started: Int
    peaks: Ints  # of each hop in the frame
    calm: Int  # the peak of the last hop, less its spikes


@role
def slide(frame: Any, hop: Numbers, /) -> None:
    """Move the frame on by one hop of x[n] - x[n-1]: a pre-emphasis that also removes any DC offset."""
    raise NotImplementedError


@slide.kernel
def slide_floats(frame: Frame, hop: Floats) -> None:
    kept = len(frame.samples) - len(hop)
    for i in range(kept):
        frame.samples[i] = frame.samples[i + len(hop)]
    frame.samples[kept] = hop[0] - frame.last[0] if frame.started[0] != 0 else 0.0
    for i in range(1, len(hop)):
        frame.samples[kept + i] = hop[i] - hop[i - 1]
    frame.last[0] = hop[len(hop) - 1]
    frame.started[0] = 1


@kernel
def magnitude(value: int) -> int:
    """|value|, less 1 if it is negative: one instruction."""
    return int(value ^ (int(value) >> 31))


@kernel
def repair_spike(samples: Ints, at: int) -> None:
    """A wrong sample is a jump and a jump back, far larger than those around. It becomes the mean of its neighbours."""
    net = samples[at] + samples[at + 1]
    around = max(abs(net), LEAST_SPIKE // SPIKE)
    for step in range(1, SPIKE_REACH + 1):
        around = max(around, max(abs(samples[at - step]), abs(samples[at + 1 + step])))
    if abs(samples[at]) > SPIKE * around:
        samples[at] = net >> 1
        samples[at + 1] = net - samples[at]


@kernel
def repair_spikes(samples: Ints, start: int, peak: int) -> int:
    """Look at each large difference from `start` that has all its neighbours. Returns the peak of what is left."""
    calm = 0
    for at in range(start, len(samples) - SPIKE_REACH - 1):
        if magnitude(samples[at]) > peak >> 3:
            repair_spike(samples, at)
        calm |= magnitude(samples[at])
    return calm


@slide.kernel
def slide_fixed(frame: FixedFrame, hop: Numbers) -> None:
    """It also mends single wrong samples, which it looks for only when a hop's peak jumps."""
    kept = len(frame.samples) - len(hop)
    for i in range(kept):
        frame.samples[i] = frame.samples[i + len(hop)]
    last = frame.last[0] if frame.started[0] != 0 else read_fixed(hop, 0, COUNT)
    peak = int(0)
    for i in range(len(hop)):
        sample = read_fixed(hop, i, COUNT)
        frame.samples[kept + i] = sample - last
        peak = int(peak | magnitude(sample - last))
        last = sample
    frame.last[0] = last
    frame.started[0] = 1
    for i in range(len(frame.peaks) - 1):
        frame.peaks[i] = frame.peaks[i + 1]
    frame.peaks[len(frame.peaks) - 1] = peak

    # The end of the last hop lacked its later neighbours then, and the window all but hid it.
    start = max(kept - SPIKE_REACH - 1, SPIKE_REACH)
    for i in range(start, kept):
        peak = int(peak | magnitude(frame.samples[i]))
    frame.calm[0] = repair_spikes(frame.samples, start, peak) if peak > SPIKE * frame.calm[0] else peak
