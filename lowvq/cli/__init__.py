"""The command line: each command parses, calls and prints."""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from lowvq.cli.terminal import warn
from lowvq.errors import LowvqError, UsageError

COMMANDS: tuple[str, ...] = ()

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
    """From a folder of recordings to a noise-robust word recogniser that fits a microcontroller."""


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def main() -> None:
    """Run a command. Exit with 0 when done, 1 when something failed, 2 on wrong usage, and never with a traceback."""
    logging.getLogger("lowvq").addHandler(_Warnings())
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinding removes unfinished files
    try:
        try:
            app(prog_name="lowvq")
        finally:
            sys.stdout.flush()
    except LowvqError as error:
        warn(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            warn(f"{error.filename or 'cannot write'}: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails again
        sys.exit(1)
