"""From labelled recordings to a model."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lowvq import audio
from lowvq.corpus import find_audio, read_corpus
from lowvq.model import Model
from lowvq.recipe import DEFAULT_RECIPE, Recipe, load_recipe
from lowvq.training.discrete import fit_discrete
from lowvq.training.material import Progress, Recording, count_states, examples


def train(
    *data: str | Path,
    recipe: str | Path | Recipe = DEFAULT_RECIPE,
    noise: str | Path | Iterable[str | Path] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Model:
    """Train on folders per word or CSV manifests. The same data, recipe and seed give the same model."""
    progress = progress or (lambda *_: None)
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    rng = np.random.default_rng(seed)
    corpus = read_corpus(*data)
    noise_paths = find_audio([noise] if isinstance(noise, str | Path) else noise or [])
    noises = [audio.read(path, recipe.rate) for path in [*corpus.noises, *noise_paths]]
    words = sorted({word for take in corpus.takes for word in take.words})
    recordings = [
        Recording(audio.read(take.path, recipe.rate), tuple(map(words.index, take.words)), take.speaker)
        for take in corpus.takes
    ]
    material = list(examples(recipe, recordings, noises, rng, progress))
    word_states = count_states(recipe, material, len(words))
    arrays = fit_discrete(recipe, material, word_states, rng).arrays
    return Model(recipe, tuple(words), arrays | {"word_states": word_states, "confidence": np.array([0.3, 0.6, -3.0])})
