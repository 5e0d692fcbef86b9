"""The pieces of an HTML page, with users' text kept as text."""

import io
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import soundfile
from matplotlib.figure import Figure

from lowvq.evaluation.plots import render

TEMPLATES = Path(__file__).parent / "templates"
CLIP_SECONDS = 20


class Html(str):
    """Markup of our own. Any other string that goes into the page is escaped."""


def _html(content: object) -> str:
    return content if isinstance(content, Html) else escape(str(content))


def filled(template: str, **parts: object) -> Html:
    text = (TEMPLATES / template).read_text(encoding="utf-8")
    return Html(Template(text).substitute({key: _html(part) for key, part in parts.items()}))


def tag(name: str, *content: object, **attributes: str) -> Html:
    listed = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items() if value)
    return Html(f"<{name}{listed}>{''.join(map(_html, content))}</{name}>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> Html:
    def line(kind: str, cells: Sequence[object]) -> Html:
        return tag("tr", *(tag(kind, cell, class_="label" * (index < labels)) for index, cell in enumerate(cells)))

    return tag("div", tag("table", line("th", header), *(line("td", row) for row in rows)), class_="scroll")


def image(figure: Figure, description: str) -> Html:
    source = f"data:image/svg+xml;base64,{b64encode(render(figure, 'svg')).decode()}"
    return Html(f'<img alt="{description}" src="{source}">')


def player(samples: np.ndarray, rate: int) -> Html:
    samples, wav = samples[: CLIP_SECONDS * rate], io.BytesIO()
    soundfile.write(wav, samples * (0.7 / max(np.abs(samples).max(), 1e-3)), rate, format="WAV")
    return tag("audio", controls="controls", src=f"data:audio/wav;base64,{b64encode(wav.getvalue()).decode()}")


def file_name(path: Path) -> Html:
    return tag("span", Path(*path.parts[-2:]), title=str(path))
