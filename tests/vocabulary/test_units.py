from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lowvq.vocabulary.units import CLASSES, SILENCE, Inventory, ends_word, starts_word

INVENTORY = Inventory(("a", "e", "k", "t"), (1, 1, 2, CLASSES))
WORDS = st.lists(st.sampled_from(INVENTORY.phones), min_size=1, max_size=6)


def test_halves_are_one_unit_just_where_their_neighbours_are_of_one_class():
    classes = dict(zip(INVENTORY.phones, INVENTORY.classes, strict=True))
    found = set()
    for before, phone, after in product(["", *classes], classes, ["", *classes]):
        first, second = INVENTORY.units(before + phone + after)[2 * len(before) :][:2]
        found |= {(first, (phone, "after", classes.get(before))), (second, (phone, "before", classes.get(after)))}
    units, meanings = map(set, zip(*found, strict=True))
    assert len(found) == len(units) == len(meanings)
    assert min(units) > SILENCE and max(units) == len(INVENTORY) - 1


@given(WORDS)
def test_a_unit_tells_its_half_of_its_phone(word):
    halves = [1 + 2 * INVENTORY.phones.index(phone) + half for phone in word for half in (0, 1)]
    assert INVENTORY.halves[[SILENCE, *INVENTORY.units(word)]].tolist() == [0, *halves]


@given(WORDS)
def test_units_tell_where_a_word_starts_and_ends(word):
    units = np.array([-1, SILENCE, *INVENTORY.units(word), SILENCE])
    assert np.flatnonzero(starts_word(units)).tolist() == [2]
    assert np.flatnonzero(ends_word(units)).tolist() == [len(units) - 2]
