"""What a label means: words however they are spelled, other speech, noise, or a split."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

OTHER_SPEECH, NOISE = "_unknown_", "_silence_"
TRAIN, VALIDATION, TEST = "train", "validation", "test"

_NO_WORD = {
    OTHER_SPEECH: "unknowns?( words?)?|others?( words| speech)?|negatives?|(not|non) (wake|key) ?words?|garbage|filler",
    NOISE: "silence|noises?|backgrounds?( noises?)?|ambient( noise)?",
}
_SPLITS = {TRAIN: "train|training", VALIDATION: "val|valid|validation|dev|development", TEST: "test|testing|eval"}
_END_PUNCTUATION = ".,;:!?¡¿…\"'“”„‘’«»–—。、，！？؟،।"
_LONE_MARKS = re.compile(rf"(?<!\S)[{_END_PUNCTUATION}-]+(?!\S)")
_JOINTS = re.compile(r"[\s_-]+")


def split_words(text: str) -> tuple[str, ...]:
    """Accents are composed, since macOS spells them apart in file names."""
    return tuple(unicodedata.normalize("NFC", text).split())


def as_phrase(name: str) -> tuple[str, ...]:
    """A name as one entry of the vocabulary, however many words it has."""
    return (" ".join(words),) if (words := split_words(name)) else ()


@lru_cache(maxsize=1 << 16)
def parts_of(label: str) -> tuple[str, ...]:
    """The spoken words of a label, for comparing: "Smart mirror!" and "smart-mirror" have the same two."""
    parts = (part.strip(_END_PUNCTUATION) for part in _JOINTS.split(unicodedata.normalize("NFC", label).casefold()))
    return tuple(filter(None, parts)) or (label,)


@lru_cache(maxsize=1 << 12)
def no_word(label: str) -> str | None:
    """OTHER_SPEECH or NOISE, where the label is a usual name for one. With punctuation, "silence!" is a word."""
    name = _JOINTS.sub(" ", label).strip().lower()
    return next((kind for kind, names in _NO_WORD.items() if re.fullmatch(names, name)), None)


@lru_cache(maxsize=1 << 12)
def split_named(name: str) -> str | None:
    """The split that a folder, a manifest or a cell is named after, as in "Training", "test_set" or "dev-clean"."""
    ending = r"([ _-]?(set|data|split|list|manifest|audio|clips|files|clean|other|\d+))*"
    return next((split for split, names in _SPLITS.items() if re.fullmatch(f"({names}){ending}", name.lower())), None)


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """One spelling for labels that differ only in case or end punctuation: the commonest, or lower case on a tie."""
    counts = Counter(labels)
    bare = {label: label.strip(_END_PUNCTUATION + " ") or label for label in counts}
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in counts.items():
        variants[bare[label].casefold()][bare[label]] += count

    def usual(spelled: Counter[str]) -> str:
        (first, most), *rest = spelled.most_common(2)
        return first.lower() if rest and rest[0][1] == most else first

    return {label: usual(variants[bare[label].casefold()]) for label in counts}


def spoken(text: str) -> tuple[str, ...]:
    """The words of a transcript, without the dashes and quotes that stand alone in it."""
    return split_words(_LONE_MARKS.sub("", text)) or split_words(text)


class Phrases:
    """Finds the runs of words that spell known phrases."""

    def __init__(self, phrases: Iterable[str]) -> None:
        phrases = list(phrases)
        self._spelled = {phrase.casefold(): phrase for phrase in phrases}
        self._by_parts = {parts_of(phrase): phrase for phrase in phrases}
        self._longest = max(map(len, self._by_parts), default=0)

    def __contains__(self, label: str) -> bool:
        return parts_of(label) in self._by_parts

    def joined(self, words: Sequence[str]) -> tuple[str, ...]:
        """The words, with each such run as one word that is spelled as its phrase is. The longest run wins."""
        found, start = [], 0
        while start < len(words):
            runs = enumerate(accumulate(map(parts_of, words[start : start + self._longest])), 1)
            matches = [(length, self._by_parts[run]) for length, run in runs if run in self._by_parts]
            length, phrase = max(matches, default=(1, words[start]))
            found.append(self._spelled.get(words[start].casefold(), phrase) if length == 1 else phrase)
            start += length
        return tuple(found)
