"""Takes whose text lies in files beside them: Kaldi's tables, LibriSpeech's chapters, or a text for each recording."""

from collections.abc import Sequence
from pathlib import Path

from lowvq.corpus.labels import spoken
from lowvq.corpus.tables import read_text
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError

KALDI_LIST = "wav.scp"


def kaldi_takes(folder: Path) -> list[Take]:
    if (folder / "segments").exists():
        raise LowvqError(f"{folder / 'segments'}: a take is a whole file; cut the recordings first")
    paths = _keyed(folder / KALDI_LIST)
    speakers = _keyed(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
    takes = []
    for name, text in _keyed(folder / "text").items():
        if not (path := paths.get(name)) or path.endswith("|"):
            raise LowvqError(f"{folder / KALDI_LIST}: '{name}' needs the path of a file; commands are not run")
        # Kaldi's paths start at the recipe's folder, somewhere above.
        homes = (home / path for home in (folder, *folder.absolute().parents))
        takes.append(Take(next(filter(Path.exists, homes), Path(path)), spoken(text), speakers.get(name, "")))
    return takes


def transcribed_takes(files: Sequence[Path]) -> tuple[list[Take], str] | None:
    """The takes and how they were read, if most of the recordings have a transcript."""
    tables = {file.with_name(f"{file.stem.rpartition('-')[0]}.trans.txt") for file in files}
    texts = {name: text for table in tables if table.is_file() for name, text in _keyed(table).items()}
    takes = [Take(file, spoken(texts[file.stem]), file.stem.split("-")[0]) for file in files if file.stem in texts]
    if 2 * len(takes) > len(files):
        return takes, "LibriSpeech's transcripts"
    for suffix in (".txt", ".lab"):
        if 2 * len(beside := [file for file in files if file.with_suffix(suffix).is_file()]) > len(files):
            takes = [Take(file, spoken(read_text(file.with_suffix(suffix)))) for file in beside]
            return takes, f"a {suffix} transcript beside each recording"
    return None


def _keyed(table: Path) -> dict[str, str]:
    """Each line's first word, and the rest of it."""
    lines = (line.strip().split(maxsplit=1) for line in read_text(table).splitlines())
    return {line[0]: "".join(line[1:]) for line in lines if line}
