"""What every loaded model has: its task, vectors for texts, and a word for the wrong question."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from nextword.corpus.cleaning import batches
from nextword.inference.scored import BATCH_CHARACTERS
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams
from nextword.tokens.score import Floats
from nextword.tokens.vocabulary import LONGEST_READ_WHOLE, Vocabulary, check_text

# Each task's model, and the commands that it alone has.
USES = {
    "language": ("a language model", ("score", "predict", "generate")),
    "classify": ("a classifier", ("classify",)),
    "tag": ("a tagger", ("tag",)),
    "translate": ("a translator", ("translate",)),
}
NO_VECTORS = "a baseline has no vectors: name a network, such as data/models/lstm"


class WrongTaskError(NextwordError, AttributeError):
    pass


class ModelAtWork(ABC):
    task: str
    vocabulary: Vocabulary

    def __getattr__(self, name: str) -> Any:
        """Python comes here only for what this kind of model does not have."""
        command = {"start": "predict", "given": "generate", "scorer": "score"}.get(
            name, name.partition("_")[0]
        )
        if any(command in commands for _, commands in USES.values()) and hasattr(
            type(self), "task"
        ):
            kind, own = USES[self.task]
            if command not in own:
                raise WrongTaskError(
                    f"this model is {kind}, so use {' or '.join(own)}, not {command}"
                )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def rules(self) -> NormalizeParams:
        """By which it reads."""
        return (self.vocabulary.source or self.vocabulary).rules

    def embed(self, text: str) -> Floats:
        """One text as a vector; zeros, if it has no words."""
        vector: Floats = self.embed_batch([one_text(text, "embed")])[0]
        return vector

    def embed_all(self, texts: Iterable[str]) -> Iterator[Floats]:
        """Any number of texts, in order and in constant memory."""
        return (
            vector for batch in in_batches(texts, "embed") for vector in self.embed_batch(batch)
        )

    @abstractmethod
    def embed_batch(self, texts: list[str]) -> Floats:
        """(texts, width)."""


def one_text(text: str, method: str) -> str:
    if isinstance(text, list | tuple):
        raise NextwordError(f"{method} takes one text; for many, use {method}_all")
    return text


def in_batches(texts: Iterable[str], method: str) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise NextwordError(f"{method}_all takes many texts; for one, use {method}")
    return batches((check_text(text, LONGEST_READ_WHOLE) for text in texts), BATCH_CHARACTERS)


def paired(ones: Iterable[Any], others: Iterable[Any], name: str) -> list[tuple[Any, Any]]:
    """Texts to evaluate on, each with its label or the like."""
    if isinstance(ones, str) or isinstance(others, str):
        raise NextwordError(f"evaluate takes many texts, and their {name}")
    left, right = list(ones), list(others)
    if len(left) != len(right):
        raise NextwordError(f"there are {len(left):,} texts, but {len(right):,} {name}")
    return list(zip(left, right, strict=True))
