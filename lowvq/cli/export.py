"""lowvq export"""

from pathlib import Path
from typing import Annotated

from typer import Option

from lowvq.cli import options
from lowvq.cli.terminal import printable


def export(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    model: options.ModelName = options.DEFAULT_MODEL,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="Starts the C's names, so that two models can share a firmware.")
    ] = "lowvq",
    method: options.Method = None,
    canceller: options.Canceller = None,
    threshold: options.Threshold = None,
) -> None:
    """Write a model as C99, with an example, a test and a Makefile."""
    from lowvq.embedded.export import sources

    chosen = options.open_model(model, method=method, canceller=canceller, threshold=threshold)
    for path in sources.export(chosen, output, name):
        print(printable(path))
