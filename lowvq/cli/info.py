"""lowvq info"""

import json
from typing import Annotated, Any, Literal

import typer

from lowvq.cli import options
from lowvq.cli.terminal import print_table, printable

CONFUSIONS_SHOWN = 8


def info(
    name: Annotated[str | None, typer.Argument(metavar="[MODEL]", help="The same as --model.")] = None,
    model: options.ModelName = options.DEFAULT_MODEL,
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print it.")] = "table",
) -> None:
    """Describe a model: its words, its recipe and what it was trained on."""
    loaded = options.open_model(name or model)
    recipe = loaded.recipe.as_dict()
    if format == "json":
        print(json.dumps({"words": loaded.words, "recipe": recipe, "notes": loaded.notes}, indent=2))
        return
    facts = {
        "recipe": ": ".join(filter(None, (recipe.pop("name"), recipe.pop("description")))),
        "words": loaded.words,
        "audio": f"{recipe.pop('rate'):,} Hz, a frame every {1000 * recipe.pop('hop') / loaded.recipe.rate:.3g} ms",
        **recipe,
    }
    notes = [(key.replace("_", " "), value) for key, value in loaded.notes.items() if key != "held_out"]
    print_table(("", ""), [(key, _spelled(value)) for key, value in [*facts.items(), *notes]], labels=2)
    print_held_out(loaded.notes)


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(item if key == "kind" else f"{key} {_spelled(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelled, value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)


def print_held_out(notes: dict[str, Any]) -> None:
    """The accuracy to expect, where training kept takes aside to measure it."""
    if not (held_out := notes.get("held_out")):
        return
    speakers = f" from {count:,} speaker{'s' * (count > 1)}" if (count := held_out["speakers"]) else ""
    accuracy = ", ".join(f"{value:.1f}% {setting}" for setting, value in held_out["accuracy"].items())
    print(printable(f"Accuracy on {held_out['takes']:,} held-out takes{speakers}: {accuracy}"))
    confusions = held_out["confusions"][:CONFUSIONS_SHOWN]
    if rows := [(said or "(nothing)", heard or "(nothing)", times) for said, heard, times in confusions]:
        print_table(("Said", "Heard", "Times"), rows, title="Most confused", labels=2)
