"""The stages that do nothing, for recipes with one microphone, with no gate, or with the bands as features."""

from typing import NamedTuple

from lowvq.kernels.language import Numbers
from lowvq.kernels.roles import cancel, describe, rests


class Nothing(NamedTuple):
    """The tables or the state of a stage that has none."""


@cancel.kernel
def keep_samples(canceller: Nothing, state: Nothing, block: Numbers, hop: Numbers) -> bool:
    """One microphone needs no canceller, and gives no evidence of a pause."""
    for i in range(len(hop)):
        hop[i] = block[i]
    return True


@rests.kernel
def never_rest(gate: Nothing, state: Nothing, hop: Numbers) -> bool:
    """With no gate, every frame is heard."""
    return False


@describe.kernel
def keep_bands(features: Nothing, state: Nothing, bands: Numbers, vector: Numbers) -> None:
    """The bands are the features."""
    for band in range(len(bands)):
        vector[band] = bands[band]
