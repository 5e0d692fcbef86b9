import numpy as np

from lowvq.training.data.flat_start import cepstra, flat_start
from lowvq.training.data.pool import SPEECH_LEVEL
from lowvq.training.data.viterbi import force_align, transcript
from lowvq.vocabulary.units import SILENCE, Inventory

INVENTORY = Inventory(("a", "i", "k", "s", "never"), (1,) * 5)


def test_phones_are_found_with_no_timings():
    rng, takes, truths = np.random.default_rng(0), [], []
    spectra = np.r_[np.zeros((1, 16)), rng.uniform(SPEECH_LEVEL - 50, SPEECH_LEVEL - 10, (5, 16)).repeat(2, 0)]
    for _ in range(30):
        words = [INVENTORY.units(rng.permutation(INVENTORY.phones[:4])[:3]) for _ in range(2)]
        halves = INVENTORY.halves[[SILENCE, *words[0], SILENCE, *words[1], SILENCE]]
        truths.append(truth := halves.repeat(rng.integers(3, 9, len(halves))))
        levels = (spectra[truth] + rng.uniform(0, 6, (len(truth), 16))).astype(np.uint8)
        takes.append((levels, transcript([[word] for word in words])))
    gaussians = flat_start(takes, INVENTORY.halves)
    found = [said.units[force_align(gaussians.scores(cepstra(it)), said, INVENTORY.halves)[0]] for it, said in takes]
    phones, right = (INVENTORY.halves[np.concatenate(found)] + 1) // 2, (np.concatenate(truths) + 1) // 2
    assert (phones == right).mean() > 0.85
    assert len(gaussians.classes()) == 5
