"""Operations and instructions are exact, so a rise is a change in the code. `python -m bench.cost_record` renews."""

import json

import pytest

from bench.cost_record import GCC, GCC_VARIANTS, RECORD, costs, gcc_costs
from bench.stand_ins import VARIANTS

# Another machine's cosine may round a table's last bit the other way, which can move an early exit.
SLACK = 1.001


@pytest.mark.parametrize(
    ("variant", "measure"),
    [
        *((variant, costs) for variant in VARIANTS),
        *(pytest.param(variant, gcc_costs, marks=pytest.mark.needs(GCC)) for variant in GCC_VARIANTS),
    ],
)
def test_no_recipe_has_grown_dearer(variant, measure):
    record = json.loads(RECORD.read_text())
    advice = f"if that is meant, run python -m bench.cost_record; the record was made with {record['tools']}"
    assert variant in record["per_frame"], f"a new recipe: {advice}"
    for name, count in measure(variant).items():
        recorded = record["per_frame"][variant][name]
        assert count <= recorded * SLACK, f"{name} a frame rose from {recorded} to {count}: {advice}"
