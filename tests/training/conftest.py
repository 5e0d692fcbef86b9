import numpy as np
import pytest

import lowvq
from lowvq.corpus.reading import read_corpus
from lowvq.training.data.pool import SPEECH_LEVEL, AlignedTake
from lowvq.vocabulary.units import SILENCE

BANDS = 32


@pytest.fixture(scope="session")
def plain_take():
    """plain_take(1, 0) is silence, and 25 frames of sound for each word, in a part of the bands of its own."""

    def plain_take(*words, speaker=""):
        levels, units = np.zeros((15 + 40 * len(words), BANDS), np.uint8), np.full(15 + 40 * len(words), SILENCE)
        spans = [(word, 15 + 40 * place, 40 + 40 * place) for place, word in enumerate(words)]
        for word, start, end in spans:
            levels[start:end, 16 * word :][:, :16], units[start:end] = SPEECH_LEVEL - 24, 1 + word
        return AlignedTake(levels, spans, speaker, units)

    return plain_take


@pytest.fixture(scope="session")
def real_commands(corpus):
    """Five takes of each of the ten commands, and a hundred by other speakers. All are of the training part."""
    takes = [take for take in read_corpus(corpus / "commands-en/train.csv").takes if take.words]
    order = np.random.default_rng(0).permutation(len(takes))
    by_word = [[takes[it] for it in order if takes[it].words == word] for word in sorted({it.words for it in takes})]
    few = [take for own in by_word for take in own[:5]]
    speakers = {take.speaker for take in few}
    return few, [take for own in by_word for take in [it for it in own if it.speaker not in speakers][:10]]


@pytest.fixture(scope="session")
def real_accuracy(real_commands):
    """The share of those hundred that a model hears exactly."""

    def accuracy(model):
        recognizer = lowvq.Recognizer(model)
        return np.mean([recognizer.decode(take.path).text == take.words[0] for take in real_commands[1]])

    return accuracy
