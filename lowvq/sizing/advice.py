"""What to tell the owner of a model that does not fit."""

import shlex
from collections.abc import Iterator, Mapping

from lowvq.embedded.costs.budget import Profile
from lowvq.embedded.costs.words import Words
from lowvq.errors import LowvqError
from lowvq.model.model import Model
from lowvq.sizing.search import Search

TAKEN_FROM = {"clock": "the worst frame's cycles", "flash": "the model's flash", "RAM": "the model's RAM"}


def advice(cost: Profile, model: Model, input_rate: int | None, budget: Mapping[str, str]) -> Iterator[str]:
    """Lines that name the stages at fault, and a command that would fit. `budget` holds the user's own options."""
    for limit, (stage, share) in cost.at_fault.items():
        yield f"The {stage} takes {share:.0%} of {TAKEN_FROM[limit]}."
    words = Words.of_model(model)
    search = Search(words, cost.target, input_rate)
    try:
        recipe, needs = search.best(search.weigh())
    except LowvqError as fault:  # such as words of another language, or a rate that the bundled bases cannot take
        yield f"No bundled recipe can take its place: {fault}"
        return
    name = recipe.name + " (one microphone)" * (model.recipe.canceller.kind != "off")
    if raised := needs.limits(cost.target):
        yield f"Nothing is sure to fit this budget. The nearest, {name}, needs {needs.options(cost.target)}:"
    else:
        yield f"The recipe {name} would fit, with {needs}:"
    commands = ",".join(typed for word, typed in words.typed.items() if word != words.wake)
    options = {"wake": words.typed[words.wake] if words.wake else "", "words": commands, **budget, **raised}
    arguments = [part for option, value in options.items() if value for part in (f"--{option}", value)]
    yield "  " + shlex.join(["lowvq", "train", *["DATA"] * bool(words.seconds), *arguments, "-o", "smaller.lowvq"])
