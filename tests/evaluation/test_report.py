import base64
import io
import re
import subprocess
from dataclasses import replace
from html import escape

import pytest
import soundfile

WORD = "<img/src=x>$a^$"
SPEAKER = "</td><script>alert(1)</script>"


@pytest.fixture(scope="module")
def page(toy_model, toy_folder, tmp_path_factory):
    from lowvq import evaluate
    from lowvq.corpus.reading import Take

    takes = [Take(toy_folder / f"{word}/0.wav", (WORD,), SPEAKER) for word in ("up", "go")]
    path = tmp_path_factory.mktemp("report") / "report.html"
    evaluate(replace(toy_model(), words=("down", "go", WORD)), takes, snrs=[30, 40]).write_report(path)
    return path


def test_the_page_is_self_contained_and_keeps_text_as_text(page):
    html = page.read_text()
    assert all(text not in html and escape(text) in html for text in (WORD, SPEAKER))
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', html))
    assert f'title="{escape(WORD)} heard as go">1<' in html
    clean, _noisy = re.findall(r'audio/wav;base64,([^"]*)', html)
    assert soundfile.info(io.BytesIO(base64.b64decode(clean))).duration > 1


@pytest.mark.needs("chromium")
def test_a_browser_draws_the_charts_and_loads_the_clips(page, tmp_path):
    # The page allows no script, so another looks at it through a frame.
    (probe := page.with_name("probe.html")).write_text("""<iframe src="report.html" onload="
        const all = name => [...this.contentDocument.querySelectorAll(name)];
        document.title = [all('img').map(i => i.naturalWidth > 0), all('audio').map(a => a.duration > 1)].join(' ')
    "></iframe>""")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files"
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path}", "--dump-dom", probe.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert "<title>true,true true,true</title>" in shown


def test_each_word_stands_with_its_threshold(toy_model, toy_folder, tmp_path):
    from lowvq import evaluate

    model = toy_model().with_arrays(confidence=toy_model().arrays["confidence"] / 8)
    evaluate(model.with_options(threshold={"go": 1, "up": 0.125}), toy_folder).write_report(tmp_path / "page.html")
    text = re.sub("(<[^>]*>)+", "|", (tmp_path / "page.html").read_text())
    assert "|go|1|12|100.0 / 0|up|0.125|12|0.0 / 0|" in text
