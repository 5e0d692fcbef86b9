import json
import logging
import os
from functools import cache

import numpy as np
import pytest
import soundfile

from lowvq.corpus.reading import read_corpus
from lowvq.errors import LowvqError

WORDS = ("down", "go", "up")
SPEAKERS = ("ann", "bob", "cyd")


@pytest.fixture(scope="module")
def said(speak):
    return cache(lambda word, number: speak(word, seed=number, pause=0.15))


@pytest.fixture
def lay_out(tmp_path, said):
    """lay_out(pattern) writes nine takes of each word, the last three in a test split, and gives each file's label."""

    def lay_out(pattern, labels=WORDS, sounds=WORDS):
        truth = {}
        for place, (label, sound) in enumerate(zip(labels, sounds, strict=True)):
            for number in range(9):
                split, who = "train" if number < 6 else "test", SPEAKERS[number % 3]
                name = pattern.format(word=label, n=number, id=9 * place + number, who=who, split=split)
                (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, said(sound, 9 * place + number), 8000)
                truth[path] = label, who, split
        return truth

    return lay_out


def labels_in(*data, **options):
    return {take.path.resolve(): " ".join(take.words) for take in read_corpus(*data, **options).takes}


@pytest.mark.parametrize(
    "pattern",
    [
        "{word}/{n}.wav",
        "{word}/{who}/{n}.wav",
        "{who}/{word}/{n}.wav",
        "{word}/{word}_{n}.wav",
        "{word}/{who}_nohash_{n}.wav",
        "{word}/{who}_{n}.wav",
        "{who}/{word}_{n}.wav",
        "{who}/{word}{n}.wav",
        "{split}/{word}/{n}.wav",
        "{word}/{split}/{n}.wav",
        "{split}_set/{who}/{word}/{n}.wav",
        "{who}/{split}/{word}/{n}.wav",
        "my project/{split}/audio/{word}/{n}.wav",
        "{split}ing/{word}.{id:06x}.wav",
        "{split}ing/{word}.take_{n}.wav.1x{id}.s1.wav",
        "{word}_{n}.wav",
        "{word} ({n}).wav",
        "{id}{word}.wav",
        "rec-{id}-{word}.wav",
        "{word}_{who}_{n}.wav",
        "{who}-{word}-take{n}.wav",
    ],
)
def test_every_layout_gives_the_words_speakers_and_splits(lay_out, tmp_path, pattern):
    truth = lay_out(pattern)
    for split in ("train", "test"):
        expected = {
            (path, (word,), who if "{who}" in pattern else "")
            for path, (word, who, its_split) in truth.items()
            if its_split == split or "{split}" not in pattern
        }
        assert set(read_corpus(tmp_path / "data", split=split).takes) == expected


@pytest.mark.parametrize(
    "pattern", ["{word}_{n}.wav", "{who}_{word}_{n}.wav", "{word}_{who}_{n}.wav", "{word}/{n}.wav"]
)
@pytest.mark.parametrize("labels", [("lights_on", "lights_off", "zoom-in"), ("hey lamp", "stop", "test"), "012"])
def test_labels_may_be_phrases_or_digits(lay_out, tmp_path, pattern, labels):
    truth = lay_out(pattern, labels)
    assert labels_in(tmp_path / "data") == {path: word for path, (word, _, _) in truth.items()}


@pytest.mark.parametrize("pattern", ["{word}/{n}.wav", "{who}/{word}/{n}.wav", "{word}.{id}.wav", "{word}_{n}.wav"])
def test_other_speech_and_noise_go_by_their_usual_names(lay_out, tmp_path, pattern):
    truth = lay_out(pattern, (*WORDS, "Unknown", "noise"), (*WORDS, "up go", ""))
    takes, noises = read_corpus(tmp_path / "data")
    assert {take.path for take in takes if not take.words} == {path for path in truth if truth[path][0] == "Unknown"}
    assert set(noises) == {path for path in truth if truth[path][0] == "noise"}
    assert {word for take in takes for word in take.words} == set(WORDS)


def test_silence_is_a_word_when_it_is_expected_or_exclaimed(lay_out, tmp_path):
    lay_out("{word}/{n}.wav", ("silence", "go", "up"))
    assert "silence" in labels_in(tmp_path / "data", words=["silence"]).values()
    (tmp_path / "data/silence").rename(tmp_path / "data/silence!")
    assert "silence" in labels_in(tmp_path / "data").values()


@pytest.mark.parametrize("pattern", ["{word}/{n}.wav", "{word}/{who}/{n}.wav", "{word}_{n}.wav"])
def test_a_vocabulary_of_one_word(lay_out, tmp_path, pattern):
    lay_out(pattern, ("hey lamp", "unknown"), ("up", "go"))
    assert set(labels_in(tmp_path / "data").values()) == {"hey lamp", ""}


def test_the_folder_of_one_word_may_be_given(lay_out, tmp_path):
    truth = lay_out("{word}/{n}.wav")
    assert labels_in(*(tmp_path / "data").iterdir()) == {path: word for path, (word, _, _) in truth.items()}


