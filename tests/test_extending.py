import re
import shutil
import subprocess
import sys
from pathlib import Path

import lowvq

SCRIPT = """
import sys, lowvq
model = lowvq.train(sys.argv[1], recipe="slopes")
lowvq.export(model, "firmware")
print(lowvq.Recognizer(model).decode(sys.argv[1] + "/up/0.wav").text)
"""


def test_the_front_end_in_the_docs_needs_only_its_three_files(tmp_path, toy_folder):
    package = shutil.copytree(Path(lowvq.__file__).parent, tmp_path / "lowvq", ignore=shutil.ignore_patterns("*.nb?"))
    page = (Path(__file__).parent.parent / "docs/kernels.md").read_text(encoding="utf-8")
    files = re.findall(r"^`(\S+)`:\n\n<!--.*?-->\n```\w+\n(.*?)```", page, re.MULTILINE | re.DOTALL)
    assert len(files) == 3
    for name, text in files:
        (package / name.removeprefix("lowvq/")).write_text(text, encoding="utf-8")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT, toy_folder], cwd=tmp_path, text=True) == "up\n"
    assert "band_slopes" in (tmp_path / "firmware/lowvq.c").read_text(encoding="utf-8")
