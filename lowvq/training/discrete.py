"""Codebooks and word models for the two scorers that quantise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lowvq.kernels.discrete import Centroids
from lowvq.kernels.language import Floats, Ints
from lowvq.kernels.missing_data import Gaussians
from lowvq.model.recipe import Recipe
from lowvq.stages.vq import in_blocks
from lowvq.training.codebooks import FRAMES_PER_CODE, cluster, neighbourhoods, quantise, variances
from lowvq.training.data.dataset import AnalysedTake, Progress, balanced, loud_frames
from lowvq.training.data.features import FrontEnd
from lowvq.training.word_models import Transcribed, train_word_models

VARIANCE_SHRINKAGE = 0.7
Arrays = dict[str, np.ndarray]


class Fitted(NamedTuple):
    arrays: Arrays
    paths: list[Ints]  # of each example through the chain of its words


def _gaussian_codebook(recipe: Recipe, vectors: Floats, rng: np.random.Generator) -> Arrays:
    centroids = cluster(vectors, recipe.scorer.codes, rng)
    spread = variances(vectors, quantise(Centroids(in_blocks(centroids)), vectors), centroids, VARIANCE_SHRINKAGE)
    return {"centroids": centroids[None], "variances": spread[None]}


def euclidean_codebooks(recipe: Recipe, vectors: Floats, rng: np.random.Generator) -> Arrays:
    scale = (1 / (vectors.std(0) + 1e-3)).reshape(recipe.scorer.codebooks, -1)
    parts = vectors.reshape(len(vectors), *scale.shape) * scale
    centroids = [cluster(parts[:, book], recipe.scorer.codes, rng) for book in range(len(scale))]
    return {"centroids": np.stack(centroids), "feature_scale": scale}


def codes_of(arrays: Arrays, vectors: Floats) -> Ints:
    """[frame, codebook]."""
    if "variances" in arrays:
        codebook = Gaussians(in_blocks(arrays["centroids"]), in_blocks(1 / np.sqrt(arrays["variances"])))
        return quantise(codebook, vectors)[:, None]
    parts = vectors.reshape(len(vectors), *arrays["feature_scale"].shape) * arrays["feature_scale"]
    books = enumerate(arrays["centroids"])
    return np.stack([quantise(Centroids(in_blocks(centroids)), parts[:, book]) for book, centroids in books], 1)


def fit_discrete(
    recipe: Recipe,
    examples: Sequence[AnalysedTake],
    word_states: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Fitted:
    """Cluster the speech frames, then train word models on their codes."""
    front_end = FrontEnd(recipe)
    frames = [front_end.frames(example.powers) for example in examples]
    vectors = np.concatenate([frame.vectors for frame in frames])
    speech = np.concatenate([frame.speech for frame in frames])
    make_codebooks = _gaussian_codebook if recipe.scorer.kind == "missing-data" else euclidean_codebooks
    weights = balanced([example.speaker for example in examples])
    chances = np.repeat(weights, [len(frame.speech) for frame in frames]) * (speech + 1e-6)
    drawn = rng.choice(len(vectors), recipe.scorer.codes * FRAMES_PER_CODE, p=chances / chances.sum())
    arrays = make_codebooks(recipe, vectors[drawn], rng)
    codes = np.split(codes_of(arrays, vectors), np.cumsum([len(frame.speech) for frame in frames])[:-1])
    takes = [
        Transcribed(code, frame.speech, loud_frames(example.powers), example.words, weight)
        for code, frame, example, weight in zip(codes, frames, examples, weights, strict=True)
    ]
    near = np.stack([neighbourhoods(centroids) for centroids in arrays["centroids"]])
    models = train_word_models(takes, word_states, near, recipe.training.smoothing, progress)
    return Fitted(arrays | {"emissions": models.emissions, "transitions": models.transitions}, models.paths)
