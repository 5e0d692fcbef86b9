import csv
import io
from pathlib import Path

import pytest

from lowvq.audio.folders import find_audio
from lowvq.corpus.manifests import read_manifest
from lowvq.corpus.reading import read_corpus
from lowvq.corpus.tables import csv_line
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError

MANIFEST = "path,text,speaker\nyes/1.wav,yes no,Zoë\nother/2.wav,,bob\n"
SAVED_AS = {
    "clean": MANIFEST,
    "byte-order mark and CRLF": "\ufeff" + MANIFEST.replace("\n", "\r\n"),
    "old Mac line ends": MANIFEST.replace("\n", "\r"),
    "semicolons": "sep=;\n" + MANIFEST.replace(",", ";"),
    "tabs": MANIFEST.replace(",", "\t"),
    "capitals and spaces": MANIFEST.replace("path,text,speaker", "Path , TEXT, Speaker").replace("yes no", " yes  no"),
    "title and blank rows": "My takes,,\n\n" + MANIFEST.replace("\n", "\n,,\n\n"),
    "backslashes": MANIFEST.replace("/", "\\"),
    "other columns": 'note,speaker,text,path,\n"a, b",Zoë,"yes no",yes/1.wav,\n,bob,_unknown_,other/2.wav,',
    "two files joined": MANIFEST.replace("other/", "\ufeffpath,text,speaker\nother/"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, form):
    (manifest := tmp_path / "takes.csv").write_bytes(SAVED_AS[form].encode())
    expected = [Take(tmp_path / "yes/1.wav", ("yes", "no"), "Zoë"), Take(tmp_path / "other/2.wav", (), "bob")]
    assert read_corpus(manifest).takes == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (MANIFEST.encode("utf-16"), "not UTF-8"),
        (MANIFEST.encode("cp1252"), "not UTF-8"),
        (b"where,what\na.wav,yes", "no header names the columns 'path' and 'text'"),
        (b"path,text,Text\n", "two columns are named 'text'"),
        (b"path,text\n\na.wav,yes, please", "line 3: has more cells"),
        (b"path,text\na.wav", "line 2: has no text"),
        (b"path,text\n,yes", "line 2: has no path"),
        (b'path,text\na.wav,"yes\nb.wav,no\n', "line 2: a quote"),
        (b"path,text\na.wav,yes\0", "line 2: holds the control character"),
        (b"path,text\n", "holds no takes"),
    ],
)
def test_a_doubtful_manifest_is_refused_with_its_cause(tmp_path, content, cause):
    (manifest := tmp_path / "takes.csv").write_bytes(content)
    with pytest.raises(LowvqError, match=f"takes.csv.*{cause}"):
        read_corpus(manifest)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_a_folder_per_word(tmp_path, caplog):
    touch(tmp_path, "lights on/day 1/a.WAV", "arre\u0302t/b.flac", "_unknown_/c.wav", "_silence_/d.wav", "docs/e.txt")
    takes, noises = read_corpus(tmp_path)
    assert [(take.path.name, take.words) for take in takes] == [
        ("c.wav", ()),
        ("b.flac", ("arrêt",)),
        ("a.WAV", ("lights on",)),
    ]
    assert noises == [tmp_path / "_silence_/d.wav"]
    assert "docs: holds no audio" in caplog.text


def test_finding_audio_passes_over_clutter_and_loops(tmp_path):
    touch(tmp_path, "b.wav", "a/c.Flac", "._b.wav", ".git/d.wav", "__MACOSX/e.wav", "notes.txt", "memo.m4a")
    (tmp_path / "a/up").symlink_to(tmp_path)
    expected = [tmp_path / "a/c.Flac", tmp_path / "b.wav", tmp_path / "memo.m4a", Path("named.txt")]
    assert list(find_audio([tmp_path, "named.txt"])) == expected


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "'=1", "a;=1", 'say "a", b'])
def test_csv_holds_no_formula_and_reads_back(tmp_path, text):
    line = csv_line([f"{text}.wav", text])
    (cells,) = csv.reader(io.StringIO(line))
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert ";" not in text or line.startswith('"')
    (manifest := tmp_path / "takes.csv").write_text(csv_line(["path", "text"]) + line)
    assert read_manifest(manifest).splits == {None: [Take(tmp_path / f"{text}.wav", tuple(text.split()))]}
