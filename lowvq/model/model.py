"""A model is a recipe with its trained tables. Its file is a NumPy .npz archive with a JSON header, and no pickle."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowvq.errors import LowvqError, UsageError, atomic_output, nearest
from lowvq.kernels.flow import Pipeline, PipelineState
from lowvq.kernels.language import floats, ints
from lowvq.model.recipe import Recipe, parse_recipe
from lowvq.settings import reporting
from lowvq.stages import Context, StageSettings

FORMAT = 1
MOST_BYTES = 64 << 20
BUNDLED = Path(__file__).parent.parent / "models"


class Assembly(NamedTuple):
    """What the kernels run. A word's time in seconds is (frame * frame_samples - delay_samples) / rate."""

    tables: Pipeline
    state: PipelineState  # zeros, for each stream to copy
    rate: int
    hop: int
    channels: int
    frame_samples: int
    delay_samples: int
    words: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    words: tuple[str, ...]
    arrays: Mapping[str, np.ndarray] = field(repr=False)
    notes: dict[str, Any] = field(default_factory=dict, repr=False)
    credits: str = field(default="", repr=False)  # of the data that it learned from, with their licences

    @property
    def digest(self) -> str:
        """Twelve hexadecimal digits that change with the recipe, the words or any table."""
        summary = hashlib.sha256(json.dumps([self.recipe.as_dict(), self.words]).encode())
        for name, array in sorted(self.arrays.items()):
            summary.update(name.encode() + array.tobytes())
        return summary.hexdigest()[:12]

    def with_options(
        self,
        method: str | None = None,
        canceller: str | None = None,
        threshold: float | None = None,
        delay: float | None = None,
        words: Sequence[str] | None = None,
        mask: str | None = None,
    ) -> "Model":
        """The same tables, run another way. `words` are the only ones to listen for."""
        values, arrays = self.recipe.as_dict(), dict(self.arrays)
        for section, key, value in (
            ("scorer", "method", method),
            ("scorer", "mask", mask),
            ("decoder", "threshold", threshold),
            ("decoder", "delay", delay),
        ):
            if value is not None:
                if key not in values[section]:
                    raise UsageError(f"only missing-data models have a {key}; this one's recipe is {self.recipe.name}")
                values[section][key] = value
        if canceller is not None and canceller != self.recipe.canceller.kind:
            values["canceller"] = {"kind": canceller}
        if words is not None:
            for word in set(words) - set(self.words):
                raise UsageError(f"the model has no word {word!r}{nearest(word, self.words)}")
            arrays["active"] = np.array([word in words for word in self.words])
        try:
            recipe = parse_recipe(values)
            recipe.front_end()
        except ValueError as fault:
            raise UsageError(str(fault)) from None
        return replace(self, recipe=recipe, arrays=arrays)

    def assemble(self) -> Assembly:
        recipe = self.recipe
        canceller, spectrum, tracker, features = front_end = recipe.front_end()
        word_states = self.arrays["word_states"]
        active = self.arrays.get("active", np.ones(len(self.words), bool))
        if not word_states.shape == active.shape == (len(self.words),) or word_states.min() < 1:
            raise ValueError("the word models do not fit the words")
        states, late = int(word_states.sum()), sum(stage.delay for stage in front_end)
        context = Context(recipe.rate, recipe.hop, features.size, spectrum.centres, states, self.arrays, late)
        scorer = recipe.scorer.build(context)
        frame_samples = recipe.hop * scorer.stride
        trailing = tracker.delay + features.delay + scorer.delay
        decoder = recipe.decoder.build(replace(context, hop=frame_samples, delay=trailing), word_states, active)
        stages = (canceller, recipe.built_gate(), spectrum, tracker, features, scorer, decoder)
        delay = late + scorer.delay
        # The last sample has to leave the spectrum's window, and the scorer has to gather its stride and score it.
        tail = -(-(delay + spectrum.delay) // recipe.hop) + 2 * scorer.stride
        tables = Pipeline._make([*(stage.tables for stage in stages), canceller.size, scorer.stride, tail])
        buffers = (
            *_buffers((recipe.hop * canceller.size, recipe.hop), recipe.canceller, recipe.spectrum),
            *_buffers((spectrum.size,), recipe.spectrum),
            *_buffers((tracker.size, 1, features.size), recipe.features, recipe.scorer),
            ints(scorer.size),
        )
        state = _with_counters(*(stage.state for stage in stages), *buffers)
        return Assembly(tables, state, recipe.rate, recipe.hop, canceller.size, frame_samples, delay, self.words)

    def save(self, path: str | Path) -> None:
        header = {"format": FORMAT, "recipe": self.recipe.as_dict(), "words": self.words, "notes": self.notes}
        header["credits"] = self.credits
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **self.arrays}
        with atomic_output(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)


def _buffers(sizes: Sequence[int], *users: StageSettings) -> list[np.ndarray]:
    """Integers, unless a stage that uses them takes only floats."""
    return list(map(ints if all(stage.integers for stage in users) else floats, sizes))


def _with_counters(*parts: Any) -> PipelineState:
    return PipelineState._make([*parts, *(ints() for _ in PipelineState._fields[len(parts) :])])


def load(name_or_path: str | Path) -> Model:
    """A model file, or a bundled model by name."""
    path, names = Path(name_or_path), sorted(path.stem for path in BUNDLED.glob("*.lowvq"))
    if not path.is_file() and str(name_or_path).lower() in names:
        path = BUNDLED / f"{str(name_or_path).lower()}.lowvq"
    if not path.exists():
        raise LowvqError(f"{path}: no such file or bundled model ({', '.join(names)}){nearest(str(path), names)}")
    with reporting(name_or_path), path.open("rb") as file:
        try:
            return _read(path, np.lib.npyio.NpzFile(file))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            NotImplementedError,
            TypeError,
            ValueError,
        ) as fault:
            raise ValueError(f"damaged, or not a lowvq model ({fault})") from None


def _read(path: Path, archive: Any) -> Model:
    if sum(member.file_size for member in archive.zip.infolist()) > MOST_BYTES:
        raise LowvqError(f"{path}: larger than the limit of {MOST_BYTES >> 20} MiB for a model")
    arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    if header["format"] > FORMAT:
        raise LowvqError(f"{path}: saved by a newer lowvq (format {header['format']}; this one reads {FORMAT})")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("a table holds a number that is not finite")
    model = Model(
        parse_recipe(header["recipe"]), tuple(header["words"]), arrays, header["notes"], header.get("credits", "")
    )
    model.assemble()
    return model
