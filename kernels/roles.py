"""The jobs in the pipeline that a recipe can give to different kernels. Each takes its tables, then its state."""

from typing import Any

from lowvq.kernels.language import Floats, Ints, role


@role
def cancel(canceller: Any, state: Any, block: Floats, hop: Floats, /) -> bool:
    """Turn one block of interleaved microphones into one hop of cleaned samples, both on the int16 scale.

    Returns False only when it has evidence that nobody speaks in that hop.
    """
    raise NotImplementedError


@role
def analyse(spectrum: Any, state: Any, hop: Floats, powers: Floats, /) -> None:
    """Measure the power in each band of the frame that ends with this hop. A constant signal has none."""
    raise NotImplementedError


@role
def describe(features: Any, state: Any, bands: Floats, vector: Floats, /) -> None:
    """Turn bands, in dB below the speech level, into the vector that the scorer reads."""
    raise NotImplementedError


@role
def score(scorer: Any, state: Any, vector: Floats, level: float, speech: bool, scores: Ints, /) -> bool:
    """Give each word state's log-likelihood over the background's, in eighths of a nat, within ±1023.

    Returns False for a frame that has no scores, so a scorer may run at a fraction of the frame rate.
    """
    raise NotImplementedError
