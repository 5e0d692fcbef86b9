"""What is wrong with the training data, said before training starts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowvq.audio.mixing import frame_powers
from lowvq.corpus.reading import Take
from lowvq.errors import LowvqError

FEWEST_WORDS, MOST_WORDS = 2, 100
FEWEST_TAKES = 3
ADVISED_TAKES = 5
SHORTEST_WORD = 0.1  # seconds
LONGEST_TAKE = 120  # seconds: aligning a take costs the square of its length
SILENCE = 1.5 / 32768  # RMS: no more than dither
EXAMPLES = 3

SILENT = "silent, and left out"
SHORT = f"too short (under {SHORTEST_WORD} s a word), and left out"
STEADY = "steady from start to end, so perhaps only noise"
CLIPPED = "clipped"


class Review(NamedTuple):
    usable: list[int]  # indices of the takes to train on
    warnings: list[str]


def review(takes: Sequence[Take], samples: Sequence[np.ndarray], rate: int) -> Review:
    """Sort out the takes, with a line for each kind of fault. Raises LowvqError if what is left cannot be trained."""
    check_vocabulary(takes)
    usable, faulty = [], defaultdict(list)
    for index, (take, sound) in enumerate(zip(takes, samples, strict=True)):
        if fault := _fault(take, sound, rate):
            faulty[fault].append(str(take.path))
        if fault not in (SILENT, SHORT):
            usable.append(index)
    warnings = [
        f"{len(paths):,} {'take is' if len(paths) == 1 else 'takes are'} {fault}: {_some(paths)}"
        for fault, paths in faulty.items()
    ]
    counts = _counts([takes[index] for index in usable])
    left_out = [takes[index] for index in sorted(set(range(len(takes))) - set(usable))]
    for word, recorded in _counts(takes).items():
        if counts[word] < FEWEST_TAKES:
            lost = next(take for take in left_out if word in take.words)
            raise LowvqError(
                f"{lost.path}: {recorded - counts[word]} of the {recorded} takes of '{word}' are silent or too short,"
                f" and a word needs at least {FEWEST_TAKES} good ones"
            )
    if few := [f"'{word}' ({count})" for word, count in counts.items() if count < ADVISED_TAKES]:
        warnings.append(f"words with under {ADVISED_TAKES} takes will be recognised poorly: {_some(few)}")
    return Review(usable, warnings)


def check_vocabulary(takes: Sequence[Take]) -> None:
    """The faults that show in the labels, so they can be refused before any audio is read."""
    counts = _counts(takes)
    first = {word: take.path for take in reversed(takes) for word in take.words}
    spellings: dict[str, str] = {}
    for word in counts:
        if (other := spellings.setdefault(word.casefold(), word)) != word:
            raise LowvqError(f"{first[word]}: '{word}' and '{other}' differ only in letter case; spell them alike")
    if not FEWEST_WORDS <= len(counts) <= MOST_WORDS:
        found = f" ({_some([repr(word) for word in counts])})" if counts else ""
        raise LowvqError(f"a vocabulary has {FEWEST_WORDS} to {MOST_WORDS} words; the data has {len(counts)}{found}")
    if rare := [word for word, count in counts.items() if count < FEWEST_TAKES]:
        listed = _some([f"'{word}' ({counts[word]})" for word in rare])
        raise LowvqError(f"{first[rare[0]]}: too few takes of {listed}; a word needs at least {FEWEST_TAKES}")


def _counts(takes: Sequence[Take]) -> Counter[str]:
    return Counter(word for take in takes for word in take.words)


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
    if powers.max() < 4 * powers.min():
        return STEADY
    # Speech seldom touches its extremes, unless it was cut there. Resampling ripples a cut at full scale.
    low, high = samples.min(), samples.max()
    margin = 0.005 * (high - low)
    cut = (samples >= min(high - margin, 0.97)) | (samples <= max(low + margin, -0.97))
    return CLIPPED if cut.sum() > 0.005 * rate * len(take.words) else None


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:EXAMPLES]) + (f" and {len(names) - EXAMPLES:,} more" if len(names) > EXAMPLES else "")
