"""What a second microphone gives the bundled commands against another talker: python -m bench.second_talker CORPUS"""

import sys
from pathlib import Path

import numpy as np

import lowvq
from bench.accuracy import measure
from bench.cancelling import PAGE, RATE, in_a_row
from bench.pages import publish, table
from lowvq import audio
from lowvq.audio.mixing import speech_level
from lowvq.audio.rooms import load_room
from lowvq.corpus.reading import read_corpus

SNR, RECORDINGS = 10.0, 40
CANCELLERS = ("lattice", "subband")


def main(corpus: Path) -> None:
    model, rng = lowvq.load("commands"), np.random.default_rng(0)
    takes = [take for take in read_corpus(corpus / "commands-en/test.csv").takes if take.words]
    chatter = (audio.read(take.path, RATE) for take in read_corpus(corpus / "chatter/test.csv").takes)
    talk = np.concatenate([sound / speech_level(sound, RATE) for sound in chatter])
    groups = (takes[first::RECORDINGS] for first in range(RECORDINGS))
    spoken = [
        (sum((take.words for take in group), ()), in_a_row((audio.read(take.path, RATE) for take in group), RATE))
        for group in groups
    ]
    rows = []
    for name in ("anechoic", "car", "room"):
        room = load_room(corpus / "rooms" / name, RATE)
        scenes = [(said, room.record(speech, talk, SNR, rng)) for said, speech in spoken]
        alone = measure(model, [(said, scene[:, 0]) for said, scene in scenes])
        cancelled = [measure(model.with_options(canceller=kind), scenes) for kind in CANCELLERS]
        rows.append((f"`{name}`", alone, *cancelled, cancelled[-1].over(alone)))
    header = "Room", "One microphone", *(f"`{kind}`" for kind in CANCELLERS), "Lead of `subband` over one microphone"
    publish(PAGE, "talker", table(header, rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
