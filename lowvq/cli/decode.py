"""lowvq decode"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lowvq.audio.folders import find_audio
from lowvq.cli import options
from lowvq.cli.terminal import printable, progress, warn
from lowvq.corpus.tables import csv_line
from lowvq.errors import LowvqError

if TYPE_CHECKING:
    from lowvq.recognition.recognizer import Transcript
    from lowvq.recognition.stream import Word

CSV_HEADER = ("path", "text", "start", "end", "confidence", "error")


def decode(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", readable=False, help="Audio files and folders.")],
    model: options.ModelName = options.DEFAULT_MODEL,
    format: Annotated[Literal["table", "jsonl", "csv"], typer.Option(help="How to print each file.")] = "table",
    method: options.Method = None,
    canceller: options.Canceller = None,
    threshold: options.Threshold = None,
    channel: options.Channel = None,
    swap: options.Swap = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Print the words in each file."""
    from lowvq.cli.workers import executor_for
    from lowvq.recognition.recognizer import Recognizer

    chosen = options.open_model(model, method=method, canceller=canceller, threshold=threshold)
    recognizer = Recognizer(chosen, channel, swap)
    line = {"table": _table_lines(), "jsonl": _json_line, "csv": _csv_line}[format]
    # On a terminal, the results are their own progress.
    with_bar = sys.stderr.isatty() and not sys.stdout.isatty()
    total = sum(1 for _ in find_audio(paths)) if with_bar else 0
    done = failed = 0
    with executor_for(jobs, scheduler, recognizer.warm_up) as executor, progress(with_bar) as report:
        report("Decoding", 0, total)
        if format == "csv":
            sys.stdout.write(csv_line(CSV_HEADER))
        for done, transcript in enumerate(recognizer.decode_all(paths, executor), 1):
            sys.stdout.write(line(transcript))
            sys.stdout.flush()
            report("Decoding", done, total)
            if transcript.error:
                failed += 1
                warn(transcript.error)
    if not done:
        raise LowvqError(f"{', '.join(map(str, paths))}: holds no audio files")
    raise typer.Exit(1 if failed else 0)


def word_fields(word: "Word") -> dict[str, object]:
    return {"word": word.word, "start": round(word.start, 3), "end": round(word.end, 3), "confidence": word.confidence}


def _table_lines() -> Callable[["Transcript"], str]:
    """Rows stream out, so the first column is as wide as the widest path so far."""
    width = 0

    def line(transcript: "Transcript") -> str:
        nonlocal width
        path = printable(transcript.path)
        width = max(width, len(path))
        return f"{path:{width}}  {'(error)' if transcript.error else printable(transcript.text) or '(no words)'}\n"

    return line


def _json_line(transcript: "Transcript") -> str:
    row = {"path": transcript.path, "text": transcript.text, "words": list(map(word_fields, transcript.words))}
    return json.dumps(row | {"error": transcript.error} if transcript.error else row) + "\n"


def _csv_line(transcript: "Transcript") -> str:
    span: tuple[object, ...] = ("", "", "")
    if words := transcript.words:
        span = round(words[0].start, 3), round(words[-1].end, 3), min(word.confidence for word in words)
    return csv_line([transcript.path, transcript.text, *span, transcript.error or ""])
