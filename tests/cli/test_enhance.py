import numpy as np
import soundfile


def test_subtraction_deepens_the_pauses(cli, tmp_path):
    source, hiss = np.random.default_rng(0).normal(0, 0.05, (2, 24000))
    soundfile.write(tmp_path / "in.wav", np.c_[np.roll(source, 3) + 0.1 * hiss, source], 8000)
    levels = []
    for strength in (0, 1):
        options = "--canceller", "lattice", "--subtraction", strength
        assert cli("enhance", tmp_path / "in.wav", "-o", tmp_path / "out.flac", *options).status == 0
        levels.append(soundfile.read(tmp_path / "out.flac")[0][16000:].std())
    assert 2 * levels[1] < levels[0] < 0.006
