"""What the scripts behind the docs' tables share."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import lowvq

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
MODELS = Path(os.environ.get("LOWVQ_BENCH_MODELS", ROOT / "build/models"))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Markdown, with floats to one decimal place."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in line) + " |"
        for line in lines
    )


def publish(page: str, block: str, text: str) -> None:
    """Print `text`, and put it between `<!-- block -->` and `<!-- end -->` in a page of docs/."""
    print(text, end="\n\n", flush=True)
    path = DOCS / page
    pattern = re.compile(f"(<!-- {re.escape(block)} -->\n).*?(<!-- end -->)", re.DOTALL)
    updated, found = pattern.subn(lambda match: f"{match[1]}{text}\n{match[2]}", path.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{path} has no block named {block}")
    path.write_text(updated, encoding="utf-8")


def changed(model: lowvq.Model, section: str, **settings: object) -> lowvq.Model:
    """The same tables, with other settings in one section of the recipe."""
    return replace(model, recipe=model.recipe.changed(section, **settings))


def training_data(corpus: Path, name: str, recipe: str) -> tuple[list[Path], Path | None]:
    """The manifests and the noise. The papers' recipes learn from clean words alone."""
    own = recipe in ("net", "vq")
    other_speech = [corpus / "chatter/train.csv"] if own and name == "commands-en" else []
    return [corpus / name / "train.csv", *other_speech], corpus / "noise/train" if own else None


def trained(corpus: Path, name: str, recipe: str) -> lowvq.Model:
    """A model for one set of the corpus. It is kept in build/models: delete it there to train it again."""
    path = MODELS / f"{name}.{recipe}.lowvq"
    if not path.exists():
        data, noise = training_data(corpus, name, recipe)
        lowvq.train(*data, recipe=recipe, noise=noise).save(path)
    return lowvq.load(path)