@pytest.mark.parametrize(
    ("pattern", "sounds", "cause"),
    [
        ("{who}/{word}/{n}.wav", ["up"] * 3, r"the words could be \(.*\) or \(.*\), and the sound does not tell"),
        ("{id}.wav", WORDS, "no folder or file name says which word"),
        ("{split}/{id}.wav", WORDS, "no folder or file name says which word"),
        ("test/{word}/{n}.wav", WORDS, "holds only a test split"),
    ],
)
def test_an_unclear_layout_is_refused(lay_out, tmp_path, pattern, sounds, cause):
    lay_out(pattern, sounds=sounds)
    with pytest.raises(LowvqError, match=cause):
        read_corpus(tmp_path / "data")


@pytest.mark.parametrize("pattern", ["{who}/{id}.wav", "{who}_{id}.wav"])
def test_speakers_are_not_taken_for_words(lay_out, tmp_path, pattern):
    lay_out(pattern, WORDS * 2, WORDS * 2)
    with pytest.raises(LowvqError, match="each of ann, bob, cyd do not sound alike"):
        read_corpus(tmp_path / "data")


def test_speech_commands_lists_and_the_line_that_says_so(lay_out, tmp_path, caplog):
    truth, root = lay_out("{word}/{who}_nohash_{n}.wav"), tmp_path / "data"
    tested = [path for path in truth if truth[path][1] == "cyd"]
    (root / "testing_list.txt").write_text("".join(f"{path.relative_to(root)}\n" for path in tested))
    (root / "validation_list.txt").write_text("up/ann_nohash_0.wav\n")
    with caplog.at_level(logging.INFO):
        assert labels_in(root).keys() == truth.keys() - tested
    assert caplog.messages == [
        f"{root}: read as folders word/ with the speaker in each file's name: 18 takes of 3 words (down, go, up)"
        " by 2 speakers; the test split of 9 is left out"
    ]
    assert labels_in(root, split="test").keys() == set(tested)


def listed(truth, line, split=None):
    rows = ((path, *labels) for path, labels in truth.items() if split in (None, labels[2]))
    return "".join(line.format(path=p, word=word, who=who, split=its) + "\n" for p, word, who, its in rows)


NEMO = json.dumps({"audio_filepath": "{path}", "offset": 0.0, "label": "{word}", "split": "{split}"}).join("{}")
VOICE = 'x{who}\t{path.name}\t"{word}.'
TABLES = {
    "Common Voice": lambda truth: {
        f"{name}.tsv": "client_id\tpath\tsentence\n" + listed(truth, VOICE, split)
        for name, split in {"train": "train", "test": "test", "validated": None, "invalidated": None}.items()
    },
    "a split column": lambda truth: {"any.csv": "File Name,Class,Set\n" + listed(truth, "{path.stem},{word},{split}")},
    "NeMo": lambda truth: {"manifest.json": listed(truth, NEMO)},
    "no header": lambda truth: {f"{s}.csv": listed(truth, "clips/{path.name};{word}", s) for s in ("train", "test")},
    "Kaldi": lambda truth: {
        f"{split}/{name}": listed(truth, "{path.stem} " + line, split)
        for split in ("train", "test")
        for name, line in {"wav.scp": "data/clips/{path.name}", "text": "{word}", "utt2spk": "{who}"}.items()
    },
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_folder_is_read_by_its_manifests(lay_out, tmp_path, kind):
    truth = lay_out("clips/{id}.wav")
    for name, text in TABLES[kind](truth).items():
        (tmp_path / "data" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "data" / name).write_text(text)
    for split in ("train", "test"):
        expected = {path: word for path, (word, _, its_split) in truth.items() if its_split == split}
        assert labels_in(tmp_path / "data", split=split) == expected


def test_a_stray_table_does_not_relabel_a_folder_per_word(lay_out, tmp_path):
    truth = lay_out("{word}/{n}.wav")
    (tmp_path / "data/decoded.csv").write_text("path,text\nup/0.wav,go\n")
    assert labels_in(tmp_path / "data") == {path: word for path, (word, _, _) in truth.items()}


def test_transcripts_beside_the_recordings(lay_out, tmp_path):
    truth = lay_out("{who}/7/{who}-7-{id}.wav")
    expected = {path: f"{word} now" for path, (word, _, _) in truth.items()}
    for path, text in expected.items():
        path.with_suffix(".txt").write_text(text)
    assert labels_in(tmp_path / "data") == expected
    for path, text in expected.items():
        path.with_suffix(".txt").unlink()
        with path.with_name(f"{truth[path][1]}-7.trans.txt").open("a") as chapter:
            chapter.write(f"{path.stem} {text}\n")
    assert labels_in(tmp_path / "data") == expected


def test_links_neither_lose_nor_mislabel_takes(lay_out, tmp_path):
    truth = lay_out("{word}/{n}.wav")
    soundfile.write(tmp_path / "outside.wav", np.zeros(9), 8000)
    for name, target in {"loop": "loop", "root": "..", "above": "../.."}.items():
        (tmp_path / "data/up" / name).symlink_to(target)
    assert labels_in(tmp_path / "data") == {path: word for path, (word, _, _) in truth.items()}


def test_a_word_that_is_not_utf8_is_refused(lay_out, tmp_path):
    lay_out("{word}/{n}.wav")
    (tmp_path / "data/up").rename(tmp_path / "data" / os.fsdecode("arrêt".encode("latin-1")))
    with pytest.raises(LowvqError, match="not UTF-8; rename it"):
        read_corpus(tmp_path / "data")
