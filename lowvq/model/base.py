"""A base is a network that has learned a language's sounds. It knows no vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from lowvq.errors import UsageError
from lowvq.model import archive
from lowvq.model.recipe import Recipe, parse_recipe
from lowvq.vocabulary.lexicon import Lexicon, english
from lowvq.vocabulary.units import Inventory

FORMAT = 1
BUNDLED = Path(__file__).parent.parent / "bases"
LEARNED_WITH = ("rate", "hop", "spectrum", "tracker", "features", "scorer")  # what of a recipe a base fixes
PRIOR_SHARE = 0.7
_GROUPS = ("weights", "tails", "rehearsal")


def offsets(log_priors: np.ndarray) -> np.ndarray:
    """What turns each unit's log-probability into the decoder's score: a rare unit is more surprising."""
    return -PRIOR_SHARE * log_priors


@dataclass(frozen=True, eq=False)
class Base:
    recipe: Recipe
    inventory: Inventory
    weights: Mapping[str, np.ndarray] = field(repr=False)  # whose scores are the units' log-probabilities
    log_priors: np.ndarray = field(repr=False)
    tails: Mapping[str, np.ndarray] = field(repr=False)  # how well other speech fits a phrase, from its units
    rehearsal: Mapping[str, np.ndarray] = field(repr=False)  # speech that fine-tuning must not forget; may be empty
    listed: str = field(default="", repr=False)  # the lexicon, unless it is the English one
    credits: str = field(default="", repr=False)

    @property
    def offsets(self) -> np.ndarray:
        return offsets(self.log_priors)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.from_text(self.listed) if self.listed else english()

    def save(self, path: str | Path) -> None:
        header = {"kind": "base", "format": FORMAT, "recipe": self.recipe.as_dict(), "credits": self.credits}
        header |= {"phones": self.inventory.phones, "classes": self.inventory.classes, "lexicon": self.listed}
        arrays = {f"{group}.{name}": values for group in _GROUPS for name, values in getattr(self, group).items()}
        halved = {name: values.astype(np.float16) for name, values in arrays.items() if name.endswith("_weights")}
        archive.write(path, header, arrays | halved | {"log_priors": self.log_priors})


def with_base(recipe: Recipe, chosen: str | Path | None = None) -> tuple[Recipe, Base | None]:
    """The base that a recipe starts from. One that is `chosen` takes its place, and brings its own stages."""
    if not recipe.base:
        if chosen:
            raise UsageError(f"the recipe {recipe.name} learns from nothing, so it has no use for a base")
        return recipe, None
    base = load_base(chosen or recipe.base)
    fixed = {name: getattr(base.recipe, name) for name in LEARNED_WITH}
    if not chosen and (changed := [name for name in LEARNED_WITH if getattr(recipe, name) != fixed[name]]):
        raise UsageError(f"{recipe.name}: its base fixes the {changed[0]}; to change that, extend net, or pretrain")
    return msgspec.structs.replace(recipe, base=Path(chosen or recipe.base).stem, **fixed), base


def load_base(name_or_path: str | Path) -> Base:
    """A base's file, or a bundled base by name."""
    with archive.opened(archive.locate(name_or_path, BUNDLED, "base"), "base", FORMAT) as (header, arrays):
        weights, tails, rehearsal = (
            {name.partition(".")[2]: values for name, values in arrays.items() if name.startswith(f"{group}.")}
            for group in _GROUPS
        )
        inventory = Inventory(tuple(header["phones"]), tuple(header["classes"]))
        if not len(inventory) == len(arrays["log_priors"]) == len(weights["last_bias"]):
            raise ValueError("the network does not fit the phones")
        weights = {name: values.astype(np.float32) for name, values in weights.items()}
        recipe, texts = parse_recipe(header["recipe"]), (header["lexicon"], header["credits"])
        return Base(recipe, inventory, weights, arrays["log_priors"], tails, rehearsal, *texts)
