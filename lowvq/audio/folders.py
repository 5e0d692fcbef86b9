"""The audio files in a folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_READABLE = """wav wave wavex bwf rf64 w64 flac ogg oga opus mp3 mp2 aif aiff aifc caf au snd sph nist voc sf ircam
    paf pvf svx 8svx avr htk sds wve"""
_UNREADABLE = "m4a aac wma amr 3gp webm"  # an error is better than passing over somebody's recordings
AUDIO_SUFFIXES = tuple(f".{suffix}" for suffix in f"{_READABLE} {_UNREADABLE}".split())


def find_audio(paths: Iterable[str | Path]) -> Iterator[Path]:
    """The audio files in each folder, at any depth, sorted by name. Any other path comes back as it is."""
    for path in map(Path, paths):
        yield from _walk(path, frozenset()) if os.path.isdir(path) else [path]  # noqa: PTH112


def _walk(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:  # a link that leads back up
        return
    try:
        names, folders = listing(folder)
    except OSError:
        yield folder  # reading it reports the cause, in its turn
        return
    for name in names:
        if name in folders:
            yield from _walk(folder / name, ancestors | {real})
        else:
            yield folder / name


def listing(folder: Path) -> tuple[list[str], set[str]]:
    """The names of the visible audio files and subfolders, sorted, and which of them are folders."""
    names, folders = [], set()
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith((".", "__MACOSX")):
                continue
            if entry.is_dir():
                folders.add(entry.name)
            elif not entry.name.lower().endswith(AUDIO_SUFFIXES):
                continue
            names.append(entry.name)
    names.sort()
    return names, folders
