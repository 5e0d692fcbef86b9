import numpy as np

from lowvq import audio
from lowvq.kernels.confidence import EVIDENCE_STEPS, FIT
from lowvq.kernels.decoder import EVIDENCE
from lowvq.model.base import load_base
from lowvq.training import calibration
from lowvq.training.phonetic.typed import spelled_chains
from lowvq.training.pretraining.replay import replay, score_recordings
from lowvq.training.train import train
from lowvq.vocabulary.spelling import spell


def test_a_replay_gives_the_evidence_that_a_typed_model_would(clips):
    base, samples = load_base("english"), audio.read(clips["seven eight nine zero"], 8000)
    rows = replay(base, spelled_chains(spell("seven", base.lexicon), base.inventory), score_recordings(base, [samples]))
    (candidates,) = calibration.hear(train(wake="seven"), [samples])
    replayed, heard = rows[:, EVIDENCE:] / EVIDENCE_STEPS, np.array([it.evidence for it in candidates])
    assert heard[:, FIT].max() > 0
    np.testing.assert_allclose(replayed[replayed[:, FIT].argmax()], heard[heard[:, FIT].argmax()], atol=0.5)
