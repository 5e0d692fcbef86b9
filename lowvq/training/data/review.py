"""What is wrong with the training data, said before training starts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lowvq.audio.mixing import frame_powers
from lowvq.corpus.labels import parts_of
from lowvq.corpus.sayings import find_sayings
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError, some

MOST_WORDS = 100
FEWEST_TAKES = 3
ADVISED_TAKES = 5
SHORTEST_WORD, LONGEST_WORD = 0.1, 3  # seconds
LONGEST_TAKE = 120  # seconds: aligning a take costs the square of its length
SILENCE = 1.5 / 32768  # RMS: no more than dither

SILENT = "silent, and left out"
SHORT = f"too short (under {SHORTEST_WORD} s a word), and left out"
LONG = f"too long (over {LONGEST_WORD} s a word), and left out"
STEADY = "steady from start to end, so perhaps only noise"
CLIPPED = "clipped"


class Review(NamedTuple):
    usable: list[int]  # indices of the takes to train on
    warnings: list[str]


def review(takes: Sequence[Take], samples: Sequence[np.ndarray], rate: int, typed: Collection[str] = ()) -> Review:
    """Sort out the takes, with a line for each kind of fault. Raises LowvqError if what is left cannot be trained.

    A word that was `typed` can do without takes.
    """
    faults = [_fault(take, sound, rate) for take, sound in zip(takes, samples, strict=True)]
    usable = [index for index, fault in enumerate(faults) if fault not in (SILENT, SHORT, LONG)]
    faulty = defaultdict(list)
    for take, fault in zip(takes, faults, strict=True):
        if fault:
            faulty[fault].append(take)
    recorded, good = _counts(takes), _counts([takes[index] for index in usable])
    for word, count in _counts(faulty.get(LONG, [])).items():
        if 2 * count > recorded[word]:
            raise LowvqError(
                f"{next(take.path for take in faulty[LONG] if word in take.words)}: '{word}' lasts over the limit of"
                f" {LONGEST_WORD} s; if a file has several sayings, pause for a second between them"
            )
    counts = {word: good[word] for word in recorded if word not in typed}
    if rare := [word for word in counts if recorded[word] < FEWEST_TAKES]:
        first = next(take.path for take in takes if rare[0] in take.words)
        listed = some([f"'{word}' ({recorded[word]})" for word in rare])
        raise LowvqError(f"{first}: too few takes of {listed}; a word needs at least {FEWEST_TAKES}")
    for word in (word for word, count in counts.items() if count < FEWEST_TAKES):
        lost = next(take for fault in (SILENT, SHORT, LONG) for take in faulty[fault] if word in take.words)
        raise LowvqError(
            f"{lost.path}: {recorded[word] - good[word]} of the {recorded[word]} takes of '{word}' are silent, too"
            f" short or too long, and a word needs at least {FEWEST_TAKES} good ones"
        )
    warnings = [
        f"{len(some_takes):,} {'take is' if len(some_takes) == 1 else 'takes are'} {fault}: {_paths(some_takes)}"
        for fault, some_takes in faulty.items()
    ]
    if few := [f"'{word}' ({count})" for word, count in counts.items() if count < ADVISED_TAKES]:
        warnings.append(f"words with under {ADVISED_TAKES} takes will be recognised poorly: {some(few)}")
    return Review(usable, warnings)


def check_vocabulary(takes: Sequence[Take], typed: Collection[str] = ()) -> None:
    """The faults that show in the labels, so they can be refused before any audio is read."""
    words = list({**_counts(takes), **dict.fromkeys(typed)})
    if not 1 <= len(words) <= MOST_WORDS:
        found = f" ({some(list(map(repr, words)))})" if words else ""
        raise LowvqError(f"a vocabulary has 1 to {MOST_WORDS} words; the data has {len(words)}{found}")


def _counts(takes: Sequence[Take]) -> Counter[str]:
    return Counter(word for take in takes for word in take.words)


def _paths(takes: Sequence[Take]) -> str:
    return some(list(dict.fromkeys(str(take.path) for take in takes)))


def _fault(take: Take, samples: np.ndarray, rate: int) -> str | None:
    if len(samples) < SHORTEST_WORD * rate * max(len(take.words), 1):
        return SHORT
    if not take.words:
        return None
    if len(samples) > LONGEST_TAKE * rate:
        raise LowvqError(f"{take.path}: a take with words may last {LONGEST_TAKE} s at most; cut it into shorter ones")
    powers = frame_powers(samples, rate)
    if powers.max() < SILENCE**2:
        return SILENT
    if len(samples) > (longest := LONGEST_WORD * rate * len(take.words)):
        sayings = find_sayings(samples, rate, len(parts_of(take.words[0])))
        if max(end - start for start, end in sayings) > longest:
            return LONG
    if powers.max() < 4 * powers.min():
        return STEADY
    # Speech seldom touches its extremes, unless it was cut there. Resampling ripples a cut at full scale.
    low, high = samples.min(), samples.max()
    margin = 0.005 * (high - low)
    cut = (samples >= min(high - margin, 0.97)) | (samples <= max(low + margin, -0.97))
    return CLIPPED if cut.sum() > 0.005 * rate * len(take.words) else None
