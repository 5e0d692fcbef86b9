"""Train the network with JAX, on the sequence loss, and round it to the kernel's integers."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from lowvq.kernels.network import INPUT_STEPS, LARGEST, TAP_BITS, TAPS
from lowvq.kernels.viterbi import STEPS_PER_NAT
from lowvq.training.data.augmentation import Augmenter, one_ahead
from lowvq.training.discrete import Arrays
from lowvq.training.sequence import allowed_states, frame_gradient, sequence_loss

ROWS = 16
SLACK = 1.0  # frames by which a word may be heard early or late
BOOST = 0.8  # nats a frame
FRAME_SHARE = 0.08  # of each frame's own loss, beside the sequence loss
USUAL_SCORE, SCORE_DECAY = -3.0, 2e-4  # a weak pull that keeps scores which never matter in range
LEARNING_RATE = 0.015
WEIGHT_DECAY = 0.06
DROPOUT = 0.03
Weights = dict[str, Any]

# XLA gains nothing from threads on layers this small, and the second core is busy making batches.
os.environ.setdefault("PJRT_NPROC", "1")


def initial_weights(inputs: int, channels: int, blocks: int, states: int, rng: np.random.Generator) -> Weights:
    def dense(columns: int, rows: int, gain: float, bias: float = 0) -> Weights:
        return {"weights": rng.normal(0, gain / np.sqrt(columns), (columns, rows)), "bias": np.full(rows, bias)}

    weights = {
        "first": dense(inputs, channels, 1.4),
        "taps": [list(rng.normal(0, TAPS**-0.5, (TAPS, channels))) for _ in range(blocks)],
        "mix": [dense(channels, channels, 0.5) for _ in range(blocks)],
        "last": dense(channels, states, 0.1, bias=-2),
    }
    return jax.tree.map(partial(jnp.asarray, dtype=jnp.float32), weights)


def forward(weights: Weights, dilations: tuple[int, ...], inputs: Any, kept: Any = None) -> tuple[Any, list[Any]]:
    """Scores in nats for [frame, row, input], and each block's input. `kept` is the dropout of each block."""

    def dense(layer: Weights, values: Any) -> Any:
        return values @ layer["weights"] + layer["bias"]

    activations = [jax.nn.relu(dense(weights["first"], inputs))]
    for block, dilation in enumerate(dilations):
        reach = (TAPS - 1) * dilation
        past = jnp.pad(activations[-1], ((reach, 0), (0, 0), (0, 0)))
        taps = enumerate(weights["taps"][block])
        filtered = sum(tap * past[reach - age * dilation :][: len(inputs)] for age, tap in taps)
        filtered = filtered if kept is None else filtered * kept[block]
        activations.append(jax.nn.relu(activations[-1] + dense(weights["mix"][block], filtered)))
    return dense(weights["last"], activations[-1]), activations


