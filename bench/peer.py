"""A recogniser like `missing-data`, made of librosa, faiss and hmmlearn: python -m bench.peer TABLES.npz FOLDER"""

import sys
from collections.abc import Iterable
from pathlib import Path

import faiss
import librosa
import numpy as np
import soundfile
from hmmlearn.hmm import CategoricalHMM

RATE, WINDOW, HOP = 8000, 256, 128
BANDS, CODES, STATES = 32, 256, 6
FILTERS = librosa.filters.mel(sr=RATE, n_fft=WINDOW, n_mels=BANDS)


def word_loop(emissions: np.ndarray, word_states: np.ndarray) -> CategoricalHMM:
    """Left-to-right words and a background state, from [code, state] scores in eighths of a nat."""
    return _loop_of(np.exp(np.c_[emissions, np.zeros(len(emissions))].T / 8), word_states)


def _loop_of(odds: np.ndarray, word_states: np.ndarray) -> CategoricalHMM:
    states, last = int(word_states.sum()) + 1, np.cumsum(word_states) - 1
    moves = 3 * np.eye(states) + np.eye(states, k=1)
    moves[np.ix_([*last, -1], [*(last - word_states + 1), -1])] += 0.01
    hmm = CategoricalHMM(states, n_features=odds.shape[1])
    hmm.startprob_ = np.full(states, 1 / states)
    hmm.transmat_, hmm.emissionprob_ = (table / table.sum(1, keepdims=True) for table in (moves, odds))
    return hmm


def bands_of(samples: np.ndarray) -> np.ndarray:
    """[frame, band], in dB under the recording's peak."""
    spectra = librosa.stft(samples, n_fft=WINDOW, hop_length=HOP)
    return librosa.power_to_db(FILTERS @ (spectra.real**2 + spectra.imag**2), ref=np.max, top_db=46).T


def train(timed: Iterable[tuple[np.ndarray, list[tuple[int, float, float]]]], words: int) -> dict[str, np.ndarray]:
    """From recordings, with the number, start and end of each word. Its states share a word's frames evenly."""
    frames, states = [], []
    for samples, said in timed:
        frames.append(bands := bands_of(samples))
        states.append(labels := np.full(len(bands), words * STATES))
        for word, start, end in said:
            span = labels[round(start * RATE / HOP) : round(end * RATE / HOP)]
            span[:] = word * STATES + np.arange(len(span)) * STATES // len(span)
    (codebook := faiss.Kmeans(BANDS, CODES, seed=0)).train(vectors := np.concatenate(frames))
    counts = np.full((CODES, words * STATES + 1), 0.1)
    np.add.at(counts, (codebook.assign(vectors)[1], np.concatenate(states)), 1)
    return {"centroids": codebook.centroids, "odds": counts.T, "word_states": np.full(words, STATES)}


class Peer:
    def __init__(self, tables: dict[str, np.ndarray]) -> None:
        faiss.omp_set_num_threads(1)
        self.index = faiss.IndexFlatL2(BANDS)
        self.index.add(tables["centroids"])
        self.hmm = _loop_of(tables["odds"], tables["word_states"])

    def hear(self, samples: np.ndarray) -> list[int]:
        """The words' numbers."""
        path = self.hmm.predict(self.index.search(bands_of(samples), 1)[1])
        entered = path[np.diff(path, prepend=-1) != 0]
        return (entered[entered % STATES == STATES - 1] // STATES).tolist()

    def decode(self, path: Path) -> list[int]:
        return self.hear(soundfile.read(path, dtype="float32")[0])


if __name__ == "__main__":
    peer = Peer(dict(np.load(sys.argv[1])))
    for file in sorted(Path(sys.argv[2]).iterdir()):
        print(file, *peer.decode(file))
