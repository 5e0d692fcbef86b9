"""Split a block into the primary and the reference, and notice when they are really one microphone."""

from typing import NamedTuple

from lowvq.kernels.language import Floats, Int, kernel

LOUDEST = (
    1.0e6  # 30 dB over full scale, and dropped: a float file can hold anything, and the cancellers multiply powers
)
MEMORY = 0.985  # of the channels' powers, each hop
LIKENESS = 0.999  # the squared correlation above which one channel is a copy of the other
SAMPLED = 4  # one sample in this many goes into those powers
ROUNDING = 2048.0  # what rounding and dither add to them: 1 a sample
DEAD = 1000.0  # a lone microphone is on the second channel if that has this many times the power
OFFSET_HOPS = 256


class Microphones(NamedTuple):
    """Each channel is the samples kept from earlier hops, then the newest hop."""

    primary: Floats
    reference: Floats
    powers: Floats  # primary², reference² and their product, from first differences so that rumble does not decide
    offsets: Floats  # of each channel
    hops: Int  # that the offsets are the mean of


@kernel
def push_channel(block: Floats, channel: int, samples: Floats) -> float:
    """Move `samples` on by one channel of the block, and return that channel's mean."""
    hop = len(block) // 2
    kept = len(samples) - hop
    for i in range(kept):
        samples[i] = samples[i + hop]
    for i in range(hop):
        sample = float(block[2 * i + channel])
        samples[kept + i] = sample if abs(sample) < LOUDEST else 0.0
    total = 0.0
    for i in range(kept, kept + hop, 4):
        total += (samples[i] + samples[i + 1]) + (samples[i + 2] + samples[i + 3])
    return total / float(hop)


@kernel
def differ(microphones: Microphones, hop: int) -> bool:
    """Whether, over the last second or so, neither channel was silent or a scaled copy of the other."""
    primary_power = MEMORY * microphones.powers[0] + 1.0
    reference_power = MEMORY * microphones.powers[1] + 1.0
    shared = MEMORY * microphones.powers[2] + 1.0
    first = len(microphones.primary) - hop
    second = len(microphones.reference) - hop
    for i in range(1, hop, SAMPLED):
        primary = microphones.primary[first + i] - microphones.primary[first + i - 1]
        reference = microphones.reference[second + i] - microphones.reference[second + i - 1]
        primary_power += primary * primary
        reference_power += reference * reference
        shared += primary * reference
    microphones.powers[0] = primary_power
    microphones.powers[1] = reference_power
    microphones.powers[2] = shared
    return LIKENESS * primary_power * reference_power - shared * shared > ROUNDING * (primary_power + reference_power)


@kernel
def split(microphones: Microphones, block: Floats) -> bool:
    """Take a block of interleaved pairs. Returns whether there are two microphones.

    Two lose their DC offsets. A lone one becomes the primary, unchanged, and the reference is silent.
    """
    hop = len(block) // 2
    primary_mean = push_channel(block, 0, microphones.primary)
    reference_mean = push_channel(block, 1, microphones.reference)
    microphones.hops[0] = min(microphones.hops[0] + 1, OFFSET_HOPS)
    microphones.offsets[0] += (primary_mean - microphones.offsets[0]) / float(microphones.hops[0])
    microphones.offsets[1] += (reference_mean - microphones.offsets[1]) / float(microphones.hops[0])
    first = len(microphones.primary) - hop
    second = len(microphones.reference) - hop
    if differ(microphones, hop):
        for i in range(hop):
            microphones.primary[first + i] -= microphones.offsets[0]
            microphones.reference[second + i] -= microphones.offsets[1]
        return True
    for i in range(hop):
        if microphones.powers[1] > DEAD * microphones.powers[0]:
            microphones.primary[first + i] = microphones.reference[second + i]
        microphones.reference[second + i] = 0.0
    return False
