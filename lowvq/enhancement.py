"""The cancellers on their own: two microphones in, cleaned audio out."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from lowvq import audio
from lowvq.errors import UsageError, nearest
from lowvq.kernels.language import Floats, floats, kernel
from lowvq.kernels.roles import cancel
from lowvq.model.recipe import stage_settings
from lowvq.stages import Context, StageSettings
from lowvq.stages.canceller import HOP

INT16_SCALE = np.float32(32768)
# The lengths of each canceller's filters at 8 kHz, and what else it can afford away from a chip.
LENGTHS = {"lattice": {"order": 64}, "subband": {"taps": 4, "crosstalk": 2}}
ROOMY: dict[str, dict[str, float]] = {"lattice": {}, "subband": {"frame": 512, "lead": 0.016, "learn_every": 1}}
MOST_STRETCH = 8


@kernel
def _cancel_all(canceller: Any, state: Any, blocks: Floats, hops: Floats) -> None:
    for block in range(len(blocks)):
        cancel(canceller, state, blocks[block], hops[block])


def canceller_for(rate: int, kind: str, **changes: float) -> StageSettings:
    """A canceller's settings for cleaning audio, with filters that span as much time at this rate as at 8 kHz."""
    kind = kind.strip().lower()
    if kind not in LENGTHS:
        raise UsageError(f"{kind!r} is not a canceller{nearest(kind, LENGTHS)}")
    lengths = {name: round(length * min(rate / 8000, MOST_STRETCH)) for name, length in LENGTHS[kind].items()}
    try:
        return stage_settings("canceller", {"kind": kind, **lengths, **ROOMY[kind], **changes})
    except ValueError as fault:
        raise UsageError(str(fault)) from None


class Enhancer:
    """A stream through a canceller. Its output, put together, is as long as its input and aligned with it."""

    def __init__(self, canceller: StageSettings, rate: int) -> None:
        self.stage = canceller.build(Context(rate, HOP))
        self._waiting = floats(0, 2)
        self._last = floats(1, 2)
        self._early = self.stage.delay  # samples yet to come that precede the input
        self._owed = 0

    def feed(self, chunk: np.ndarray) -> Floats:
        """Take [n, (primary, reference)] within ±1."""
        if chunk.ndim != 2 or chunk.shape[1] != 2:
            raise UsageError(f"a canceller takes samples as [n, 2], not {list(chunk.shape)}")
        audio.check_finite(chunk)
        self._owed += len(chunk)
        self._last = chunk[-1:].copy() if len(chunk) else self._last
        return self._run(chunk)

    def flush(self) -> Floats:
        """End the stream."""
        return self._run(self._last.repeat(self.stage.delay + HOP, axis=0))

    def _run(self, chunk: np.ndarray) -> Floats:
        pairs = np.concatenate([self._waiting, chunk * INT16_SCALE], dtype=np.float32)
        hops = floats(len(pairs) // HOP, HOP)
        self._waiting = pairs[hops.size :]
        _cancel_all(self.stage.tables, self.stage.state, pairs[: hops.size].reshape(-1, 2 * HOP), hops)
        cleaned = hops.ravel()[self._early :][: self._owed]
        self._early = max(self._early - hops.size, 0)
        self._owed -= len(cleaned)
        return cleaned / INT16_SCALE


def cancel_noise(microphones: np.ndarray, rate: int, canceller: str | StageSettings = "subband") -> Floats:
    """Clean [n, (primary, reference)] in memory, with a canceller's name or a recipe's `canceller`."""
    enhancer = Enhancer(canceller_for(rate, canceller) if isinstance(canceller, str) else canceller, rate)
    return np.concatenate([enhancer.feed(microphones), enhancer.flush()])


def enhance(
    source: str | Path, target: str | Path, canceller: str = "subband", swap: bool = False, **settings: float
) -> None:
    """Write one cleaned channel, at the rate and length of `source`. `settings` are those of a recipe's canceller."""
    if Path(target).exists() and Path(source).exists() and Path(target).samefile(source):
        raise UsageError(f"{target}: is the input, whose reference channel would be lost; choose another name")
    with audio.open_recording(source) as recording:
        rate, channels = recording.samplerate, recording.channels
        enhancer = Enhancer(canceller_for(rate, canceller, **settings), rate)
        if channels == 1:
            logging.getLogger(__name__).warning(f"{source}: has one channel, so there is no reference to cancel with")
        microphones, pick = audio.route(channels, cancelling=True, swap=swap)
        with audio.writer(target, rate, 1, recording.subtype) as append:
            for chunk in recording.chunks():
                append(enhancer.feed(pick(chunk).repeat(2 // microphones, axis=1)))
            append(enhancer.flush())
