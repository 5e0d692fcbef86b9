"""Takes that a table lists: CSV, TSV or JSON, with this field's usual names for the columns."""

import io
import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from itertools import chain, islice, product
from pathlib import Path

from lowvq.audio.folders import AUDIO_SUFFIXES
from lowvq.corpus.labels import as_phrase, split_named, spoken
from lowvq.corpus.tables import DELIMITERS, Rows, find_table, read_rows, read_text, split_line
from lowvq.corpus.takes import Listing, Take
from lowvq.errors import LowvqError

log = logging.getLogger(__name__)

MANIFEST_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")
AUDIO_FOLDERS = ("clips", "audio", "wavs", "wav", "recordings", "data")
ROWS_PROBED = 20

# Names are compared by their letters alone. Where a table has several for one role, the first here wins.
_TRANSCRIPTS = "text transcript transcription sentence words wrd normalizedtext"
_CLASSES = "word keyword command phrase labelname classname label labels class category intent target"
_NAMES = {
    "path": """path filepath audiofilepath audiopath wavpath relativepath file filename audiofile audiofilename wavfile
        wavfilename fname slicefilename audio wav clip recording link name id""",
    "text": f"{_TRANSCRIPTS} {_CLASSES} utterance",
    "speaker": "speaker speakerid speakername spk spkid clientid talker user userid person subject participant",
    "split": "split set subset partition",
    "offset": "offset",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class NotAManifestError(LowvqError):
    """A table of something else."""


def read_manifest(manifest: Path) -> Listing:
    """No audio is opened."""
    text = read_text(manifest)
    header, rows = _json_table(manifest, text) if re.match(r'\s*(\[\s*)?\{\s*"', text) else _csv_table(manifest, text)
    names, columns = list(map(_letters, header)), _columns(header)
    if twice := [names[column] for column in columns.values() if names.count(names[column]) > 1]:
        raise LowvqError(f"{manifest}: two columns are named '{twice[0]}'")
    if "speaker" not in columns and (alike := get_close_matches("speaker", names, n=1, cutoff=0.7)):
        log.warning("%s: the column '%s' is ignored; name it 'speaker' if it holds speakers", manifest, alike[0])
    words_of = as_phrase if names[columns["text"]] in _CLASSES.split() else spoken
    checked = (_checked(f"{manifest}, line {line}", cells, len(header), columns) for line, cells in rows)
    first = list(islice(checked, ROWS_PROBED))
    locate = _locator(manifest, [row["path"] for row in first])
    splits: dict[str | None, list[Take]] = defaultdict(list)
    for row in chain(first, checked):
        take = Take(locate(row["path"]), words_of(row["text"]), row.get("speaker", ""))
        splits[split_named(row.get("split", ""))].append(take)
    used = [header[column] for role, column in columns.items() if role != "offset"]
    return Listing(splits, f"a manifest with the columns {', '.join(used)}")


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.lower())


def _columns(header: list[str]) -> dict[str, int]:
    """Which column plays each role."""
    names = list(map(_letters, header))
    found = {role: [names.index(name) for name in usual.split() if name in names] for role, usual in _NAMES.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and {"path", "text"} <= _columns(cells).keys()


def _csv_table(manifest: Path, text: str) -> tuple[list[str], Rows]:
    first = text.strip().partition("\n")[0]
    for delimiter in DELIMITERS:  # two columns need no header
        is_audio = [cell.lower().endswith(AUDIO_SUFFIXES) for cell in split_line(first, delimiter)]
        if sorted(is_audio) == [False, True]:
            header = ["path" if audio else "text" for audio in is_audio]
            return header, read_rows(manifest, io.StringIO(text), delimiter, 0, header)
    if table := find_table(manifest, text, _is_header):
        return table
    raise _unnamed(manifest, f"the first line is {first[:60]!r}")


def _json_table(manifest: Path, text: str) -> tuple[list[str], Rows]:
    """A list of objects, or an object on each line."""
    objects, number = {}, 0
    try:
        if text.lstrip().startswith("["):
            objects = dict(enumerate(json.loads(text), 1))
        else:
            for number, line in enumerate(text.split("\n"), 1):
                objects.update({number: json.loads(line)} if line.strip() else {})
        header = list(dict.fromkeys(chain.from_iterable(row.keys() for row in objects.values())))
    except (ValueError, AttributeError, RecursionError) as error:
        where = f"{manifest}, line {number}" if number else manifest
        raise NotAManifestError(f"{where}: is not JSON with an object for each take ({error})") from error
    if not _is_header(header):
        raise _unnamed(manifest, f"its keys are {', '.join(header)[:60]}")
    cells = (["" if row.get(key) is None else str(row[key]).strip() for key in header] for row in objects.values())
    return header, zip(objects, cells, strict=True)


def _unnamed(manifest: Path, seen: str) -> LowvqError:
    return NotAManifestError(f"{manifest}: no header names the columns 'path' and 'text', or the like; {seen}")


def _checked(where: str, cells: list[str], width: int, columns: dict[str, int]) -> dict[str, str]:
    if any(cells[width:]):
        raise LowvqError(f"{where}: has more cells than the header; quote any that hold a comma")
    row = {role: cells[column] for role, column in columns.items() if column < len(cells)}
    if not row.get("path") or "text" not in row:
        raise LowvqError(f"{where}: has no {'text' if row.get('path') else 'path'} cell")
    if control := _CONTROL.search(row["path"] + "".join(row["text"].split())):
        raise LowvqError(f"{where}: holds the control character {control[0]!r}")
    if row.get("offset", "").strip("0."):
        raise LowvqError(f"{where}: has an offset, but a take is a whole file; cut the recording first")
    row["path"] = row["path"].replace("\\", "/")
    return row


def _locator(manifest: Path, paths: list[str]) -> Callable[[str], Path]:
    """Paths start beside the manifest. Where the first few lead nowhere, some corpora leave out a folder or suffix."""
    home = manifest.parent
    folders = [home, *(home / name for name in (*AUDIO_FOLDERS, manifest.stem)), home / "..", Path()]
    for suffix, folder in product(("", ".wav", ".flac", ".mp3"), folders):
        if any(os.path.isfile(folder / (path + suffix)) for path in paths):  # noqa: PTH113
            return lambda path: folder / (path + suffix)
    return home.joinpath
