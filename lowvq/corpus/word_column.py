"""Which part of the paths names the words. Where several could, the sound decides: a word's takes sound alike."""

from collections.abc import Sequence
from pathlib import Path

from lowvq.corpus.columns import Column, is_filler
from lowvq.corpus.hearing import Hearing
from lowvq.corpus.labels import Phrases, parts_of
from lowvq.errors import LowvqError, some

MOST_NUMBERED_WORDS = 11  # a field with more numbers than the digits is a counter
ADVICE = "give a folder per word (yes/*.wav) or a CSV of path and text"


def word_column(root: Path, files: Sequence[Path], columns: Sequence[Column], expected: Phrases) -> Column:
    """`expected` are words that the caller knows of. Raises LowvqError if the words cannot be told."""
    if len(known := [column for column in _distinct(columns) if _mostly(column, expected)]) == 1:
        return known[0]
    hearing = Hearing(files)
    candidates = _distinct([column for column in columns if _could_be_words(column)])
    lone = [column for column in columns if len(column.names) == 1 and _is_name(max(column.values))]
    lone_folder = next((column for column in reversed(lone) if column.level is not None), None)
    if lone_folder and all(hearing.one_word(apart=column) for column in candidates):
        # What lies under it is the voices that say one word, or words that rhyme.
        if rhymes := [column for column in candidates if hearing.contrast(column) > hearing.chance]:
            raise _unclear(root, lone_folder, rhymes[0])
        return lone_folder
    if len(candidates) > 1:
        return _by_sound(root, candidates, hearing)
    for column in candidates:
        # Two folders may hold words that rhyme, which the sound cannot tell from no words at all.
        if (column.level is None or len(column.names) > 2) and hearing.rules_out(column):
            raise LowvqError(f"{root}: the takes of each of {some(sorted(column.names))} do not sound alike; {ADVICE}")
        return column
    name = root.absolute().name
    for column in [*lone, *([Column([name] * len(files), -1)] if _is_name(name) else [])]:
        if _mostly(column, expected) or hearing.one_word():
            return column
    raise LowvqError(f"{root}: no folder or file name says which word a recording holds; {ADVICE}")


def _by_sound(root: Path, candidates: Sequence[Column], hearing: Hearing) -> Column:
    contrasts = [hearing.contrast(one, [other for other in candidates if other is not one]) for one in candidates]
    scored = list(zip(contrasts, candidates, strict=True))
    # One session's takes of a word sound more alike still, so a column yields to a clear one that it only divides.
    clear = [column for contrast, column in scored if contrast > 2 * hearing.chance]
    scored = [pair for pair in scored if not any(pair[1] is not wider and pair[1].decides(wider) for wider in clear)]
    (best, column), (second, rival), *_ = [*sorted(scored, key=lambda pair: -pair[0]), (0.0, candidates[0])]
    lead = best - 1.3 * max(second, 0)
    # A folder per word is so usual that file names and folders of sessions need more to overrule it.
    top = candidates[0]
    usual = top.level is not None and all(other.level is None or other.decides(top) for other in candidates[1:])
    if usual and best - max(1.3 * contrasts[0], contrasts[0]) < hearing.chance:
        return top
    if lead > hearing.chance:
        return column
    raise _unclear(root, column, rival if rival is not column else candidates[1])


def _unclear(root: Path, *columns: Column) -> LowvqError:
    choices = " or ".join(f"({some(sorted(column.names))})" for column in columns)
    return LowvqError(f"{root}: the words could be {choices}, and the sound does not tell; {ADVICE}")


def _is_name(name: str) -> bool:
    return any(map(str.isalpha, name)) and not any(map(is_filler, parts_of(name)))


def _mostly(column: Column, expected: Phrases) -> bool:
    return 2 * sum(value in expected for value in column.values) > len(column.values)


def _could_be_words(column: Column) -> bool:
    names, present = column.names, sum(map(bool, column.values))
    if len(names) < 2:
        return False
    if column.level is not None:
        return column.level == 0 or present > 0.9 * len(column.values)
    if all(map(str.isdecimal, names)) and len(names) > MOST_NUMBERED_WORDS:
        return False
    return present >= 2 * len(names)


def _distinct(columns: Sequence[Column]) -> list[Column]:
    """The first of any that group the recordings alike, as "yes/yes_01.wav" does twice."""
    kept: list[Column] = []
    for column in columns:
        if not any(column.decides(other) and other.decides(column) for other in kept):
            kept.append(column)
    return kept
