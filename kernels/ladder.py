"""The recursive least-squares lattice-ladder, in its a-priori form with error feedback.

It solves the same least squares as the textbook a-posteriori recursion, and stays finite in float32. A sample's errors
are rewritten in place by each stage in turn, from stage `order - 1` down to 0. Each stage works one sample behind the
one before it: at time i of a step, stage s has the errors at index i + s. So either loop may be the inner one. The host
runs all stages at once in a vector, and a chip keeps one stage in its registers for a whole step.
"""

from typing import NamedTuple

from lowvq.kernels.language import VECTORISED, Floats, kernel

STEP = 32  # samples
LEAST_ENERGY = 0.3  # added at each step, so that the energies stay between this and 1e17


class Errors(NamedTuple):
    """Of the `order - 1` samples that are on their way through the stages, then of a step of new ones."""

    forward: Floats
    backward: Floats
    joint: Floats
    conversion: Floats  # a-posteriori over a-priori error, from 0 to 1


class Stages(NamedTuple):
    last_backward: Floats
    forward_energy: Floats
    backward_energy: Floats
    forward_reflection: Floats
    backward_reflection: Floats
    weight: Floats


@kernel
def enter(errors: Errors, i: int, primary: float, reference: float) -> None:
    """Give the first stage the step's sample i of the primary, to be predicted from the references before this one."""
    at = len(errors.joint) - STEP + i
    errors.forward[at] = reference
    errors.backward[at] = reference
    errors.joint[at] = primary
    errors.conversion[at] = 1.0


@kernel
def move_on(errors: Errors) -> None:
    """Drop the first STEP samples, which have passed every stage."""
    for at in range(len(errors.joint) - STEP):
        errors.forward[at] = errors.forward[at + STEP]
        errors.backward[at] = errors.backward[at + STEP]
        errors.joint[at] = errors.joint[at + STEP]
        errors.conversion[at] = errors.conversion[at + STEP]


@kernel
def filter_stage(stages: Stages, errors: Errors, stage: int, at: int) -> None:
    """Take out of each error what this stage predicts of it."""
    forward = errors.forward[at]
    backward = stages.last_backward[stage]
    stages.last_backward[stage] = errors.backward[at]
    errors.forward[at] = forward - stages.forward_reflection[stage] * backward
    errors.backward[at] = backward - stages.backward_reflection[stage] * forward
    errors.joint[at] -= stages.weight[stage] * backward


@kernel
def adapt_stage(stages: Stages, errors: Errors, stage: int, at: int, forgetting: float) -> None:
    """Filter, and correct each coefficient by the error that it left."""
    conversion = errors.conversion[at]
    forward = errors.forward[at]
    backward = stages.last_backward[stage]
    filter_stage(stages, errors, stage, at)
    forward_posterior = conversion * forward
    backward_posterior = conversion * backward
    remembered = forgetting * stages.backward_energy[stage]
    backward_energy = remembered + backward_posterior * backward
    forward_energy = forgetting * stages.forward_energy[stage] + forward_posterior * forward
    # One division serves both energies: it takes a Cortex-M4F 14 cycles.
    over_both = 1.0 / (forward_energy * backward_energy)
    over_backward = over_both * forward_energy
    backward_gain = backward_posterior * over_backward
    forward_gain = forward_posterior * (over_both * backward_energy)
    stages.forward_reflection[stage] += backward_gain * errors.forward[at]
    stages.backward_reflection[stage] += forward_gain * errors.backward[at]
    stages.weight[stage] += backward_gain * errors.joint[at]
    stages.forward_energy[stage] = forward_energy
    stages.backward_energy[stage] = backward_energy
    errors.conversion[at] = conversion * remembered * over_backward


@kernel
def filter_stages(stages: Stages, errors: Errors) -> None:
    """Take a step, and learn nothing."""
    order = len(stages.weight)
    for outer in range(STEP if VECTORISED else order):
        for inner in range(order if VECTORISED else STEP):
            stage = inner if VECTORISED else order - 1 - outer
            filter_stage(stages, errors, stage, stage + (outer if VECTORISED else inner))


@kernel
def adapt_stages(stages: Stages, errors: Errors, forgetting: float) -> None:
    """Take a step, and learn from each sample."""
    order = len(stages.weight)
    for i in range(order):
        stages.forward_energy[i] += LEAST_ENERGY
        stages.backward_energy[i] += LEAST_ENERGY
    for outer in range(STEP if VECTORISED else order):
        for inner in range(order if VECTORISED else STEP):
            stage = inner if VECTORISED else order - 1 - outer
            adapt_stage(stages, errors, stage, stage + (outer if VECTORISED else inner), forgetting)
