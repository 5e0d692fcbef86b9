"""The two-microphone paper's experiment on commands-ar: python -m bench.two_microphone CORPUS_FOLDER"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

import lowvq
from bench import pages
from lowvq import audio
from lowvq.audio.mixing import speech_level
from lowvq.audio.rooms import Room, load_room
from lowvq.corpus.reading import Take, read_corpus
from lowvq.enhancement import cancel_noise, canceller_for
from lowvq.model.recipe import load_recipe
from lowvq.recognition.scoring import Score
from lowvq.recognition.stream import Stream
from lowvq.training.data.copies import stressed

PAGE = "two-microphone-results.md"
RATE, SNR, DRIVES = 11025, 5.0, 16
Trials = list[tuple[tuple[str, ...], np.ndarray]]


def in_a_row(takes: list[Take], rate: int) -> np.ndarray:
    """Two seconds of silence, then the takes at one level, a second apart."""
    sounds = (audio.read(take.path, rate) for take in takes)
    spaced = [np.pad(0.02 * sound / speech_level(sound, rate), (0, rate)) for sound in sounds]
    return np.concatenate([np.zeros(2 * rate, np.float32), *spaced])


def read_noises(corpus: Path, rate: int) -> list[np.ndarray]:
    return [audio.read(path, rate) for path in sorted((corpus / "noise/test").iterdir())]


def gains(room: Room, speech: np.ndarray, noise: np.ndarray, snr: float) -> Iterator[float]:
    """Inside words, with distortion counted as noise, for A, B and subband."""
    scene, voice = room.record(speech, noise, snr, np.random.default_rng(0)), room.hear(speech)[:, 0]
    energy = np.convolve(voice**2, np.ones(room.rate // 50), "same")
    in_word = energy > energy.max() * 10**-2.5
    for canceller in (canceller_for(room.rate, "lattice", subtraction=0), "lattice", "subband"):
        before, after = (heard - voice for heard in (scene[:, 0], cancel_noise(scene, room.rate, canceller)))
        yield float(10 * np.log10(before[in_word].var() / after[in_word].var()))


def gain_rows(corpus: Path, takes: list[Take]) -> Iterator[list[object]]:
    speech, noises = in_a_row(takes[::47], 8000), read_noises(corpus, 8000)
    for name in ("anechoic", "car", "room"):
        room = load_room(corpus / "rooms" / name, 8000)
        for snr in (SNR, 35.0):
            yield [name, f"{snr:g} dB", *np.mean([list(gains(room, speech, noise, snr)) for noise in noises], axis=0)]


def without_filtered_copies(corpus: Path, name: str) -> lowvq.Model:
    path, recipe = pages.MODELS / f"commands-ar.{name}-unfiltered.lowvq", load_recipe(name)
    if not path.exists():
        recipe = structs.replace(recipe, training=structs.replace(recipe.training, filtered=False))
        lowvq.train(corpus / "commands-ar/train.csv", recipe=recipe).save(path)
    return lowvq.load(path)


def cell(model: lowvq.Model, trials: Trials) -> str:
    assembly, score = model.assemble(), Score()
    for said, samples in trials:
        stream = Stream(assembly)
        heard = stream.feed(samples if samples.ndim == assembly.channels else samples[:, 0]) + stream.flush()
        score += Score.of(said, [word.word for word in heard])
    return f"{score.word_accuracy:.1f} ({score.substitutions}/{score.deletions}/{score.insertions})"


def accuracy_rows(corpus: Path, takes: list[Take]) -> Iterator[list[object]]:
    rng, car, noises = np.random.default_rng(0), load_room(corpus / "rooms/car", RATE), read_noises(corpus, RATE)
    clean = [(take.words, audio.read(take.path, RATE)) for take in takes]
    raised = [(said, stressed(samples, RATE, rng)) for said, samples in clean]
    noisy: Trials = []
    for drive, indices in enumerate(np.array_split(rng.permutation(len(takes)), DRIVES)):
        spoken = [takes[index] for index in indices]
        scene = car.record(in_a_row(spoken, RATE), noises[drive % len(noises)], SNR, rng)
        noisy.append((tuple(word for take in spoken for word in take.words), scene))
    for front_end in ("lpc", "mfcc", "plp"):
        name = f"two-mic-{front_end}"
        models = {"no": without_filtered_copies(corpus, name), "yes": pages.trained(corpus, "commands-ar", name)}
        for filtered, model in models.items():
            off, subband = (model.with_options(canceller=kind) for kind in ("off", "subband"))
            filter_alone = structs.replace(model.recipe.canceller, subtraction=0.0)
            set_up_a = replace(model, recipe=structs.replace(model.recipe, canceller=filter_alone))
            runs = (off, clean), (off, raised), (off, noisy), (set_up_a, noisy), (model, noisy), (subband, noisy)
            yield [front_end.upper(), filtered, *(cell(*run) for run in runs)]


def main(corpus: Path) -> None:
    takes = list(read_corpus(corpus / "commands-ar/test.csv").takes)
    pages.publish(PAGE, "gains", pages.table(["Room", "SNR", "A", "B", "`subband`"], gain_rows(corpus, takes)))
    header = ["Front end", "Filtered copies", "Clean", "Stressed", "Noisy", "A", "B", "`subband`"]
    pages.publish(PAGE, "accuracy", pages.table(header, accuracy_rows(corpus, takes)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