def _roughened(vectors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows with a few bands lost and their contrast changed, so that the network leans on neither."""
    for row in vectors:
        if rng.random() < 0.5:
            start = rng.integers(row.shape[1])
            lost = row[:, start : start + rng.integers(1, 6)]
            lost[:] = np.minimum(lost.mean(), row.mean(1, keepdims=True))
    return vectors * np.exp(rng.normal(0, 0.07, (len(vectors), 1, 1))).astype(np.float32)


class NetworkTrainer:
    def __init__(self, settings: Any, delay: int, augmenter: Augmenter, word_states: np.ndarray) -> None:
        self.settings, self.delay, self.augmenter, self.word_states = settings, delay, augmenter, word_states
        self.sample = augmenter.batch(8 * ROWS).vectors
        self.centre, self.spread = self.sample.mean((0, 1)), self.sample.std((0, 1)).mean()
        sizes = settings.stride * len(self.centre), settings.channels, len(settings.dilations), word_states.sum()
        self.weights = initial_weights(*sizes, augmenter.rng)

    def _stacked(self, vectors: np.ndarray) -> np.ndarray:
        """[row, frame, feature] as the standardised [stride, row, input] that the network reads."""
        standard = (vectors - self.centre) / self.spread
        return standard.reshape(len(vectors), -1, self.settings.stride * len(self.centre)).transpose(1, 0, 2).copy()

    def _lesson(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A batch's inputs, its dropout, and its allowed states."""
        batch, stride, rng = self.augmenter.batch(ROWS), self.settings.stride, self.augmenter.rng
        inputs = self._stacked(_roughened(batch.vectors, rng))
        spans = [span.moved(self.delay, stride) for span in batch.spans]
        kept = rng.random((len(self.settings.dilations), ROWS, self.settings.channels)) >= DROPOUT
        allowed = allowed_states(spans, (ROWS, len(inputs)), self.word_states, SLACK)
        return inputs, (kept / (1 - DROPOUT)).astype(np.float32), allowed

    def train(self, steps: int, rate: float, progress: Callable[[int], None]) -> None:
        schedule = optax.linear_onecycle_schedule(
            max(steps, 40), rate * LEARNING_RATE, pct_start=0.05, pct_final=0.97, div_factor=30, final_div_factor=10
        )
        optimiser = optax.chain(
            optax.clip_by_global_norm(5.0), optax.contrib.muon(schedule, weight_decay=WEIGHT_DECAY, beta=0.9)
        )

        @jax.jit
        def run(weights: Weights, inputs: Any, kept: Any) -> Any:
            return jax.vjp(lambda weights: forward(weights, self.settings.dilations, inputs, kept)[0], weights)

        @jax.jit
        def learn(weights: Weights, moments: Any, backward: Any, gradient: Any) -> Any:
            updates, moments = optimiser.update(backward(gradient)[0], moments, weights)
            return optax.apply_updates(weights, updates), moments

        moments = optimiser.init(self.weights)
        for step, (inputs, kept, allowed) in enumerate(one_ahead(self._lesson, steps), 1):
            output, backward = run(self.weights, inputs, kept)
            scores = np.asarray(output).transpose(1, 0, 2)
            _, gradient = sequence_loss(scores, allowed, self.word_states, BOOST)
            gradient += FRAME_SHARE * frame_gradient(scores, allowed) + SCORE_DECAY * (scores - USUAL_SCORE)
            self.weights, moments = learn(self.weights, moments, backward, gradient.transpose(1, 0, 2) / ROWS)
            progress(step)

    def arrays(self) -> Arrays:
        centre = np.tile(self.centre, self.settings.stride)
        return quantised(self.weights, self.settings.dilations, self._stacked(self.sample), centre, self.spread)


def quantised(weights: Weights, dilations: tuple[int, ...], inputs: Any, centre: np.ndarray, spread: float) -> Arrays:
    """The weights in the kernel's units, with the standardising of the inputs folded in.

    All activations share one scale, with room for twice the largest that `inputs` cause.
    """
    _, activations = jax.jit(forward, static_argnums=1)(weights, dilations, inputs)
    unit = LARGEST / (2 * max(float(np.max(np.asarray(values))) for values in activations))
    weights = jax.tree.map(np.asarray, weights)
    first, last = weights["first"]["weights"] / spread, weights["last"]
    first_bias = weights["first"]["bias"] - centre @ first
    taps = np.array(weights["taps"])
    tap_unit = np.minimum(127 / np.abs(taps).max(1), ((1 << TAP_BITS) - TAPS) / np.abs(taps).sum(1))
    mix = np.stack([layer["weights"] for layer in weights["mix"]]) * ((1 << TAP_BITS) / tap_unit[..., None])
    return (
        {"taps": np.round(taps * tap_unit[:, None]).astype(np.int8)}
        | _rounded("first", first[None] * unit / INPUT_STEPS, first_bias[None] * unit)
        | _rounded("mix", mix, np.stack([layer["bias"] for layer in weights["mix"]]) * unit)
        | _rounded("last", last["weights"][None] * STEPS_PER_NAT / unit, last["bias"][None] * STEPS_PER_NAT)
    )


def _rounded(name: str, weights: np.ndarray, bias: np.ndarray) -> Arrays:
    """[layer, column, row] as int8 with a scale for each row."""
    scale = np.abs(weights).max(1) / 127 + 1e-20
    return {
        f"{name}_weights": np.round(weights / scale[:, None]).astype(np.int8).transpose(0, 2, 1),
        f"{name}_scale": scale.astype(np.float32),
        f"{name}_bias": bias.astype(np.float32),
    }
