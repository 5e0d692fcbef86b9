"""Takes that are labelled by their paths: splits, words and speakers, as folders in any order or in the names."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowvq.corpus.columns import Column, folder_columns, name_columns
from lowvq.corpus.labels import TEST, TRAIN, VALIDATION, Phrases, as_phrase, no_word, split_named
from lowvq.corpus.tables import read_text
from lowvq.corpus.takes import Listing, Take
from lowvq.corpus.transcripts import transcribed_takes
from lowvq.corpus.word_column import word_column
from lowvq.errors import LowvqError

log = logging.getLogger(__name__)

SPLIT_LISTS = {"testing_list.txt": TEST, "validation_list.txt": VALIDATION}  # as in Speech Commands


class _File(NamedTuple):
    path: Path
    folders: tuple[str, ...]  # from the root down, but for the one that names its split
    split: str | None = None


def read_layout(root: Path, paths: Sequence[Path], expected: Phrases) -> Listing:
    files = _with_splits(root, [_File(path, path.parts[len(root.parts) : -1]) for path in paths])
    takes, form = transcribed_takes(paths) or _labelled(root, files, expected)
    if left_out := len(files) - len(takes):
        log.warning("%s: %d audio files have no label, and are left out", root, left_out)
    split_of = {file.path: file.split for file in files}
    splits = defaultdict(list)
    for take in sorted(takes, key=lambda take: take.path.parts):
        if re.search("[\ud800-\udfff]", "".join(take.words)):
            raise LowvqError(f"{take.path}: the name of its word is not UTF-8; rename it")
        splits[split_of[take.path]].append(take)
    return Listing(splits, form)


def _with_splits(root: Path, files: list[_File]) -> list[_File]:
    """A level of folders holds the splits if nearly all of it is named so. Beside "yes" and "no", "test" is a word."""
    lists = {root / name: split for name, split in SPLIT_LISTS.items() if (root / name).is_file()}
    listed = {root / line.strip(): split for path, split in lists.items() for line in read_text(path).splitlines()}
    files = [file._replace(split=listed.get(file.path)) for file in files]
    for level in range(max(len(file.folders) for file in files)):
        names = [file.folders[level] for file in files if level < len(file.folders)]
        splits = Counter(split_named(name) for name in names if not no_word(name))
        if splits[None] < (0.25 if splits[TRAIN] else 0.01) * splits.total():
            return [_in_split(file, level) for file in files]
    return files


def _in_split(file: _File, level: int) -> _File:
    if level >= len(file.folders) or not (split := split_named(file.folders[level])):
        return file
    return _File(file.path, file.folders[:level] + file.folders[level + 1 :], split)


def _labelled(root: Path, files: list[_File], expected: Phrases) -> tuple[list[Take], str]:
    """The takes that have a label, and the pattern of their paths."""
    marked = {file.path: mark for file in files if (mark := _mark(root, file, expected))}
    plain = [file for file in files if file.path not in marked]
    # Kaggle's test split has no labels, and so no folders.
    if any(file.folders for file in plain if file.split != TEST):
        plain = [file for file in plain if file.folders or file.split != TEST]
    if not plain:
        return [Take(path, (mark,)) for path, mark in marked.items()], "recordings of no word"
    columns = [*folder_columns([file.folders for file in plain]), *name_columns([file.path.stem for file in plain])]
    words = word_column(root, [file.path for file in plain], columns, expected)
    speakers = next((column for column in columns if _could_be_speakers(column, words, plain)), None)
    voices = speakers.values if speakers else [""] * len(plain)
    labelled = zip(plain, words.values, voices, strict=True)
    takes = [Take(file.path, as_phrase(word), speaker) for file, word, speaker in labelled if word]
    vocabulary = words.names
    for file in files:
        if file.path in marked:
            label = _word_beside_mark(file, words, vocabulary) or marked[file.path]
            takes.append(Take(file.path, as_phrase(label), _speaker_of_marked(file, speakers, words)))
    return takes, _pattern(words, speakers)


def _mark(root: Path, file: _File, expected: Phrases) -> str | None:
    """OTHER_SPEECH or NOISE, if a folder or the start of the file's name says so."""
    start = re.split(r"[.\d(]", file.path.stem)[0]
    names = file.folders or [root.absolute().name]
    marks = (no_word(name) for name in (*names, start, start.strip("_").partition("_")[0]) if name not in expected)
    return next(filter(None, marks), None)


def _word_beside_mark(file: _File, words: Column, vocabulary: set[str]) -> str | None:
    """In "yes/noise/1.wav" and "unknown/yes/1.wav", the mark only names a condition or a speaker."""
    if words.level is None or not 0 <= words.level < len(file.folders):
        return None
    return name if (name := file.folders[words.level]).casefold() in vocabulary else None


def _speaker_of_marked(file: _File, speakers: Column | None, words: Column) -> str:
    if speakers is None:
        return ""
    if speakers.level is None:
        return next(iter(set(re.split(r"[\s_.-]", file.path.stem)).intersection(speakers.values)), "")
    return file.folders[speakers.level] if len(file.folders) > max(speakers.level, words.level or 0) else ""


def _could_be_speakers(column: Column, words: Column, files: list[_File]) -> bool:
    """A speaker has a name, and says more than one word if there are several."""
    if column is words or not 2 <= len(column.names) < len(files):
        return False
    named = column.level is not None or sum(map(str.isdecimal, column.values)) < 0.1 * len(files)
    return named and (len(words.names) == 1 or not column.decides(words))


def _pattern(words: Column, speakers: Column | None) -> str:
    """Such as "speaker/word/*" or "a word in each file's name"."""
    roles = {"word": words} | ({"speaker": speakers} if speakers else {})
    levels = {column.level: role for role, column in roles.items() if column.level is not None}
    in_names = " and ".join(role for role, column in roles.items() if column.level is None)
    folders = "/".join(levels.get(level, "*") for level in range(min([0, *levels]), max([-1, *levels]) + 1))
    parts = [f"folders {folders}/"] * bool(folders) + [f"the {in_names} in each file's name"] * bool(in_names)
    return " with ".join(parts)
