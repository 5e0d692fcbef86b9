"""The list of commands. Each is a function in the module of its name."""

from importlib import import_module
from typing import Annotated

import typer

COMMANDS = (
    "train",
    "decode",
    "listen",
    "evaluate",
    "inspect",
    "mix",
    "info",
    "enhance",
    "profile",
    "export",
    "pretrain",
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command()(getattr(import_module(f"lowvq.cli.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("lowvq", version("lowvq"))
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["--help", "-h"]})
def _lowvq(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """From typed words or recordings to a noise-robust word recogniser that fits a microcontroller."""
