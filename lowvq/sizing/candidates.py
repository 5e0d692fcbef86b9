"""The recipes that a budget chooses among, from the largest network to the smallest."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from lowvq.errors import LowvqError
from lowvq.model.recipe import DEFAULT_RECIPE, Recipe, check_trainable, load_recipe, stage_settings
from lowvq.settings import bundled

# Channels, dilations, and milliseconds in a hop. Under 40 channels, the spectrum costs more than the network does, so
# only a longer hop saves much of the clock. It costs RAM, so the last size goes back to a short one.
SIZES = (
    (56, (1, 1, 2, 2, 2), 16),
    (44, (1, 1, 2, 2), 16),
    (36, (1, 1, 1, 1), 20),
    (32, (1, 1, 1, 1), 24),
    (24, (1, 1, 1), 20),
    (24, (1, 1, 1), 32),
    (16, (1, 1), 32),
    (16, (1, 1), 16),
)
FEWEST_GATED_CHANNELS = 40  # under which the gate's look-ahead takes as much RAM as the network's history


def candidates(recipe: Recipe | None, base: str | Path | None, all_recorded: bool) -> list[Recipe]:
    """With no `recipe` or `base`, every bundled base and then smaller networks. Only takes can teach those."""
    if recipe is None and not base:
        bases = sorted((it for it in map(load_recipe, bundled("recipes")) if it.base), key=_weights, reverse=True)
        return [*bases, *(_shrunk(load_recipe("net"), _weights(bases[-1])) if all_recorded else ())]
    recipe = recipe or load_recipe(DEFAULT_RECIPE)
    if recipe.base or base or recipe.scorer.kind != "network":
        return [recipe]
    return [recipe, *_shrunk(recipe, _weights(recipe))]


def _weights(recipe: Recipe) -> int:
    return recipe.scorer.channels**2 * len(recipe.scorer.dilations)


def _shrunk(recipe: Recipe, under: int) -> Iterator[Recipe]:
    for channels, dilations, milliseconds in SIZES:
        smaller = msgspec.structs.replace(
            recipe.changed("scorer", channels=channels, dilations=dilations),
            name=f"{recipe.name}-{channels}x{len(dilations)}-{milliseconds}ms",
            hop=recipe.rate * milliseconds // 1000,
            gate=recipe.gate if channels >= FEWEST_GATED_CHANNELS else stage_settings("gate", {}),
        )
        with suppress(LowvqError):  # the user's own stages may not take this hop
            if _weights(check_trainable(smaller)) < under:
                yield smaller
