"""A model on an emulated chip, in step with the same model on the host."""

import numpy as np

from lowvq.embedded.compiler.program import Program
from lowvq.embedded.costs.emulator import Emulator
from lowvq.embedded.costs.firmware import Firmware, cross_compile
from lowvq.embedded.costs.target import Target
from lowvq.embedded.export.host import Host
from lowvq.embedded.export.sources import Sources
from lowvq.errors import UsageError


class LockstepRunner:
    """Runs each frame on both, and counts the frames after which any byte of the state, or a word, differs."""

    def __init__(self, program: Program, target: Target, cc: str | None = None) -> None:
        if not (target.core and target.instructions):
            raise UsageError(f"to be emulated, the target {target.name} needs [core] and [instructions]")
        sources = Sources(program)
        self.firmware = Firmware(cross_compile(sources, target.core, cc))
        self.emulator = Emulator(self.firmware, target.core, target.instructions, sources.stage_of_function)
        self.mismatched_frames = 0
        self._program = program
        self._host = Host(program)

    def restart(self) -> None:
        self.emulator.restart()
        self._host = Host(self._program)

    def run(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each stage's instructions and cycles for one hop."""
        cost, words = self.emulator.run(block), self._host.feed(block)
        same_state = self.emulator.read("state").startswith(b"".join(self._host.memory().values()))
        on_chip = tuple(np.frombuffer(self.emulator.read("last_word"), np.int32))
        self.mismatched_frames += not (same_state and all(word == on_chip for word in words))
        return cost
