"""Text as people write it, cut into words. English numbers are written out."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ`´", "'"))
LATIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"})
SIGNS = {"&": "and", "+": "plus", "%": "percent", "@": "at", "°": "degrees"}
MOST_DIGITS = 9  # a longer number is read digit by digit
NUMBER = re.compile(
    r"(?P<minus>(?<!\S)[-−])?(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
    r"(?:\.(?P<fraction>\d+)|(?P<ordinal>st|nd|rd|th)(?![a-z]))?",
    re.IGNORECASE,
)


def fold(text: str) -> str:
    """The one form of text that differs only in case, in its apostrophes, or in how Unicode composes it."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text.translate(APOSTROPHES).casefold())


def cut_words(text: str) -> list[str]:
    """Runs of letters, marks, digits, hyphens and apostrophes, in their own case."""
    text = unicodedata.normalize("NFKC", text.translate(APOSTROPHES))
    return "".join(map(_in_word, text)).split()


def _in_word(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf":  # soft hyphens, joiners and direction marks
        return ""
    return character if category[0] in "LMN" or character in "'-" else " "


def write_out_english(text: str) -> str:
    """The text with words for its numbers and signs, and with `lightsOn` as two words."""
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z])", " ", text)
    text = re.sub(r"(?<=\w) ?[-−]$", " minus", text)  # "volume -"
    text = NUMBER.sub(lambda number: f" {' '.join(_number_words(number))} ", text)
    return text.translate({ord(sign): f" {name} " for sign, name in SIGNS.items()})


def _number_words(number: re.Match[str]) -> Iterator[str]:
    whole = number["whole"].replace(",", "")
    if number["minus"]:
        yield "minus"
    if len(whole) > MOST_DIGITS or (whole.startswith("0") and not number["ordinal"]):
        yield from (_name(int(digit)) for digit in whole)
    else:
        yield _name(int(whole), "spellout-ordinal" if number["ordinal"] else "spellout-cardinal")
    if number["fraction"]:
        yield "point"
        yield from (_name(int(digit)) for digit in number["fraction"])


@cache
def _name(number: int, rules: str = "spellout-cardinal") -> str:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en").format_number(number, ruleset_names=[rules]).text
