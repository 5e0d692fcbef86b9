import pytest

import lowvq


def test_the_digits_model_hears_the_clips(clips):
    recognizer = lowvq.Recognizer("digits")
    assert [recognizer.decode(path).text for path in clips.values()] == list(clips)


@pytest.mark.parametrize(("name", "test_set", "least"), [("digits", "digits-en", 93), ("commands", "commands-en", 88)])
def test_a_bundled_model_keeps_its_accuracy_on_real_speech(corpus, name, test_set, least):
    assert lowvq.evaluate(name, corpus / test_set / "test.csv").pooled().score.word_accuracy >= least


def test_the_missing_data_methods_beat_the_baseline_on_real_speech(corpus):
    model = lowvq.train(corpus / "digits-en/train.csv", recipe="missing-data")
    methods = "baseline", "weighted", "bounded"
    results = lowvq.evaluate(
        model, corpus / "digits-en/test.csv", noises=corpus / "noise/test", snrs=[12], methods=methods
    )
    baseline, weighted, bounded = (results.pooled(method, noisy=True).score.word_accuracy for method in methods)
    assert 40 < baseline < weighted < bounded
