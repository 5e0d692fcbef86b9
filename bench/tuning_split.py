"""Split a training manifest by speaker, to tune without the test speakers: python -m bench.tuning_split CSV FOLDER

It writes FOLDER/train.csv and FOLDER/tuning.csv. A speaker's side depends on the name alone, so it is the same in
every manifest, and stays so when takes are added.
"""

import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from lowvq.corpus.reading import read_corpus
from lowvq.corpus.tables import csv_line
from lowvq.corpus.takes import Take


def is_for_tuning(speaker: str) -> bool:
    return zlib.crc32(speaker.encode()) % 4 == 0


def write_manifest(path: Path, takes: Iterable[Take]) -> Path:
    rows = (csv_line([take.path.absolute(), " ".join(take.words), take.speaker]) for take in takes)
    path.write_text(csv_line(["path", "text", "speaker"]) + "".join(rows), encoding="utf-8")
    return path


def split(manifest: Path, folder: Path) -> None:
    takes = read_corpus(manifest).takes
    if not all(take.speaker for take in takes):
        raise SystemExit(f"{manifest}: every take needs a speaker")
    if folder.resolve() == manifest.resolve().parent:
        raise SystemExit(f"{folder} holds the manifest; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for name, tuning in ("train.csv", False), ("tuning.csv", True):
        part = [take for take in takes if is_for_tuning(take.speaker) == tuning]
        print(
            f"{write_manifest(folder / name, part)}: {len(part):,} takes, {len({it.speaker for it in part})} speakers"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    split(*map(Path, sys.argv[1:]))
