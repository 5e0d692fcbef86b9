"""Each kernel's settings, tables and state. A recipe's `kind = "x"` names the module x here, and its `Settings`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lowvq.settings import Section

CACHE_LINE = 64  # bytes


@dataclass(frozen=True)
class Context:
    """What a stage is built for."""

    rate: int
    hop: int
    size: int = 0  # of the stage's input
    centres: tuple[float, ...] = ()  # of the bands, in Hz
    states: int = 0  # in all the word models
    arrays: Mapping[str, np.ndarray] | None = None  # what training made
    delay: int = 0  # samples by which the stage's input is late
    integers: bool = True  # whether a spectrum's samples are

    def frames(self, seconds: float) -> int:
        return round(seconds * self.rate / self.hop)

    def trained(self, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
        """The named arrays, or ones before training. Kernels check no index, so their shapes are checked here."""
        if self.arrays is None:
            return {name: np.ones(shape) for name, shape in shapes.items()}
        for name, shape in shapes.items():
            if name not in self.arrays or self.arrays[name].shape != shape:
                raise ValueError(f"the table {name!r} does not fit the recipe")
        return {name: self.arrays[name] for name in shapes}


class Stage(NamedTuple):
    tables: Any
    state: Any  # all zeros
    size: int  # of its output; for a canceller, the number of microphones that it takes
    delay: int = 0  # in samples
    centres: tuple[float, ...] = ()  # of a spectrum's bands, in Hz
    stride: int = 1  # frames that a scorer takes for each set of scores


class StageSettings(Section, frozen=True, kw_only=True):
    sections: ClassVar[tuple[str, ...]] = ()  # of a recipe, in which this stage may stand
    integers: ClassVar[bool] = False  # whether its kernel also takes the buffers of kernels/fixed.py

    @property
    def kind(self) -> str:
        return type(self).__module__.rpartition(".")[2].replace("_", "-")

    def build(self, context: Context) -> Stage:
        """The stage's tables and state. Raises ValueError for settings that do not go together."""
        raise NotImplementedError


def table(values: Any, dtype: type = np.float32) -> Any:
    """Values as a kernel takes them: contiguous, and starting on a cache line, so that no vector load straddles two."""
    values = np.asarray(values, dtype)
    room = np.empty(values.nbytes + CACHE_LINE, np.uint8)
    aligned: np.ndarray = np.ndarray(values.shape, dtype, room, offset=-room.ctypes.data % CACHE_LINE)
    aligned[...] = values
    return aligned
