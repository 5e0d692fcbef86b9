"""The stages that do nothing, for recipes with one microphone or with the bands themselves as features."""

from typing import NamedTuple

from lowvq.kernels.language import Floats
from lowvq.kernels.roles import cancel, describe


class Nothing(NamedTuple):
    """The tables or the state of a stage that has none."""


@cancel.kernel
def keep_samples(canceller: Nothing, state: Nothing, block: Floats, hop: Floats) -> bool:
    """One microphone needs no canceller, and gives no evidence of a pause."""
    for i in range(len(hop)):
        hop[i] = block[i]
    return True


@describe.kernel
def keep_bands(features: Nothing, state: Nothing, bands: Floats, vector: Floats) -> None:
    """The bands are the features."""
    for band in range(len(bands)):
        vector[band] = bands[band]
