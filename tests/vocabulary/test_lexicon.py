import pytest

from lowvq.errors import LowvqError
from lowvq.vocabulary.lexicon import ARPABET, Lexicon, english, read_lexicon

CLEAN = "read R IY D\nread R EH D\nthe DH AH\n"


def test_english_lists_every_pronunciation_in_plain_arpabet():
    assert english().phones == tuple(sorted(ARPABET))
    assert english().pronounce("read") == [("R", "EH", "D"), ("R", "IY", "D")]
    assert ("EH", "L", "IY", "D", "IY") in english().pronounce("led")


def test_a_made_up_name_is_guessed_and_stays_unknown():
    assert english().pronounce("snowboy") == [("S", "N", "OW", "B", "OY")]
    assert not english().knows("snowboy")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("  Lights, ON! ", "lights on"),
        ("“Don’t” 'stop'", "don't stop"),
        ("zoom-in zoom_out zoomIn", "zoom in zoom out zoom in"),
        ("Wi-Fi x-ray -- well-known", "wi-fi x ray well known"),
        ("channel 5", "channel five"),
        ("21", "twenty one"),
        ("3rd 22ND", "third twenty second"),
        ("r2d2", "r two d two"),
        ("1,000 or 2.5", "one thousand or two point five"),
        ("007", "zero zero seven"),
        ("-5° zone-5", "minus five degrees zone five"),
        ("volume + 50%", "volume plus fifty percent"),
        ("volume -", "volume minus"),
        ("café cafe\u0301 Straße smørrebrød", "cafe cafe strasse smorrebrod"),
        ("ｓｔｏｐ vol\u00adume", "stop volume"),
        ("open GPIO", "open g p i o"),
        ("hdmi", "h d m i"),
        ("ADC ON", "a. d c on"),
        ("SAID ZYMO TO NASA", "said zymo to nasa"),
        ("... ' ?", ""),
    ],
)
def test_english_text_becomes_words(text, words):
    assert english().words_of(text) == words.split()


@pytest.mark.parametrize("text", ["свет", "开灯", "افتح", "बत्ती", "lightы"])
def test_another_script_is_refused_with_the_advice_to_record_it(text):
    (word,) = english().words_of(text)
    with pytest.raises(LowvqError, match=f"'{text}'.*record"):
        english().pronounce(word)


@pytest.mark.parametrize(
    "saved",
    [
        b";;; CMUdict\nREAD  R IY1 D\nREAD(1)  R EH1 D\nTHE  DH AH0\nTHE(1)  DH AH1\n",
        b"read R IY1 D # verb\nread(2) R EH1 D\n\nthe DH AH0",
        b"!SIL 1 SIL\n<unk> 1.0 SPN\nread 1 R IY D\nread 0.5 R EH D\nthe 1e-05 DH AH\n",
        b"[noise]\tspn\nread\t0.99\t0.1\t1.2\t1.0\tR IY1 D\nread\t0.2\t0.1\t1.0\t1.0\tR EH1 D\nthe\tDH AH0\t\n",
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
    ids=["cmudict-0.7", "cmudict", "kaldi", "montreal", "notepad", "utf-16"],
)
def test_every_form_of_a_lexicon_reads_alike(tmp_path, saved):
    (tmp_path / "lexicon").write_bytes(saved)
    assert read_lexicon(tmp_path / "lexicon").to_text() == CLEAN


def test_one_latin_word_in_a_large_ascii_lexicon_is_read(tmp_path):
    (tmp_path / "lexicon").write_bytes(CLEAN.encode() * 7000 + "DÉJÀ  D EY2 JH AA1\n".encode("latin-1"))
    assert read_lexicon(tmp_path / "lexicon").knows("déjà")


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"the DH AH\nread\n", "line 2: expected a word and its phones"),
        (b"the 1.0\n", "line 1: expected a word and its phones"),
        (b"# nothing\n", "has no words"),
        ("a a\nда d a\n".encode("cp1251"), "line 2: is not UTF-8"),
        (None, "cannot read"),
    ],
)
def test_a_bad_lexicon_is_refused_by_name(tmp_path, saved, message):
    if saved:
        (tmp_path / "words.dict").write_bytes(saved)
    with pytest.raises(LowvqError, match=f"words.dict.*{message}"):
        read_lexicon(tmp_path / "words.dict")


def test_tones_and_sampa_digits_are_phones():
    lexicon = Lexicon.from_text("妈 m a1\n麻 m a2\neuro 2 R o\nsan josé\ts a n\n")
    assert lexicon.phones == ("2", "R", "a", "a1", "a2", "m", "n", "o", "s")


def test_another_language_keeps_its_accents_and_guesses_from_its_own_words():
    written = Lexicon.from_text("año a ɲ o\nano a n o\nniña n i ɲ a\nmano m a n o\nmina m i n a\nmimo m i m o\n")
    lexicon = Lexicon.from_text(written.to_text())
    assert lexicon.words_of("¡AÑO, an\u0303o, máno 5!") == ["año", "año", "mano", "5"]
    assert lexicon.pronounce("maña") == [("m", "a", "ɲ", "a")]
    with pytest.raises(LowvqError, match="write the number in words"):
        lexicon.pronounce("5")
