"""Every example in the README and the docs runs as written.

A page runs from top to bottom in a folder of its own. `sh` and `python` blocks are run. Any block is saved as a file if
the line before it ends with the file's name and a colon. `<!-- not run: why -->` before a block excuses it.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import soundfile

from lowvq import audio
from lowvq.audio.mixing import coloured_noise

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?P<before>.*)\n+```(?P<language>\w*)\n(?P<body>(?:.*\n)*?)```$", re.MULTILINE)
# These need the corpus, the network or a sound card, or would run this very test.
EXCUSED = re.compile(
    r"CORPUS|^(pip|git|sudo|arecord|source|\.) |^cd lowvq|^python3? -m (venv|bench)|^make (?!-C)|^\.ci/run"
)
SYSTEM_PROGRAM = re.compile(r"(?<![\w/.-])(sox|ffmpeg|make|cmake|cc|clang|arm-none-eabi-gcc)\s")


def needing_its_programs(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    run = [script(body) for before, language, body in blocks if language and not before.startswith("<!-- not run:")]
    return pytest.param(page, marks=pytest.mark.needs(*set(SYSTEM_PROGRAM.findall("\n".join(run)))), id=page.name)


def script(body):
    """The block's commands, with a check of the status of any that is marked `# exits N`."""
    lines = [line for line in body.replace("\\\n", "").splitlines() if not EXCUSED.search(line)]
    return "\n".join(re.sub(r"(.*?)\s*# exits (\d+)$", r"s=0; \1 || s=$?; test $s = \2", line) for line in lines)


@pytest.fixture
def desk(tmp_path, monkeypatch, toy_folder, clips, speak):
    """What the pages take a reader to have: a clone, recordings of words and of a phrase, noise and other speech."""
    for name in "lowvq", "configs":
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copytree(toy_folder, tmp_path / "recordings")
    shutil.copy(clips["one two three"], tmp_path / "call.wav")
    phrases = [np.pad(speak("down go up", seed, pause=0.02), 4000) for seed in range(5)]
    digits = np.concatenate([audio.read(clip, 8000) for clip in clips.values()])
    sounds = {
        "noise/fan.wav": coloured_noise("brown", 8000),
        "trial.wav": phrases[0],
        "living-room/talk.wav": digits,
        "television/talk.wav": np.resize(digits, 12 * 8000),
        **{f"takes/hey lantern/{take}.wav": phrase for take, phrase in enumerate(phrases)},
    }
    for name, samples in sounds.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, samples, 8000)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.mark.parametrize("page", [needing_its_programs(page) for page in PAGES])
def test_the_examples_run(page, desk):
    names = {}
    for before, language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if before.startswith("<!-- not run:"):
            continue
        if language == "python":
            exec(compile(body, page.name, "exec"), names)
        elif language in ("sh", "bash"):
            command = ["bash", "-exo", "pipefail", "-c", script(body)]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert "Traceback" not in done.stderr
        elif saved_as := re.search(r"`([\w./-]+\.\w+)`:$", before):
            Path(saved_as[1]).write_text(body, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)[^)]*\)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
