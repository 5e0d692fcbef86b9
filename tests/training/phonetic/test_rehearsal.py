from dataclasses import replace

import numpy as np

from lowvq.model.base import load_base
from lowvq.training.data.pool import AlignedTake
from lowvq.training.phonetic.rehearsal import FAINTEST, STEP, packed, rehearsed_takes
from lowvq.vocabulary.units import SILENCE


def test_a_base_rehearses_its_speech_but_for_takes_that_hold_one_of_the_words():
    base, rng = load_base("english"), np.random.default_rng(0)
    takes = []
    for phones in ("G OW L D", "D AO G", "G OW"):
        units = np.repeat([SILENCE, *base.inventory.units(phones.split()), SILENCE], 3)
        takes.append(AlignedTake(rng.integers(FAINTEST, 230, (len(units), 32), np.uint8), [], units=units))
    (kept,) = rehearsed_takes(replace(base, rehearsal=packed(takes)), [base.inventory.units(["G", "OW"])])
    assert kept.units.tolist() == takes[1].units.tolist()
    assert np.abs(kept.levels.astype(int) - takes[1].levels).max() <= STEP
    assert rehearsed_takes(replace(base, rehearsal=packed([])), []) == []
