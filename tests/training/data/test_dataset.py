import numpy as np
import pytest
import soundfile
from scipy.signal import sawtooth

from lowvq.corpus.reading import read_corpus
from lowvq.corpus.takes import Take
from lowvq.errors import LowvqError
from lowvq.training.data.dataset import read_noises, read_recordings


@pytest.fixture
def read(tmp_path):
    """read((words, samples), ...) gives the words and the recordings of those takes."""

    def read(*labelled, phrases=()):
        takes = [Take(tmp_path / f"{number}.wav", words) for number, (words, _) in enumerate(labelled)]
        for take, (_, samples) in zip(takes, labelled, strict=True):
            soundfile.write(take.path, samples, 8000)
        return read_recordings(takes, 8000, lambda *_: None, phrases)

    return read


@pytest.mark.parametrize("pause", [0.3, 0.9, 30])
def test_a_file_of_several_sayings_is_cut_into_takes(read, speak, pause):
    words, recordings = read((("up",), speak("up " * 5, pause=pause)))
    assert (words, len(recordings)) == (("up",), 5)
    assert all(0.5 < len(recording.samples) / 8000 < 1.6 for recording in recordings)


def test_a_phrase_keeps_the_pause_inside_it(read, speak):
    once = speak("go up", pause=0.4)
    _, recordings = read((("go up",), once), (("go up",), np.tile(once, 3)))
    assert len(recordings) == 4
    assert all(len(recording.samples) > 1.5 * 8000 for recording in recordings)


def test_a_take_of_several_words_stays_whole(read, speak):
    assert len(read((("up",) * 4, speak("up " * 4, pause=0.9)))[1]) == 1


def test_real_wake_phrases_stay_whole(corpus):
    takes = read_corpus(corpus / "wake/train.csv").takes
    words, recordings = read_recordings(takes, 8000, lambda *_: None, ["Smart Mirror"])
    assert (words, len(recordings)) == (("Smart Mirror", "alexa", "computer"), len(takes))


def test_a_typed_phrase_needs_no_takes_and_other_words_need_three(read, speak):
    take = ("Go", "up!"), speak("go up")
    words, recordings = read(take, ((), speak("down")), phrases=["go UP", "stop"])
    assert (words, [recording.words for recording in recordings]) == (("go UP",), [(0,), ()])
    assert read(phrases=["stop"]) == ((), [])
    with pytest.raises(LowvqError, match=r"0\.wav: too few takes of 'Go' \(1\)"):
        read(take)


def test_a_word_past_the_limit_is_refused_and_one_such_take_is_left_out(read, speak, caplog):
    long = ("up",), np.pad(0.2 * sawtooth(np.arange(28000) / 10), 4000)
    with pytest.raises(LowvqError, match=r"0\.wav: 'up' lasts over the limit of 3 s"):
        read(long, long, long)
    assert len(read(long, *[(("up",), speak("up", pause=3))] * 3)[1]) == 3
    assert "1 take is too long" in caplog.text


def test_unusable_noise_is_skipped_but_noise_that_was_asked_for_must_exist(tmp_path, speak, caplog):
    (tmp_path / "empty").mkdir()
    soundfile.write(slow := tmp_path / "slow.wav", speak("up"), 4000)
    soundfile.write(tmp_path / "zeros.wav", np.zeros(800), 8000)
    soundfile.write(tmp_path / "good.wav", speak(""), 8000)
    assert len(read_noises([slow], tmp_path, 8000)) == 1
    assert all(name in caplog.text for name in ("slow.wav", "zeros.wav"))
    for source, cause in {"empty": "holds no audio", "slow.wav": "holds no audio", "gone": "no such file"}.items():
        with pytest.raises(LowvqError, match=f"{source}: {cause}"):
            read_noises([], [tmp_path / source], 8000)
