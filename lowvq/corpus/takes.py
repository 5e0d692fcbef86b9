"""A take is a labelled recording."""

from pathlib import Path
from typing import NamedTuple


class Take(NamedTuple):
    path: Path
    words: tuple[str, ...]  # empty where no vocabulary word is spoken
    speaker: str = ""


class Corpus(NamedTuple):
    takes: list[Take]
    noises: list[Path]


class Listing(NamedTuple):
    """All that one folder or manifest holds, labelled as it was found."""

    splits: dict[str | None, list[Take]]  # None for takes that are in no split
    form: str  # how it was read, for the user
