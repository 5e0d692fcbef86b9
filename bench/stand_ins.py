"""An untrained model of each variant of the recipes."""

from functools import cache

import lowvq
from lowvq.embedded.compiler.program import Program
from lowvq.embedded.costs.stand_in import untrained
from lowvq.model.recipe import load_recipe
from lowvq.settings import bundled
from lowvq.vocabulary.graph import WordGraph

WORDS, STATES = tuple("abcdefghij"), 6
METHODS = ("baseline", "weighted", "compensated")
MASKS = ("subtraction", "gaussian", "sigmoid")
# Each recipe as it comes, and then the other methods, masks and cancellers: "recipe option=value ...".
VARIANTS = (
    *bundled("recipes"),
    *(f"missing-data method={method}" for method in METHODS),
    *(f"missing-data mask={mask}" for mask in MASKS),
    "two-mic-mfcc canceller=subband",
    "net input_rate=16000",
    "net input_rate=48000",
)


def options_of(variant: str) -> tuple[str, dict]:
    recipe, *options = variant.split()
    return recipe, dict(option.split("=") for option in options)


@cache
def program(variant: str) -> Program:
    return Program(stand_in(variant).assemble(), int(options_of(variant)[1].get("input_rate", 0)) or None)


@cache
def stand_in(variant: str) -> lowvq.Model:
    name, options = options_of(variant)
    options.pop("input_rate", None)
    return untrained(load_recipe(name), WORDS, WordGraph.of_counts([STATES] * len(WORDS))).with_options(**options)
