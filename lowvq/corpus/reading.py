"""Labelled recordings: a folder per word, or a CSV manifest."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from lowvq.audio.folders import AUDIO_SUFFIXES, find_audio, listing
from lowvq.errors import LowvqError

log = logging.getLogger(__name__)

OTHER_SPEECH = "_unknown_"
NOISE = ("_silence_", "_background_noise_")

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))  # left by joining files, and by pasting from a web page
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_FORMULA = r"(?='*[-=+@\t\r\n]|\s+[-=+@])"
_GUARDED = re.compile(f"^'{_FORMULA}")


class Take(NamedTuple):
    path: Path
    words: tuple[str, ...]  # empty where no vocabulary word is spoken
    speaker: str = ""


class Corpus(NamedTuple):
    takes: list[Take]
    noises: list[Path]


def read_corpus(*data: str | Path) -> Corpus:
    """Gather the takes and noise recordings of folders and manifests. No audio is opened."""
    corpus = Corpus([], [])
    for source in map(Path, data):
        try:
            labelled = list(_folder_rows(source) if source.is_dir() else _manifest_rows(source))
        except OSError as error:
            raise LowvqError(f"{source}: {error.strerror}") from error
        if not labelled:
            raise LowvqError(f"{source}: holds no takes; give a folder per word (yes/*.wav) or a CSV of path and text")
        for take in labelled:
            label = " ".join(take.words).lower()
            if label in NOISE:
                corpus.noises.append(take.path)
            else:
                corpus.takes.append(take._replace(words=()) if label == OTHER_SPEECH else take)
    return corpus


def split_words(text: str) -> tuple[str, ...]:
    """Accents are composed, since macOS spells them apart in file names."""
    return tuple(unicodedata.normalize("NFC", text).split())


def csv_line(cells: Iterable[object]) -> str:
    """A row in which a spreadsheet finds no formula: text that looks like one gets an apostrophe in front.

    Semicolons and tabs are quoted too, as some spreadsheets split on them. Reading a manifest undoes the apostrophe.
    """
    line = io.StringIO()
    guarded = [re.sub(f"^{_FORMULA}", "'", cell) if isinstance(cell, str) else cell for cell in cells]
    quoting: Any = csv.QUOTE_NONNUMERIC if re.search("[;\t\r]", "".join(map(str, guarded))) else csv.QUOTE_MINIMAL
    csv.writer(line, lineterminator="\n", quoting=quoting).writerow(guarded)
    return line.getvalue()


def _folder_rows(root: Path) -> Iterator[Take]:
    names, folders = listing(root)
    if folders and (loose := len(names) - len(folders)):
        log.warning("%s: %d audio files are in no word's folder, and are left out", root, loose)
    for name in sorted(folders):
        phrase = " ".join(split_words(name))
        takes = [Take(path, (phrase,) if phrase else ()) for path in find_audio([root / name])]
        if not takes:
            log.warning("%s: holds no audio, and is left out", root / name)
        yield from takes


def _manifest_rows(manifest: Path) -> Iterator[Take]:
    if manifest.name.lower().endswith(AUDIO_SUFFIXES) and manifest.exists():
        raise LowvqError(f"{manifest}: one recording has no label; give a folder per word or a CSV of path and text")
    try:
        text = manifest.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LowvqError(f"{manifest}: is not UTF-8 text; save it as 'CSV UTF-8'") from error
    header, rows = _table(manifest, text.translate(_INVISIBLE))
    if "speaker" not in header and (alike := get_close_matches("speaker", header, n=1)):
        log.warning("%s: the column '%s' is ignored; name it 'speaker' if it holds speakers", manifest, alike[0])
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]):
            raise LowvqError(f"{manifest}, line {line}: has more cells than the header; quote any that hold a comma")
        if not row.get("path") or "text" not in row:
            raise LowvqError(f"{manifest}, line {line}: has no {'text' if row.get('path') else 'path'} cell")
        if control := _CONTROL.search(row["path"] + " ".join(row["text"].split())):
            raise LowvqError(f"{manifest}, line {line}: holds the control character {control[0]!r}")
        yield Take(manifest.parent / row["path"].replace("\\", "/"), split_words(row["text"]), row.get("speaker", ""))


def _table(manifest: Path, text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, and the rows under it. The header is the first row that some delimiter splits into path and text."""
    lines = io.StringIO(text)
    for number, line in enumerate(iter(lines.readline, ""), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if "path" in header and "text" in header:
                if twice := [name for name in ("path", "text", "speaker") if header.count(name) > 1]:
                    raise LowvqError(f"{manifest}, line {number}: two columns are named '{twice[0]}'")
                return header, _rows(manifest, lines, delimiter, number, header)
    first = text.strip().partition("\n")[0][:60]
    raise LowvqError(f"{manifest}: no header names the columns 'path' and 'text'; the first line is {first!r}")


def _rows(
    manifest: Path, lines: Iterable[str], delimiter: str, skipped: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            cells = [_GUARDED.sub("", cell.strip()) for cell in row]
            if any(cells) and [cell.lower() for cell in cells] != header:  # joined files repeat their header
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise LowvqError(f"{manifest}, line {line}: a quote is misplaced or left open ({error})") from error
