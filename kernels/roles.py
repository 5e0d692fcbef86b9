"""The jobs in the pipeline that a recipe can give to different kernels. Each takes its tables, then its state.

Samples are on the int16 scale, and bands, features and the level in dB. Each buffer holds floats if a stage that uses
it takes only floats, and otherwise integers: see fixed.py.
"""

from typing import Any

from lowvq.kernels.language import Ints, Numbers, role


@role
def cancel(canceller: Any, state: Any, block: Numbers, hop: Numbers, /) -> bool:
    """Turn one block of interleaved microphones into one hop of cleaned samples.

    Returns False only when it has evidence that nobody speaks in that hop.
    """
    raise NotImplementedError


@role
def rests(gate: Any, state: Any, hop: Numbers, /) -> bool:
    """Whether the later stages may skip this hop."""
    raise NotImplementedError


@role
def analyse(spectrum: Any, state: Any, hop: Numbers, powers: Numbers, /) -> None:
    """Measure the power in each band of the frame that ends with this hop. A constant signal has none."""
    raise NotImplementedError


@role
def describe(features: Any, state: Any, bands: Numbers, vector: Numbers, /) -> None:
    """Turn bands, in dB below the speech level, into the vector that the scorer reads."""
    raise NotImplementedError


@role
def score(scorer: Any, state: Any, vector: Numbers, level: Any, speech: bool, scores: Ints, /) -> bool:
    """Give each word state's log-likelihood over the background's, in eighths of a nat, within ±1023.

    Returns False for a frame that has no scores, so a scorer may run at a fraction of the frame rate.
    """
    raise NotImplementedError
