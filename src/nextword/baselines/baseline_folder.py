"""The baseline of any task but language, as a folder that loads alone, with no pickle."""

from pathlib import Path
from typing import Any

from nextword.project.files import atomic
from nextword.project.formats import Format
from nextword.tokens.vocabulary import Vocabulary

BASELINE = Format("baseline", version=1)


def baseline_for(task: str) -> Any:
    """Imported only now, as scikit-learn takes a second."""
    if task == "translate":
        from nextword.baselines.nearest import Nearest

        return Nearest
    if task == "tag":
        from nextword.baselines.crf import Crf

        return Crf
    from nextword.baselines.tfidf import Tfidf

    return Tfidf


def save_baseline(task: str, fitted: Any, vocabulary: Vocabulary, folder: Path) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        fitted.save(scratch)
        vocabulary.save(scratch)
        BASELINE.label(scratch, task=task)


def load_baseline(folder: Path) -> tuple[Any, Vocabulary]:
    with BASELINE.open(folder) as config:
        task, vocabulary = config["task"], Vocabulary.load(folder)
        return baseline_for(task).load(folder, vocabulary), vocabulary
