"""The recursive least-squares lattice-ladder, in its a-priori form with error feedback.

It solves the same least squares as the textbook a-posteriori recursion, and stays finite in float32. Each stage works
one sample behind the stage before it, so no stage waits for another and the loop over them vectorises. Samples enter at
index `order` and leave at index 0, `order - 1` steps later.
"""

from typing import NamedTuple

from lowvq.kernels.language import Floats, kernel

LEAST_ENERGY = 0.01  # added at each sample, so that the energies stay between this and 1e17


class Ladder(NamedTuple):
    # On their way into each stage, and so one longer than the order:
    forward_error: Floats
    backward_error: Floats
    joint_error: Floats
    conversion: Floats  # a-posteriori over a-priori error, from 0 to 1
    # Of each stage:
    last_backward_error: Floats
    forward_energy: Floats
    backward_energy: Floats
    forward_reflection: Floats
    backward_reflection: Floats
    weight: Floats


@kernel
def enter(ladder: Ladder, primary: float, reference: float) -> None:
    """Give the first stage a sample of the primary, to be predicted from the references before this one."""
    order = len(ladder.weight)
    ladder.forward_error[order] = reference
    ladder.backward_error[order] = reference
    ladder.joint_error[order] = primary
    ladder.conversion[order] = 1.0


@kernel
def filter_stage(ladder: Ladder, stage: int) -> None:
    """Take out of each error what this stage predicts of it."""
    forward = ladder.forward_error[stage + 1]
    backward = ladder.last_backward_error[stage]
    ladder.last_backward_error[stage] = ladder.backward_error[stage + 1]
    ladder.forward_error[stage] = forward - ladder.forward_reflection[stage] * backward
    ladder.backward_error[stage] = backward - ladder.backward_reflection[stage] * forward
    ladder.joint_error[stage] = ladder.joint_error[stage + 1] - ladder.weight[stage] * backward


@kernel
def filter_stages(ladder: Ladder) -> None:
    """Move every sample on by one stage, and learn nothing."""
    for stage in range(len(ladder.weight)):
        filter_stage(ladder, stage)


@kernel
def adapt_stages(ladder: Ladder, forgetting: float) -> None:
    """Move every sample on by one stage, and correct each coefficient by the error that it left."""
    for stage in range(len(ladder.weight)):
        conversion = ladder.conversion[stage + 1]
        forward = ladder.forward_error[stage + 1]
        backward = ladder.last_backward_error[stage]
        filter_stage(ladder, stage)
        forward_posterior = conversion * forward
        backward_posterior = conversion * backward
        remembered = forgetting * ladder.backward_energy[stage] + LEAST_ENERGY
        backward_energy = remembered + backward_posterior * backward
        forward_energy = forgetting * ladder.forward_energy[stage] + LEAST_ENERGY + forward_posterior * forward
        # One division serves both energies: it takes a Cortex-M4F 14 cycles.
        over_both = 1.0 / (forward_energy * backward_energy)
        over_backward = over_both * forward_energy
        backward_gain = backward_posterior * over_backward
        forward_gain = forward_posterior * (over_both * backward_energy)
        ladder.forward_reflection[stage] += backward_gain * ladder.forward_error[stage]
        ladder.backward_reflection[stage] += forward_gain * ladder.backward_error[stage]
        ladder.weight[stage] += backward_gain * ladder.joint_error[stage]
        ladder.conversion[stage] = conversion * remembered * over_backward
        ladder.forward_energy[stage] = forward_energy
        ladder.backward_energy[stage] = backward_energy
