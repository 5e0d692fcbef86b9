"""Work that need not be done again: models that are ready, and the peers' results."""

import argparse
import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import lowvq
from bench.pages import MODELS, trained
from lowvq.model.recipe import DEFAULT_RECIPE

MODELS_HELP = "a folder of models to use as they are; one that it lacks is trained"


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--models", type=Path, metavar="FOLDER", help=MODELS_HELP)
    return parser


def ready_or(train: Callable[[], lowvq.Model], folder: Path | None, name: str) -> lowvq.Model:
    return lowvq.load(path) if folder and (path := folder / f"{name}.lowvq").exists() else train()


def model_for(corpus: Path, name: str, recipe: str, folder: Path | None) -> lowvq.Model:
    """For one set of the corpus. In `folder` it is SET.RECIPE.lowvq, or SET.default.lowvq for the default recipe."""
    label = f"{name}.{'default' if recipe == DEFAULT_RECIPE else recipe}"
    model = ready_or(lambda: trained(corpus, name, recipe), folder, label)
    if model.recipe.name != recipe:
        raise SystemExit(f"{folder}/{label}.lowvq has the recipe {model.recipe.name}, not {recipe}")
    return model


def digest(parts: Iterable[bytes]) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(part)
    return summary.hexdigest()[:16]


def remembered(name: str, work: Callable[[], Any]) -> Any:
    """What `work` gives, kept as JSON beside the models. The name must hold all that it depends on."""
    if not (path := MODELS / f"{name}.json").exists():
        text = json.dumps(work())
        MODELS.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
