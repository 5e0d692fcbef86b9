"""Count the operations of each frame by running the kernels' counting twin."""

import numpy as np

from lowvq.embedded.compiler.llvm import intermediate_code
from lowvq.embedded.compiler.operations import Twin
from lowvq.embedded.compiler.program import FLOW, STAGES, Program, stage_of
from lowvq.kernels.language import ints
from lowvq.kernels.viterbi import WORD_COLUMNS


class Counter:
    def __init__(self, program: Program) -> None:
        self.twin = Twin(intermediate_code(program.feed, program.layout, FLOW, stage_of), STAGES)
        self.state = ints(program.layout.size(program.state) // 4)
        self._tables = program.packed_tables()
        self._words = ints(1, WORD_COLUMNS)

    def restart(self) -> None:
        self.state[:] = 0

    def run(self, block: np.ndarray) -> np.ndarray:
        """Take one hop of interleaved int16 samples, and return its operations as [stage, kind]."""
        self.twin.run(self._tables, self.state, block, 0, len(block), self._words)
        return self.twin.take()
