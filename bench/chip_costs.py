"""Each recipe's cost on each target.

python -m bench.chip_costs CORPUS
"""

import sys
from pathlib import Path

import numpy as np

import lowvq
from bench import pages
from bench.fit_targets import CORES
from bench.stand_ins import options_of
from lowvq import audio
from lowvq.corpus.reading import read_corpus
from lowvq.settings import bundled

RATE, SECONDS, FRAME = 8000, 2, 80
LEVEL, SNR = 0.05, 18
# The rest train on commands-ar.
SETS = {"missing-data": "digits-en", "net": "commands-en", "phonetic": "commands-en", "vq": "commands-en"}


def dense_speech(corpus: Path) -> np.ndarray:
    """[n, 2]: digits with no pauses, in noise, and that noise as a second microphone hears it."""
    parts = []
    for take in read_corpus(corpus / "digits-en/test.csv").takes[:10]:
        samples = audio.read(take.path, RATE)
        frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
        loud = frames[frames.var(axis=1) > frames.var(axis=1).max() / 1000]
        parts.append(loud.ravel() * LEVEL / loud.std())
    speech = np.concatenate(parts)[: SECONDS * RATE]
    noise = audio.read(next((corpus / "noise/test").glob("car*")), RATE)[: len(speech)]
    noise *= LEVEL / noise.std() * 10 ** (-SNR / 20)
    return np.column_stack([speech + noise, 2 * noise])


def rows(corpus: Path, variant: str, microphones: np.ndarray) -> list[list[object]]:
    recipe, options = options_of(variant)
    model = pages.trained(corpus, SETS.get(recipe, "commands-ar"), recipe).with_options(**options)
    samples = microphones[:, : model.assemble().channels]
    name = f"`{recipe}`{''.join(f' with `{value}`' for value in options.values())}, {len(model.words)} words"
    found: list[list[object]] = []
    for target in CORES:
        measured, counted = (lowvq.profile(model, samples, target, emulate, rate=RATE) for emulate in (True, False))
        if measured.mismatched_frames:
            raise SystemExit(f"{variant} on {target}: {measured.mismatched_frames} frames differ from the host's")
        cycles = measured.cycles_per_second / 1e6, measured.worst_frame_cycles / measured.mean_frame_cycles
        sizes = measured.flash_bytes / 1024, measured.ram_bytes / 1024
        error = round(100 * (counted.cycles_per_second / measured.cycles_per_second - 1))
        found.append(["" if found else name, f"`{target}`", *cycles, *sizes, f"{error:+}%"])
    return found


def main(corpus: Path) -> None:
    microphones = dense_speech(corpus)
    variants = [*bundled("recipes"), "two-mic-mfcc canceller=subband"]
    header = "Recipe", "Target", "Million cycles/s", "Worst frame / mean", "Flash KiB", "RAM KiB", "Counted"
    table = [row for variant in sorted(variants) for row in rows(corpus, variant, microphones)]
    print(pages.table(header, table))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
