"""Models with seeded tables in place of trained ones. They cost a chip about the same, and take no time to make."""

from dataclasses import replace
from functools import cache

import numpy as np

import lowvq
from lowvq import audio
from lowvq.embedded.compiler.program import Program
from lowvq.embedded.costs.counting import Counter
from lowvq.embedded.export import sound
from lowvq.model.recipe import load_recipe
from lowvq.settings import bundled
from lowvq.stages import Context

WORDS, STATES = tuple("abcdefghij"), 6
METHODS = ("baseline", "weighted", "compensated")
MASKS = ("subtraction", "gaussian", "sigmoid")
# Each recipe as it comes, and then the other methods, masks and cancellers: "recipe option=value ...".
VARIANTS = (
    *bundled("recipes"),
    *(f"missing-data method={method}" for method in METHODS),
    *(f"missing-data mask={mask}" for mask in MASKS),
    "two-mic-mfcc canceller=subband",
)


def options_of(variant: str) -> tuple[str, dict]:
    recipe, *options = variant.split()
    return recipe, dict(option.split("=") for option in options)


@cache
def speech() -> np.ndarray:
    """The bundled clips in a little hiss. Given to a model at its own rate, they pass through no resampler."""
    clips = np.concatenate([audio.read(path, 8000) for path in sorted(sound.CLIPS.glob("*.wav"))])
    return (clips + np.random.RandomState(0).normal(0, 0.001, len(clips))).astype(np.float32)


def blocks(program: Program, seconds: float = 60) -> list[np.ndarray]:
    rate = program.assembly.rate
    return list(sound.blocks([speech()[: round(seconds * rate), None]], rate, 1, program.assembly, None, False))


@cache
def stand_in(variant: str) -> lowvq.Model:
    name, options = options_of(variant)
    recipe, random = load_recipe(name), np.random.RandomState(0)
    arrays = {"word_states": np.full(len(WORDS), STATES)}

    class Inventing(Context):
        def trained(self, shapes: dict) -> dict:
            arrays.update({table: _invented(table, shape, random) for table, shape in shapes.items()})
            return {table: arrays[table] for table in shapes}

    _, spectrum, _, features = recipe.front_end()
    context = Inventing(recipe.rate, recipe.hop, features.size, spectrum.centres, len(WORDS) * STATES)
    recipe.scorer.build(context)
    recipe.decoder.build(context, arrays["word_states"], [True] * len(WORDS))
    model = lowvq.Model(recipe, WORDS, arrays)
    if "centroids" in arrays:
        model = replace(model, arrays=arrays | {"centroids": _centroids(model, random)})
    return model.with_options(**options)


def _invented(table: str, shape: tuple[int, ...], random: np.random.RandomState) -> np.ndarray:
    ranges = {
        "variances": (20, 60), "emissions": (-30, 25), "transitions": (-1, -0.5), "confidence": (0.5, 1),
        "feature_scale": (1, 1), "taps": (-50, 50), "weights": (-127, 127), "scale": (0.0005, 0.002), "bias": (-20, 20),
    }  # fmt: skip
    low, high = ranges.get(table) or ranges.get(table.rpartition("_")[2], (0, 1))
    return random.uniform(low, high, shape).astype(np.float32)


def _centroids(model: lowvq.Model, random: np.random.RandomState) -> np.ndarray:
    """Frames of the clips, moved a little, since the search's early exit depends on how near its centroids are."""
    program = Program(model.assemble())
    counter, vectors = Counter(program), []
    start = program.layout.offset(program.state, ["vector"]) // 4
    for block in blocks(program):
        counter.run(block)
        vectors.append(counter.state[start : start + len(program.assembly.state.vector)].view(np.float32).copy())
    books, codes, width = model.arrays["centroids"].shape
    frames = np.array(vectors, np.float64)
    chosen = frames[random.choice(len(frames), codes)] + random.normal(0, 0.5, (codes, books * width)) * frames.std(0)
    parts = chosen.reshape(codes, books, width).transpose(1, 0, 2)
    return np.array([part[part.sum(axis=1).argsort()] for part in parts], np.float32)
