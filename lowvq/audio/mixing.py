"""Speech in noise at a known signal-to-noise ratio."""

import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lowvq.audio.files import read
from lowvq.audio.folders import find_audio
from lowvq.errors import LowvqError, UsageError

FRAME_SECONDS = 0.02
ACTIVE_DB = 25.0  # frames within this of the loudest are speech
LEAD_SECONDS, TAIL_SECONDS = 1.0, 0.5
USUAL_LEVEL = 0.05  # stands in for the speech level of a silent take
LOWEST_SNR, HIGHEST_SNR = -60, 120
COLOURS = {"white": 0.0, "pink": 0.5, "brown": 1.0}  # the power of the frequency that the amplitude falls with


def frame_powers(samples: np.ndarray, rate: int) -> np.ndarray:
    """The variance of each 20 ms of mono samples."""
    size = min(round(FRAME_SECONDS * rate), len(samples))
    return samples[: len(samples) // size * size].reshape(-1, size).var(axis=1, dtype=np.float64)


def speech_level(samples: np.ndarray, rate: int) -> float:
    """The RMS of the active speech, so that pauses do not count."""
    powers = frame_powers(samples, rate)
    return float(np.sqrt(powers[powers >= powers.max() * 10 ** (-ACTIVE_DB / 10)].mean()))


def excerpt(noise: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """`length` samples from a random place, looped if the noise is shorter."""
    start = int(rng.integers(len(noise) - length + 1 if len(noise) >= length else len(noise)))
    return noise[(start + np.arange(length)) % len(noise)]


def with_pauses(speech: np.ndarray, rate: int, lead: float = LEAD_SECONDS, tail: float = TAIL_SECONDS) -> np.ndarray:
    """Silence before and after. A DC offset is taken out, since it would leave a click at each end."""
    return np.pad(speech - speech.mean(), (round(lead * rate), round(tail * rate)))


def mix(speech: np.ndarray, noise: np.ndarray, snr: float, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Mono speech over an excerpt of noise that is `snr` dB below its active level. The sum never clips."""
    background = excerpt(noise, len(speech), rng)
    background = background - background.mean()
    gain = (speech_level(speech, rate) or USUAL_LEVEL) * 10 ** (-snr / 20) / (background.std() or noise.std())
    mixed = speech + gain * background
    return (mixed / max(1.0, np.abs(mixed).max())).astype(np.float32)


def generator_for(speech: np.ndarray, seed: int) -> np.random.Generator:
    """Random numbers that depend on the take itself, and not on its name or its place in a list."""
    return np.random.default_rng([seed, zlib.crc32(speech.tobytes())])


def check_snrs(snrs: Iterable[float]) -> None:
    for snr in snrs:
        if not LOWEST_SNR <= snr <= HIGHEST_SNR:
            raise UsageError(f"an SNR of {snr:g} dB is outside {LOWEST_SNR} to {HIGHEST_SNR} dB")


def coloured_noise(colour: str, rate: int, seconds: float = 20.0) -> np.ndarray:
    """White, pink or brown noise, flat below 50 Hz so that its power is not spent on rumble."""
    length = round(seconds * rate)
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(length))
    noise = np.fft.irfft(spectrum / np.fft.rfftfreq(length, 1 / rate).clip(min=50) ** COLOURS[colour], length)
    return (USUAL_LEVEL * noise / noise.std()).astype(np.float32)


def find_noises(sources: Iterable[str | Path]) -> dict[str, str | Path]:
    """A short name for each noise: a colour, a file, or each file in a folder."""
    found: list[str | Path] = []
    for source in sources:
        if str(source) in COLOURS and not Path(source).exists():
            found.append(str(source))
        elif files := list(find_audio([source])):
            found += [file.absolute() for file in files]
        else:
            raise LowvqError(f"{source}: holds no audio files")
    stems = Counter(Path(noise).stem for noise in set(found))
    return {Path(noise).stem if stems[Path(noise).stem] == 1 else str(noise): noise for noise in found}


def read_noise(source: str | Path, rate: int) -> np.ndarray:
    """The samples of a noise that `find_noises` found."""
    noise = read(source, rate) if isinstance(source, Path) else coloured_noise(source, rate)
    if noise.min() == noise.max():
        raise LowvqError(f"{source}: is silent, so it is no use as noise")
    return noise
