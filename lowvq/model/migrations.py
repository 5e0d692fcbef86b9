"""From each format of model file to the next."""

from collections.abc import Callable

import numpy as np

from lowvq.kernels.confidence import GAIN, LEAD, LOUD_AFTER, LOUD_BEFORE, MEASURES
from lowvq.kernels.logarithm import DB_PER_OCTAVE
from lowvq.model.archive import Arrays, Header
from lowvq.stages.decoder import DecoderSettings
from lowvq.vocabulary.graph import WordGraph


def _from_1(header: Header, arrays: Arrays) -> None:
    """Format 1 has one chain for each word, and one threshold and one confidence, over log2 of scores, for all."""
    decoder, words = header["recipe"]["decoder"], len(header["words"])
    gain, lead, bias = arrays["confidence"]
    weights = np.zeros(MEASURES + 1, np.float32)
    weights[[GAIN, LEAD, MEASURES]] = gain / DB_PER_OCTAVE, lead / DB_PER_OCTAVE, bias
    weights[[LOUD_BEFORE, LOUD_AFTER]] = DecoderSettings(**decoder).crowded()
    arrays |= WordGraph.of_counts(arrays.pop("word_states")).arrays()
    arrays |= {"confidence": np.tile(weights, (words, 1)), "thresholds": np.full(words, decoder["threshold"])}
    arrays.setdefault("active", np.ones(words, bool))
    header.setdefault("credits", "")


MIGRATIONS: dict[int, Callable[[Header, Arrays], None]] = {1: _from_1}
FORMAT = max(MIGRATIONS) + 1


def migrate(header: Header, arrays: Arrays) -> None:
    """Bring a file's contents to today's format, in place."""
    for version in range(header["format"], FORMAT):
        MIGRATIONS[version](header, arrays)
