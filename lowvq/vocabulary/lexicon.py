"""How a language's words are said: as its dictionary lists them, or else as their letters suggest."""

import re
import sys
import unicodedata
from collections import Counter
from functools import cache, cached_property
from importlib.resources import files
from itertools import chain
from pathlib import Path

from lowvq.errors import LowvqError
from lowvq.vocabulary.letter_to_sound import LetterToSound
from lowvq.vocabulary.written import LATIN_LETTERS, cut_words, fold, write_out_english

Pronunciation = tuple[str, ...]

ARPABET_VOWELS = frozenset("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())  # noqa: SIM905
ARPABET = ARPABET_VOWELS | frozenset("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())  # noqa: SIM905
STRESS = "012"
LONGEST_ACRONYM = 5
COMMON_ONSET = 5  # words that must start with a run of consonants, for it to be sayable
VARIANT = re.compile(r"\(\d+\)$")
PROBABILITY = re.compile(r"\d*\.\d+(e-?\d+)?|\d+(e-\d+)?")
COMMENTS = ("#", ";;;", "//")
NOT_SPEECH = ("<", "[", "{", "!sil")


class Lexicon:
    def __init__(self, listed: dict[str, list[Pronunciation]]) -> None:
        self._listed = listed
        self.phones: tuple[str, ...] = tuple(sorted(set(chain.from_iterable(chain.from_iterable(listed.values())))))
        self._guesses: dict[str, Pronunciation] = {}
        self._english = ARPABET.issuperset(self.phones) and self.knows("one") and self.knows("two")

    @classmethod
    def from_text(cls, text: str, source: str = "the lexicon") -> "Lexicon":
        """From lines of a word and its phones. `source` names the text in errors."""
        listed: dict[str, list[Pronunciation]] = {}
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
            word, *phones = line.partition(" #")[0].partition("\t#")[0].split() or COMMENTS
            word = fold(VARIANT.sub("", word) if word[-1] == ")" else word)
            if word.startswith(COMMENTS + NOT_SPEECH):
                continue
            while len(phones) > 1 and not phones[0].isalpha() and PROBABILITY.fullmatch(phones[0]):
                del phones[0]
            if not word or not phones:
                raise LowvqError(f"{source}, line {number}: expected a word and its phones, with spaces between")
            variants = listed.setdefault(word, [])
            if (pronunciation := tuple(map(sys.intern, phones))) not in variants:
                variants.append(pronunciation)
        if not listed:
            raise LowvqError(f"{source}: has no words")
        return cls(listed)._without_stress()

    def _without_stress(self) -> "Lexicon":
        """Only ARPAbet loses its digits: in other alphabets they are tones, or phones of their own."""
        plain = {phone: phone.rstrip(STRESS) for phone in self.phones}
        if ARPABET.issuperset(plain) or not ARPABET.issuperset(plain.values()):
            return self
        return Lexicon(
            {
                word: list(dict.fromkeys(tuple(map(plain.__getitem__, phones)) for phones in variants))
                for word, variants in self._listed.items()
            }
        )

    def to_text(self) -> str:
        return "".join(f"{word} {' '.join(each)}\n" for word, variants in self._listed.items() for each in variants)

    def knows(self, word: str) -> bool:
        return word in self._listed

    def pronounce(self, word: str) -> list[Pronunciation]:
        """Every listed pronunciation of one of `words_of`'s words, or else one guess."""
        if word in self._listed:
            return list(self._listed[word])
        if word not in self._guesses:
            self._guesses[word] = self._guess(word)
        return [self._guesses[word]]

    def _guess(self, word: str) -> Pronunciation:
        letters = self._familiar(word).replace("'", "'" if "'" in self._letters else "")
        if strange := next((letter for letter in letters if letter not in self._letters), None):
            advice = "write the number in words" if strange.isdigit() else "record the word instead of typing it"
            raise LowvqError(f"'{word}': the lexicon has no word with '{strange}' in it; {advice}")
        if phones := self._letter_to_sound.guess(letters):
            return phones
        raise LowvqError(f"'{word}': has no letter that makes a sound; record the word instead of typing it")

    def words_of(self, text: str) -> list[str]:
        """A transcript or a typed phrase as the words to look up."""
        if not self._english:
            return [self._normalise(word) for word in cut_words(text)]
        shouted = text.isupper() and len(cut_words(text)) > 1  # its capitals then mark no acronym
        words = []
        for written in cut_words(write_out_english(text)):
            word = self._normalise(written)
            if self._is_acronym(word, marked=written.isupper() and not shouted):
                words += ["a." if letter == "a" and self.knows("a.") else letter for letter in word]
            else:
                words.append(word)
        return words

    def _normalise(self, written: str) -> str:
        """Quotes and accents stay only where the lexicon has them."""
        word = fold(written)
        if self.knows(word):
            return word
        return unicodedata.normalize("NFC", self._familiar(word.strip("'")))

    def _familiar(self, word: str) -> str:
        """The word's letters and accents, apart, without the accents that the lexicon never uses."""
        letters = unicodedata.normalize("NFD", word.translate(LATIN_LETTERS) if self._english else word)
        if self._letters.issuperset(letters):
            return letters
        plain = "".join(letter for letter in letters if letter in self._letters or not unicodedata.combining(letter))
        return plain if plain and self._letters.issuperset(plain.replace("'", "")) else letters

    def _is_acronym(self, word: str, marked: bool) -> bool:
        if self.knows(word) or len(word) > LONGEST_ACRONYM or not (word.isascii() and word.isalpha()):
            return False
        return marked or _onset(word) == word or self._onsets[_onset(word)] < COMMON_ONSET

    @cached_property
    def _onsets(self) -> Counter[str]:
        return Counter(map(_onset, self._listed))

    @cached_property
    def _letters(self) -> frozenset[str]:
        return frozenset(unicodedata.normalize("NFD", "".join(self._listed)))

    @cached_property
    def _letter_to_sound(self) -> LetterToSound:
        words = [unicodedata.normalize("NFD", word) for word in self._listed]
        return LetterToSound(words, [variants[0] for variants in self._listed.values()])


def _onset(word: str) -> str:
    return word[: len(word) - len(word.lstrip("bcdfghjklmnpqrstvwxz"))]


@cache
def english() -> Lexicon:
    """The CMU Pronouncing Dictionary, as PocketSphinx ships it."""
    return Lexicon.from_text((files("pocketsphinx") / "model/en-us/cmudict-en-us.dict").read_text("utf-8"))


def read_lexicon(path: str | Path) -> Lexicon:
    """A lexicon as CMUdict, Kaldi or the Montreal Forced Aligner writes it."""
    try:
        data = Path(path).read_bytes()
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8")
    except OSError as error:
        raise LowvqError(f"{path}: cannot read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LowvqError(f"{path}, line {line}: is not UTF-8; save the lexicon as UTF-8") from error
    return Lexicon.from_text(text, str(path))
