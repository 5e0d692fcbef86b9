from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from lowvq.recognition.scoring import Score, align

texts = st.lists(st.sampled_from(["on", "off", "lights on"]), max_size=7).map(tuple)


@cache
def edit_distance(said, heard):
    if not said or not heard:
        return len(said) + len(heard)
    paired = edit_distance(said[1:], heard[1:]) + (said[0] != heard[0])
    return min(paired, edit_distance(said[1:], heard) + 1, edit_distance(said, heard[1:]) + 1)


@given(texts, texts)
def test_alignment_keeps_every_word_and_has_the_fewest_errors(said, heard):
    pairs, score = align(said, heard), Score.of(said, heard)
    assert tuple(word for word, _ in pairs if word) == said
    assert tuple(word for _, word in pairs if word) == heard
    assert score.errors == score.substitutions + score.deletions + score.insertions == edit_distance(said, heard)


def test_scores_pool():
    takes = [("a b c", "a x c"), ("a b", "a"), ("", "x"), ("", ""), ("b", "x")]
    total = sum((Score.of(said.split(), heard.split()) for said, heard in takes), Score())
    assert (total.words, total.hits, total.substitutions, total.deletions, total.insertions) == (6, 3, 2, 1, 1)
    assert (round(total.word_accuracy, 1), total.take_accuracy) == (33.3, 20)
    assert total.confusions() == [("b", "x", 2), ("", "x", 1), ("b", "", 1)]
    assert Score.of([], ["x"]).word_accuracy is None
