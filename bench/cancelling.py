"""The noise that each canceller takes away, wherever the loudspeaker is: python -m bench.cancelling CORPUS"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec import structs

from bench.pages import publish, table
from lowvq import audio
from lowvq.audio.mixing import speech_level
from lowvq.audio.rooms import Description, Room, load_room
from lowvq.corpus.reading import read_corpus
from lowvq.enhancement import cancel_noise, canceller_for
from lowvq.settings import read_settings
from lowvq.stages import subband

PAGE, RATE, SNR, QUIET_SNR = "two-microphone-results.md", 8000, 5.0, 35.0
# Of the loudspeaker in the bundled car. The primary faces along the first axis, from (1.05, 0.4, 0.9).
PLACES = {
    "behind the reference": (0.2, 0.4, 0.7),
    "far rear corner": (0.2, 1.2, 0.4),
    "far side": (1.2, 1.35, 0.6),
    "far front corner": (2.1, 1.3, 0.6),
    "behind the talker": (2.1, 0.3, 0.6),
}
CANCELLERS = {
    "A": canceller_for(RATE, "lattice", subtraction=0),
    "B": canceller_for(RATE, "lattice"),
    "`subband` in a recogniser": subband.Settings(),
    "`subband` in `enhance`": canceller_for(RATE, "subband"),
}


def in_a_row(sounds: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """Two seconds of silence, then the takes at one level, a second apart."""
    spaced = [np.pad(0.02 * sound / speech_level(sound, rate), (0, rate)) for sound in sounds]
    return np.concatenate([np.zeros(2 * rate, np.float32), *spaced])


def read_noises(corpus: Path, rate: int) -> list[np.ndarray]:
    return [audio.read(path, rate) for path in sorted((corpus / "noise/test").iterdir())]


def gains(room: Room, speech: np.ndarray, noise: np.ndarray, snr: float) -> list[float]:
    """Each canceller's, inside words, with distortion counted as noise."""
    scene, voice = room.record(speech, noise, snr, np.random.default_rng(0)), room.hear(speech)[:, 0]
    energy = np.convolve(voice**2, np.ones(RATE // 50), "same")
    in_word = energy > energy.max() * 10**-2.5
    outputs = scene[:, 0], *(cancel_noise(scene, RATE, canceller) for canceller in CANCELLERS.values())
    before, *after = ((heard - voice)[in_word].var() for heard in outputs)
    return [float(10 * np.log10(before / left)) for left in after]


def row(name: str, results: Iterable[list[float]]) -> list[str]:
    columns = np.transpose(list(results))
    return [name, *(f"{np.median(column):.1f} ({column.min():.1f} to {column.max():.1f})" for column in columns)]


def main(corpus: Path) -> None:
    takes = read_corpus(corpus / "commands-ar/test.csv").takes[::47]
    speech, noises = in_a_row((audio.read(take.path, RATE) for take in takes), RATE), read_noises(corpus, RATE)

    def in_each_noise(rooms: Iterable[Room], snr: float) -> list[list[float]]:
        return [gains(room, speech, noise, snr) for room in rooms for noise in noises]

    car = read_settings("rooms", "car", Description)
    cars = {name: structs.replace(car, noise=place).simulate(RATE) for name, place in PLACES.items()}
    others = {name: load_room(corpus / "rooms" / name, RATE) for name in ("anechoic", "car", "room")}
    by_place = {name: in_each_noise([room], SNR) for name, room in cars.items()}
    rows = [
        *(row(f"Car, {name}", results) for name, results in by_place.items()),
        row("**Car, all five places**", (result for results in by_place.values() for result in results)),
        *(row(f"The corpus's `{name}`", in_each_noise([room], SNR)) for name, room in others.items()),
        row(f"All eight, at {QUIET_SNR:g} dB SNR", in_each_noise([*cars.values(), *others.values()], QUIET_SNR)),
    ]
    publish(PAGE, "gains", table(("Room and loudspeaker", *CANCELLERS), rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
