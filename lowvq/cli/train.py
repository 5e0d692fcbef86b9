"""lowvq train"""

from pathlib import Path
from typing import Annotated

import typer

from lowvq.cli import options
from lowvq.cli.info import print_held_out
from lowvq.cli.terminal import announce_compiling, printable, progress
from lowvq.errors import check_output


def train(
    data: options.Data,
    output: options.Output,
    recipe: Annotated[str | None, typer.Option(metavar="NAME|FILE.toml", help="A bundled recipe, or your own.")] = None,
    noise: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Recordings of your own noise to train in.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Learn a model from labelled recordings."""
    check_output(output, inputs=[*data, *(noise or []), *([recipe] if recipe else [])])
    from lowvq import training
    from lowvq.model.recipe import DEFAULT_RECIPE

    announce_compiling()
    with progress() as report:
        model = training.train(*data, recipe=recipe or DEFAULT_RECIPE, noise=noise or (), seed=seed, progress=report)
    model.save(output)
    print(printable(f"Saved {output}: recipe {model.recipe.name}, {len(model.words)} words: {', '.join(model.words)}"))
    print_held_out(model.notes)
