"""A noise-robust word recogniser for microcontrollers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lowvq.embedded.costs.profiling import profile
    from lowvq.embedded.export.sources import export
    from lowvq.errors import LowvqError
    from lowvq.evaluation import evaluate
    from lowvq.model.model import Model, load
    from lowvq.recognition.recognizer import Recognizer, Transcript
    from lowvq.recognition.stream import Word
    from lowvq.sizing.errors import OverBudgetError
    from lowvq.sizing.train import train
    from lowvq.training.pretraining.pretrain import pretrain

__all__ = [
    "LowvqError",
    "Model",
    "OverBudgetError",
    "Recognizer",
    "Transcript",
    "Word",
    "evaluate",
    "export",
    "load",
    "pretrain",
    "profile",
    "train",
]

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "LowvqError": "errors",
    "Model": "model.model",
    "OverBudgetError": "sizing.errors",
    "Recognizer": "recognition.recognizer",
    "Transcript": "recognition.recognizer",
    "Word": "recognition.stream",
    "evaluate": "evaluation",
    "export": "embedded.export.sources",
    "load": "model.model",
    "profile": "embedded.costs.profiling",
    "pretrain": "training.pretraining.pretrain",
    "train": "sizing.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lowvq' has no attribute {name!r}")
    return getattr(import_module(f"lowvq.{_HOMES[name]}"), name)
