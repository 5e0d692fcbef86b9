"""CSV as people save it, and as a spreadsheet may safely open it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from lowvq.errors import LowvqError

DELIMITERS = ",;\t|"
Rows = Iterator[tuple[int, list[str]]]  # each with its line number

_INVISIBLE = re.compile("[\ufeff\u200b]")  # left by joining files, and by pasting from a web page
_FORMULA = r"(?='*[-=+@\t\r\n]|\s+[-=+@])"
_GUARDED = re.compile(f"^'{_FORMULA}")


def csv_line(cells: Iterable[object]) -> str:
    """A row in which a spreadsheet finds no formula: text that looks like one gets an apostrophe in front.

    Semicolons and tabs are quoted too, as some spreadsheets split on them. Reading a manifest undoes the apostrophe.
    """
    line = io.StringIO()
    guarded = [re.sub(f"^{_FORMULA}", "'", cell) if isinstance(cell, str) else cell for cell in cells]
    quoting: Any = csv.QUOTE_NONNUMERIC if re.search("[;\t\r]", "".join(map(str, guarded))) else csv.QUOTE_MINIMAL
    csv.writer(line, lineterminator="\n", quoting=quoting).writerow(guarded)
    return line.getvalue()


def read_text(path: Path) -> str:
    try:
        return _INVISIBLE.sub("", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise LowvqError(f"{path}: is not UTF-8 text; save it as 'CSV UTF-8'") from error


def split_line(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Rows] | None:
    """The first line that some delimiter splits into a header, and the rows under it."""
    lines = io.StringIO(text)
    for number, line in enumerate(iter(lines.readline, ""), 1):
        for delimiter in DELIMITERS:
            if is_header(header := split_line(line, delimiter)):
                return header, read_rows(path, lines, delimiter, number, header)
    return None


def read_rows(path: Path, lines: Iterable[str], delimiter: str, skipped: int, header: list[str]) -> Rows:
    names = [name.lower() for name in header]
    # Common Voice quotes no cell, and its sentences open quotes that they do not close.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and "client_id" in names else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quoting)
    line = skipped + 1
    try:
        for row in reader:
            cells = [_GUARDED.sub("", cell) if cell[:1] == "'" else cell for cell in map(str.strip, row)]
            if any(cells) and list(map(str.lower, cells)) != names:  # joined files repeat their header
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise LowvqError(f"{path}, line {line}: a quote is misplaced or left open ({error})") from error
