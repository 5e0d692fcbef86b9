"""How alike sayings sound, with no model: dynamic time warping of their cepstra."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lowvq.audio.mixing import FRAME_SECONDS

BAND_EDGES = 700 * np.geomspace(1 + 150 / 700, 1 + 3800 / 700, 15) - 700  # Hz, even on the mel scale
BAND_RANGE = 1e-4  # of the strongest band: below it lies the room's noise
CEPSTRA = 8
STEPS, FRAMES_A_STEP = 16, 4
MOST_WARP = 4  # steps
WARP_COST = 0.1


def likeness(sayings: Sequence[np.ndarray], rate: int) -> np.ndarray:
    """[saying, saying]: about 0.3 for different words, 0.5 for one word in two voices, and more in one voice."""
    contours = np.array([_contour(saying, rate) for saying in sayings], np.float32)
    above: dict[int, np.ndarray | float] = {-1: 0.0}  # the best path to each step of the other saying
    for step in range(STEPS):
        row: dict[int, np.ndarray | float] = {}
        for other in range(max(0, step - MOST_WARP), min(STEPS, step + MOST_WARP + 1)):
            match = contours[:, step] @ contours[:, other].T
            warped = np.maximum(above.get(other, -np.inf), row.get(other - 1, -np.inf)) + match - WARP_COST
            row[other] = np.maximum(above.get(other - 1, -np.inf) + 2 * match, warped)
        above = row
    return np.asarray(above[STEPS - 1]) / (2 * STEPS)


def _contour(saying: np.ndarray, rate: int) -> np.ndarray:
    """[step, cepstrum], at a fixed number of steps whatever the pace, and with a mean square of 1 a step."""
    size, bands = round(FRAME_SECONDS * rate), len(BAND_EDGES) - 1
    saying = np.pad(saying - saying.mean(), (0, max(0, 2 * size - len(saying))))
    frames = np.linspace(1, len(saying) - size, STEPS * FRAMES_A_STEP).astype(int)[:, None] + np.arange(size)
    spectra = np.abs(np.fft.rfft((saying[frames] - 0.95 * saying[frames - 1]) * np.hanning(size))) ** 2
    lines = pairwise(np.round(BAND_EDGES * size / rate).astype(int))
    powers = np.column_stack([spectra[:, low:high].sum(1) for low, high in lines]).reshape(STEPS, -1, bands).mean(1)
    cosines = np.cos(np.pi * np.outer(np.arange(0.5, bands), np.arange(CEPSTRA)) / bands)
    cepstra = np.log(powers + BAND_RANGE * powers.max() + 1e-20) @ cosines
    # The mean level and tilt are the microphone's. Half of the rest of the mean is the voice's, and half the word's.
    cepstra -= cepstra.mean(0) * np.where(np.arange(CEPSTRA) < 2, 1, 0.5)
    cepstra[:, 0] *= 0.2  # every word swells and fades
    return cepstra * np.sqrt(STEPS) / (np.linalg.norm(cepstra) + 1e-9)
