"""The same recogniser as `missing-data`, made of librosa, faiss and hmmlearn: python -m bench.peer TABLES.npz FOLDER"""

import sys
from pathlib import Path

import faiss
import librosa
import numpy as np
import soundfile
from hmmlearn.hmm import CategoricalHMM

RATE, WINDOW, HOP = 8000, 256, 128


def word_loop(emissions: np.ndarray, word_states: np.ndarray) -> CategoricalHMM:
    """Left-to-right words and a background state, from [code, state] scores in eighths of a nat."""
    states, last = int(word_states.sum()) + 1, np.cumsum(word_states) - 1
    moves = 3 * np.eye(states) + np.eye(states, k=1)
    moves[np.ix_([*last, -1], [*(last - word_states + 1), -1])] += 0.01
    odds = np.exp(np.c_[emissions, np.zeros(len(emissions))].T / 8)
    hmm = CategoricalHMM(states, n_features=len(emissions))
    hmm.startprob_ = np.full(states, 1 / states)
    hmm.transmat_, hmm.emissionprob_ = (table / table.sum(1, keepdims=True) for table in (moves, odds))
    return hmm


class Peer:
    def __init__(self, tables: dict[str, np.ndarray]) -> None:
        faiss.omp_set_num_threads(1)
        centroids = tables["centroids"][0]
        self.filters = librosa.filters.mel(sr=RATE, n_fft=WINDOW, n_mels=centroids.shape[1])
        self.index = faiss.IndexFlatL2(centroids.shape[1])
        self.index.add(centroids)
        self.hmm = word_loop(tables["emissions"][0], tables["chain_states"])

    def decode(self, path: Path) -> np.ndarray:
        """The best state at each frame."""
        spectra = librosa.stft(soundfile.read(path, dtype="float32")[0], n_fft=WINDOW, hop_length=HOP)
        bands = librosa.power_to_db(self.filters @ (spectra.real**2 + spectra.imag**2), ref=np.max, top_db=46)
        return self.hmm.predict(self.index.search(bands.T, 1)[1])


if __name__ == "__main__":
    peer = Peer(dict(np.load(sys.argv[1])))
    for file in sorted(Path(sys.argv[2]).iterdir()):
        print(file, len(peer.decode(file)))
