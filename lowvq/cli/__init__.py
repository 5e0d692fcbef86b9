"""The command line: each command parses, calls and prints."""

from lowvq.cli.process import run


def _command() -> None:
    from lowvq.cli.commands import app  # only now, when Ctrl-C is handled

    app(prog_name="lowvq")


def main() -> None:
    run(_command)
