"""lowvq enhance"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lowvq.cli import options


def enhance(
    recording: Annotated[Path, Argument(metavar="IN", help="Channel 0 is the primary and channel 1 the reference.")],
    output: options.Output,
    canceller: Annotated[str, Option(metavar="NAME", help="lattice or subband.")] = "subband",
    subtraction: Annotated[
        float | None, Option(min=0, max=4, help="The strength of spectral subtraction: 0 leaves the filter alone.")
    ] = None,
    swap: options.Swap = False,
) -> None:
    """Cancel the noise in a two-microphone recording."""
    from lowvq import enhancement

    settings = {} if subtraction is None else {"subtraction": subtraction}
    enhancement.enhance(recording, output, canceller, swap, **settings)
