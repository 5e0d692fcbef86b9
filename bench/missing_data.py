"""The tables of docs/missing-data.md: python -m bench.missing_data CORPUS"""

import sys
from pathlib import Path

import numpy as np

import lowvq
from bench.pages import changed, publish, table, trained
from lowvq.corpus.reading import read_corpus
from lowvq.embedded.compiler.program import STAGES
from lowvq.evaluation.results import Evaluation

SNRS = (6, 12, 18, 24)
METHODS = ("baseline", "weighted", "compensated", "bounded")
MASKS = ("maximum", "subtraction", "gaussian", "sigmoid")
# The paper's tables 1 to 4: its baseline, score weighting and codebook compensation at each SNR.
PAPER = {
    "babble": ((18.7, 26.7, 27.3), (39.9, 49.9, 52.3), (50.1, 71.3, 71.2), (60.4, 83.5, 83.1)),
    "car": ((51.0, 88.4, 87.9), (57.7, 88.9, 88.9), (65.5, 89.9, 89.6), (73.9, 88.7, 90.3)),
    "factory": ((35.6, 60.6, 57.8), (49.4, 76.7, 78.1), (60.2, 85.9, 86.4), (64.9, 88.5, 88.7)),
    "f16": ((9.6, 36.9, 34.1), (30.3, 63.1, 61.7), (47.4, 77.5, 77.9), (56.6, 86.5, 85.9)),
}


def evaluated(model: lowvq.Model, corpus: Path, methods: tuple[str, ...]) -> Evaluation:
    return lowvq.evaluate(
        model, corpus / "digits-en/test.csv", noises=corpus / "noise/test", snrs=SNRS, methods=methods
    )


def accuracy(results: Evaluation, method: str, **where: object) -> float | None:
    return results.pooled(method, **(where or {"noisy": True})).score.word_accuracy  # type: ignore[arg-type]


def paper_tables(results: Evaluation) -> str:
    header = ("SNR dB", *(f"Paper: {method}" for method in METHODS[:3]), *(f"`{method}`" for method in METHODS))
    parts = []
    for noise, theirs in PAPER.items():
        rows = [
            (snr, *row, *(accuracy(results, method, noise=noise, snr=snr) for method in METHODS))
            for snr, row in zip(SNRS, theirs, strict=True)
        ]
        parts.append(f"### {noise.capitalize()}\n\n{table(header, rows)}")
    scores = [results.pooled(method, noisy=True).score for method in METHODS]
    summary = [
        ("All 16", *np.mean(list(PAPER.values()), (0, 1)), *(score.word_accuracy for score in scores)),
        ("Clean", "", "", "", *(accuracy(results, method, noisy=False) for method in METHODS)),
        *(
            (f"{kind.capitalize()} in noise, %", "", "", "", *(100 * getattr(s, kind) / s.words for s in scores))
            for kind in ("substitutions", "deletions", "insertions")
        ),
    ]
    return "\n\n".join([*parts, f"### Means\n\n{table(('', *header[1:]), summary)}"])


def mask_cycles(model: lowvq.Model) -> float:
    """The scorer's cycles on a Cortex-M4F in a frame that it masks and does not search: faint noise after a click."""
    sound = np.random.default_rng(0).normal(0, 1, 16000) * np.repeat([0.01, 0.1, 0.001], [8000, 128, 7872])
    cycles = lowvq.profile(changed(model, "tracker", hangover=2.0), sound).cycles
    return round(np.median(cycles[-20:, STAGES.index("scorer")]))


def masks(model: lowvq.Model, corpus: Path) -> str:
    rows = []
    for mask in MASKS:
        masked = model.with_options(mask=mask)
        results = evaluated(masked, corpus, ("weighted", "bounded"))
        rows.append((f"`{mask}`", accuracy(results, "weighted"), accuracy(results, "bounded"), mask_cycles(masked)))
    return table(("Mask", "`weighted`", "`bounded`", "Cycles to mask a frame"), rows)


def causes(model: lowvq.Model, corpus: Path) -> str:
    takes = read_corpus(corpus / "digits-en/train.csv").takes
    variants = {
        "The recipe": model,
        "Weights from the magnitude": changed(model, "scorer", weight_exponent=0.5),
        "Weights from nearly the logarithm (power^0.05)": changed(model, "scorer", weight_exponent=0.05),
        "Looser speech detection (margin 5 dB, no headroom)": changed(model, "tracker", margin=5.0, headroom=0.0),
        "Trained on every second take": lowvq.train(takes[::2], recipe="missing-data"),
        "Trained on every fourth take": lowvq.train(takes[::4], recipe="missing-data"),
    }
    rows = []
    for name, variant in variants.items():
        results = evaluated(variant, corpus, METHODS[:2])
        rows.append((name, accuracy(results, "baseline", noisy=False), *(accuracy(results, m) for m in METHODS[:2])))
    return table(("", "Clean", "`baseline` in noise", "`weighted` in noise"), rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    digits = trained(folder, "digits-en", "missing-data")
    publish("missing-data.md", "tables", paper_tables(evaluated(digits, folder, METHODS)))
    publish("missing-data.md", "causes", causes(digits, folder))
    publish("missing-data.md", "masks", masks(digits, folder))
