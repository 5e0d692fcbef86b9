"""A base's sample of other speech: coarse band levels and their units, which fine-tuning keeps hearing."""

from collections.abc import Sequence

import numpy as np

from lowvq.model.archive import Arrays
from lowvq.model.base import Base
from lowvq.training.data.pool import SPEECH_LEVEL, STEPS_PER_DB, AlignedTake
from lowvq.vocabulary.units import SILENCE, Inventory

STEP = 3 * STEPS_PER_DB
FAINTEST = SPEECH_LEVEL - 57 * STEPS_PER_DB
MOST_FRAMES = 112_000  # half an hour, in about 1.3 MB


def packed(takes: Sequence[AlignedTake]) -> Arrays:
    """As many as fit. Each band is kept as its changes in time, which compress better."""
    ends = np.cumsum([len(take.levels) for take in takes], dtype=np.int32)
    takes = takes[: int(ends.searchsorted(MOST_FRAMES))]
    if not takes:
        return {}
    steps = np.rint((np.concatenate([take.levels for take in takes]).astype(int) - FAINTEST).clip(0) / STEP)
    units = np.concatenate([take.units for take in takes if take.units is not None], dtype=np.int16)
    return {"changes": np.diff(steps.T, prepend=0).astype(np.int8), "units": units, "ends": ends[: len(takes)]}


def rehearsed_takes(base: Base, avoided: Sequence[Sequence[int]]) -> list[AlignedTake]:
    """Those that hold none of these chains of units, even as a part of another word."""
    if not base.rehearsal:
        return []
    steps = base.rehearsal["changes"].cumsum(1, dtype=np.int16).T
    # Dither hides the steps, by which a network could tell these takes from the user's.
    dither = np.random.default_rng(0).integers(-STEP // 2, STEP // 2 + 1, steps.shape, np.int16)
    levels = (FAINTEST + STEP * steps + dither).clip(0, 255).astype(np.uint8, order="C")
    cuts, words = base.rehearsal["ends"][:-1], [_phones(np.array(chain), base.inventory) for chain in avoided]
    takes = zip(np.split(levels, cuts), np.split(base.rehearsal["units"], cuts), strict=True)
    return [
        AlignedTake(own, [], units=units)
        for own, units in takes
        for said in [_phones(units, base.inventory)]
        if not any(word in said for word in words)
    ]


def _phones(units: np.ndarray, inventory: Inventory) -> str:
    halves = inventory.halves[units[units > SILENCE]]
    return "".join(map(chr, halves[np.diff(halves, prepend=0) != 0]))
