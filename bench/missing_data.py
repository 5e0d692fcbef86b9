"""The tables of docs/missing-data.md: python -m bench.missing_data CORPUS"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import lowvq
from bench.accuracy import Accuracy, Trial, measure
from bench.pages import changed, publish, table, trained, trained_on, with_settings_of
from lowvq import audio
from lowvq.audio.mixing import mix, with_pauses
from lowvq.corpus.reading import read_corpus

PAGE, RATE = "missing-data.md", 8000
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
# Each departure's setting, and whether it takes another training.
DEPARTURES = {
    "Distances in dB": ("scorer.domain", True),
    "Pre-emphasis": ("spectrum.flat_above", True),
    "A floor under the bands": ("tracker.depth", True),
    "Weights from the cube root of the power": ("scorer.weight_exponent", False),
    "A recent noise maximum": ("scorer.noise_span", False),
    "The gate on reliable bands": ("scorer.fewest_reliable", False),
    "Searching four blocks": ("scorer.probes", False),
    "Shrunk variances": ("scorer.shrinkage", True),
    "Three speeds": ("training.speeds", True),
    "Smoothed emissions": ("training.smoothing", True),
    "Emissions counted on weighted codes": ("scorer.recount", True),
}


class Experiment:
    """The test strings, clean and in the paper's 16 conditions."""

    def __init__(self, corpus: Path) -> None:
        self.training, rng = read_corpus(corpus / "digits-en/train.csv").takes, np.random.default_rng(0)
        takes = read_corpus(corpus / "digits-en/test.csv").takes
        self.clean: list[Trial] = [(take.words, audio.read(take.path, RATE)) for take in takes]
        noises = {name: audio.read(corpus / f"noise/test/{name}.flac", RATE) for name in PAPER}
        self.noisy = {
            (name, snr): [(said, mix(with_pauses(sound, RATE), noise, snr, RATE, rng)) for said, sound in self.clean]
            for name, noise in noises.items()
            for snr in SNRS
        }

    def by_condition(self, model: lowvq.Model) -> dict[tuple[str, int], Accuracy]:
        return {condition: measure(model, trials) for condition, trials in self.noisy.items()}

    def in_noise(self, model: lowvq.Model, method: str = "weighted") -> Accuracy:
        return Accuracy.pooled(self.by_condition(model.with_options(method=method)).values())


def side_by_side(experiment: Experiment, literal: lowvq.Model, ours: lowvq.Model) -> tuple[str, str]:
    """The means, and every condition."""
    systems = {("Literal", method): literal for method in METHODS[:3]} | {("Ours", method): ours for method in METHODS}
    models = {name: model.with_options(method=name[1]) for name, model in systems.items()}
    results = {name: experiment.by_condition(model) for name, model in models.items()}
    pooled = {name: Accuracy.pooled(result.values()) for name, result in results.items()}
    paper = np.mean(list(PAPER.values()), (0, 1))
    means: list[tuple] = [
        ("Paper", method, "", mean, f"{mean - paper[0]:+.1f}" if mean != paper[0] else "", "")
        for method, mean in zip(METHODS, paper, strict=False)
    ]
    for (system, method), noisy in pooled.items():
        lead, total = "" if method == "baseline" else noisy.over(pooled[system, "baseline"]), noisy.total
        errors = (f"{100 * n / total.words:.0f}" for n in (total.substitutions, total.deletions, total.insertions))
        means.append(
            (system, method, measure(models[system, method], experiment.clean), noisy, lead, " / ".join(errors))
        )
    conditions = [
        (noise, snr, *theirs, *(result[noise, snr].total.word_accuracy for result in results.values()))
        for noise, rows in PAPER.items()
        for snr, theirs in zip(SNRS, rows, strict=True)
    ]
    names = [f"{system}: {method}" for system, method in (*(("Paper", method) for method in METHODS[:3]), *systems)]
    header = ("System", "Method", "Clean", "In noise", "Lead over its baseline", "Substituted / deleted / inserted, %")
    return table(header, means), table(("Noise", "SNR dB", *names), conditions)


def departures(experiment: Experiment, literal: lowvq.Model, ours: lowvq.Model) -> str:
    with_all, rows = experiment.in_noise(ours), []
    for name, (setting, retrain) in DEPARTURES.items():
        recipe = with_settings_of(literal.recipe, ours.recipe, [setting])
        without = trained_on(experiment.training, recipe) if retrain else replace(ours, recipe=recipe)
        rows.append((name, with_all.over(experiment.in_noise(without))))
    return table(("Departure", "Points"), rows)


def detection(experiment: Experiment, ours: lowvq.Model) -> str:
    rows = []
    for name, model in {"The recipe's": ours, "Loose": changed(ours, "tracker", margin=5.0, headroom=0.0)}.items():
        baseline, gated = experiment.in_noise(model, "baseline"), experiment.in_noise(model)
        ungated = experiment.in_noise(changed(model, "scorer", fewest_reliable=0))
        rows.append((name, baseline, ungated.over(baseline), gated.over(ungated)))
    return table(("Speech detection", "`baseline`", "The weights add", "The gate then adds"), rows)


def masks(experiment: Experiment, ours: lowvq.Model) -> str:
    results = {mask: experiment.in_noise(ours.with_options(method="weighted", mask=mask)) for mask in MASKS}
    papers = results["maximum"]
    rows = [(f"`{mask}`", result, "" if result is papers else result.over(papers)) for mask, result in results.items()]
    return table(("Mask", "`weighted` in noise", "Lead over `maximum`"), rows)


def main(corpus: Path) -> None:
    experiment = Experiment(corpus)
    literal, ours = (trained(corpus, "digits-en", name) for name in ("missing-data-literal", "missing-data"))
    for block, text in zip(("means", "conditions"), side_by_side(experiment, literal, ours), strict=True):
        publish(PAGE, block, text)
    publish(PAGE, "departures", departures(experiment, literal, ours))
    publish(PAGE, "detection", detection(experiment, ours))
    publish(PAGE, "masks", masks(experiment, ours))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
