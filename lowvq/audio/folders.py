"""The audio files in a folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_READABLE = """wav wave wavex bwf rf64 w64 flac ogg oga opus mp3 mp2 aif aiff aifc caf au snd sph nist voc sf ircam
    paf pvf svx 8svx avr htk sds wve"""
_UNREADABLE = "m4a aac wma amr 3gp webm weba"  # an error is better than passing over somebody's recordings
UNREADABLE_SUFFIXES = tuple(f".{suffix}" for suffix in _UNREADABLE.split())
AUDIO_SUFFIXES = (*(f".{suffix}" for suffix in _READABLE.split()), *UNREADABLE_SUFFIXES)


def find_audio(paths: Iterable[str | Path]) -> Iterator[Path]:
    """The audio files in each folder, at any depth, sorted by name. Any other path comes back as it is."""
    for path in map(Path, paths):
        yield from _walk(path, frozenset()) if os.path.isdir(path) else [path]  # noqa: PTH112


def is_visible(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link that leads back up
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted(found for entry in entries if (found := _wanted(entry)))
    except OSError:
        yield folder  # reading it reports the cause, in its turn
        return
    for name, is_folder in names:
        yield from _walk(folder / name, above | {real, *real.parents}) if is_folder else [folder / name]


def _wanted(entry: os.DirEntry) -> tuple[str, bool] | None:
    """The name of an audio file or a folder, and whether it is a folder."""
    # `is_dir` raises for a link that leads to itself.
    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
    wanted = is_visible(entry.name) and (is_folder or entry.name.lower().endswith(AUDIO_SUFFIXES))
    return (entry.name, is_folder) if wanted else None
