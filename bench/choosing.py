"""The tables and plots of docs/choosing.md: python -m bench.choosing CORPUS [comparison] [behaviour] [takes]"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import lowvq
from bench.pages import DOCS, publish, table, trained
from lowvq import audio
from lowvq.audio.folders import find_audio
from lowvq.audio.mixing import frame_powers, mix, with_pauses
from lowvq.corpus.reading import Take, read_corpus
from lowvq.evaluation import plots
from lowvq.recognition.scoring import align
from lowvq.settings import bundled

RATE, SNRS = 8000, (18, 6)
SETS = ("commands-en", "commands-ar", "digits-en")
OURS = ("net", "vq")
TAKES = (5, 15, 60)
# MLPerf Tiny's DS-CNN, trained on the same split: million cycles a second, and its accuracy clean, at 18 and at 6 dB.
DS_CNN = 52, (91.6, 90.0, 79.5)


def accuracies(model: lowvq.Model, corpus: Path, name: str) -> list[float]:
    """Clean and at each SNR: exact text for commands, word accuracy for digits."""
    results = lowvq.evaluate(model, corpus / name / "test.csv", noises=corpus / "noise/test", snrs=SNRS)
    scores = [results.pooled(noisy=False).score, *(results.pooled(snr=snr).score for snr in SNRS)]
    return [(score.word_accuracy if name == "digits-en" else score.take_accuracy) or 0.0 for score in scores]


def _joined(figures: list[float] | tuple[float, ...]) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)


def comparison(corpus: Path) -> None:
    takes = read_corpus(corpus / "commands-en/test.csv").takes
    commands = np.concatenate([audio.read(take.path, RATE) for take in takes[::90]])
    figure, rows = Figure((6.5, 3.8)), []
    axes = figure.subplots()
    points = {"DS-CNN": DS_CNN}
    for recipe in (*OURS, *(name for name in bundled("recipes") if name not in OURS)):
        model = trained(corpus, SETS[0], recipe).with_options(canceller="off")
        scores = accuracies(model, corpus, SETS[0])
        cost = lowvq.profile(model, commands, rate=RATE, emulate=True)
        points[recipe] = cost.cycles_per_second / 1e6, tuple(scores)
        rows.append((f"`{recipe}`", _joined(scores), points[recipe][0], cost.flash_bytes / 1024, cost.ram_bytes / 1024))
    for name, (cycles, scores) in points.items():
        (line,) = axes.plot([cycles] * 3, scores, "-", alpha=0.6, label=name)
        for marker, score in zip("osv", scores, strict=True):
            axes.plot(cycles, score, marker, color=line.get_color())
    axes.set(xscale="log", xlabel="million Cortex-M4F cycles a second", ylabel="clips right, %")
    axes.set_title("Ten commands: clean (●), at 18 dB (■) and at 6 dB (▼)")
    axes.set_xticks(ticks := (4, 5, 10, 20, 50), map(str, ticks))
    axes.minorticks_off()
    figure.legend(loc="outside right center")
    plots.save(figure, DOCS / "choosing.png")
    header = "Recipe", "Clean / 18 dB / 6 dB", "Million cycles a second", "Flash KiB", "RAM KiB"
    publish(
        "choosing.md", "comparison", table(header, [*rows, ("DS-CNN", _joined(DS_CNN[1]), float(DS_CNN[0]), "", "")])
    )
    others = [
        (f"`{r}`", *(_joined(accuracies(trained(corpus, name, r), corpus, name)) for name in SETS[1:])) for r in OURS
    ]
    publish("choosing.md", "other-sets", table(("Recipe", "Forty Arabic words", "Connected digits"), others))


def _false_words(model: lowvq.Model, paths: list[Path]) -> float:
    sounds = [audio.read(path, RATE) for path in paths]
    words = sum(len(lowvq.Recognizer(model).decode(sound).words) for sound in sounds)
    return words * 60 * RATE / sum(map(len, sounds))


def _listened(model: lowvq.Model, take: Take, noise: np.ndarray, snr: float) -> tuple[list[lowvq.Word], float, float]:
    """The words, the time at which the last of them was reported, and the end of the take's last loud 20 ms."""
    speech = with_pauses(audio.read(take.path, RATE), RATE, tail=1.0)
    powers = frame_powers(speech, RATE)
    end = (np.flatnonzero(powers >= powers.max() * 10**-2.5)[-1] + 1) * 0.02
    stream, words, reported = lowvq.Recognizer(model).stream(), [], np.inf
    chunks = np.array_split(mix(speech, noise, snr, RATE, np.random.default_rng(len(speech))), len(speech) // 128)
    for chunk, time in zip(chunks, np.cumsum([len(chunk) for chunk in chunks]) / RATE, strict=True):
        if heard := stream.feed(chunk):
            words, reported = words + heard, time
    return words + stream.flush(), reported, end


def behaviour(corpus: Path) -> None:
    noises, chatter = (list(find_audio([corpus / folder])) for folder in ("noise/test", "chatter/test"))
    sounds, takes = [audio.read(path, RATE) for path in noises], read_corpus(corpus / "commands-en/test.csv").takes
    rows, calibration = [], []
    for recipe in OURS:
        model, unaided = (trained(corpus, name, recipe) for name in SETS[:2])
        delays, right = [], defaultdict(list)
        for number, take in enumerate(takes):
            noise, snr = sounds[number % len(sounds)], SNRS[number // len(sounds) % 2]
            words, reported, loud_end = _listened(model, take, noise, snr)
            if len(words) == 1 and take.words == (words[0].word,):
                delays.append((reported - words[0].end, reported - loud_end))
            pairs = [pair for pair in align(take.words, [word.word for word in words]) if pair[1]]
            for word, (said, heard) in zip(words, pairs, strict=True):
                right[np.digitize(word.confidence, (0.5, 0.7, 0.9))].append((word.confidence, said == heard))
        alarms = (f"{_false_words(*pair):.2f}" for pair in ((model, noises), (model, chatter), (unaided, chatter)))
        spreads = 1000 * np.percentile(delays, (50, 95), axis=0).T
        rows.append((f"`{recipe}`", *alarms, *(f"{median:.0f} / {high:.0f}" for median, high in spreads)))
        for band in sorted(right):
            confidence, share = 100 * np.mean(right[band], 0)
            name = ("under 0.5", "0.5 to 0.7", "0.7 to 0.9", "over 0.9")[band]
            calibration.append((f"`{recipe}`", name, len(right[band]), confidence, share))
    alarms_header = "False words a minute: noise", "Other speech", "Other speech, trained without any"
    delays_header = "Delay in ms: from the word's end", "From its last loud sound"
    publish("choosing.md", "behaviour", table(("Recipe", *alarms_header, *delays_header), rows))
    header = "Recipe", "Confidence", "Words", "Mean confidence, %", "Right, %"
    publish("choosing.md", "calibration", table(header, calibration))


def takes(corpus: Path) -> None:
    by_word = defaultdict(list)
    for take in np.random.default_rng(0).permutation(
        np.array(read_corpus(corpus / "commands-en/train.csv").takes, object)
    ):
        by_word[take[1]].append(Take(*take))
    figure, rows = Figure((6.5, 3.2)), []
    axes = figure.subplots()
    counts = (*TAKES, round(np.mean([len(group) for words, group in by_word.items() if words])))
    for recipe in OURS:
        subsets = ([take for group in by_word.values() for take in group[:count]] for count in TAKES)
        models = [lowvq.train(subset, recipe=recipe, noise=corpus / "noise/train") for subset in subsets]
        scores = np.array([accuracies(model, corpus, SETS[0]) for model in (*models, trained(corpus, SETS[0], recipe))])
        (line,) = axes.plot(counts, scores[:, 0], "o-", label=f"{recipe}, clean")
        axes.plot(counts, scores[:, 2], "v--", color=line.get_color(), label=f"{recipe}, 6 dB")
        rows.append((f"`{recipe}`", *(_joined(list(row)) for row in scores)))
    axes.set(xscale="log", xlabel="takes a word", ylabel="clips right, %", title="Ten commands, from new speakers")
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    figure.legend(loc="outside right center")
    plots.save(figure, DOCS / "takes.png")
    publish("choosing.md", "takes", table(("Takes a word", *counts), rows))


if __name__ == "__main__":
    with plots.style():
        for part in (comparison, behaviour, takes):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part(Path(sys.argv[1]))
