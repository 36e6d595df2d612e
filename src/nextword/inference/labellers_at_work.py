"""A classifier and a tagger at work. Each is a network, or its task's baseline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from nextword.corpus.cleaning import batches
from nextword.corpus.labels import MOST_CLASSES, SCHEMAS, as_label, with_tidy_labels
from nextword.corpus.text.rules import normalize
from nextword.corpus.text.spans import by_text, mark_spans, spans_of
from nextword.corpus.text.words import offsets_of, words_to_tag
from nextword.evaluation.answers import Answers, evaluate_answers
from nextword.evaluation.bootstrap import Interval
from nextword.evaluation.held_out import Evaluation
from nextword.inference.at_work import NO_VECTORS, ModelAtWork, in_batches, one_text, paired
from nextword.inference.measuring import intervals
from nextword.inference.scored import BATCH_CHARACTERS
from nextword.project.errors import NextwordError, listing
from nextword.tasks.answering import Answerer
from nextword.tokens.labelled_store import worded_of
from nextword.tokens.score import Floats
from nextword.tokens.vocabulary import LONGEST_READ_WHOLE, Vocabulary, check_text
from nextword.tokens.worded import Worded


class Answering(Protocol):
    def answer(self, texts: Worded, unsure: bool = True) -> Answers: ...


@dataclass(frozen=True)
class Classified:
    text: str
    label: str | None  # None if the text has no words
    probabilities: dict[str, float]  # of every class, the likeliest first

    @property
    def probability(self) -> float | None:
        return None if self.label is None else self.probabilities[self.label]

    def record(self, top: int | None = None) -> dict[str, Any]:
        """As plain data, with the `top` likeliest classes."""
        rounded = np.round(list(self.probabilities.values())[:top], 5).tolist()
        shown = dict(zip(self.probabilities, rounded, strict=False))
        best = shown.get(self.label or "")
        return {"label": self.label, "probability": best, "probabilities": shown, "text": self.text}


@dataclass(frozen=True)
class Span:
    kind: str
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Tagged:
    text: str  # words that were given as a list are joined by spaces
    words: list[str]
    tags: list[str]
    has_spans: bool

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        """For each word: `text[start:end]` is that word."""
        return offsets_of(self.words, self.text)

    @property
    def spans(self) -> list[Span]:
        """None, unless the tags are such as B-PER and I-PER."""
        found = spans_of(self.tags) if self.has_spans else []
        edges = ((kind, self.offsets[a][0], self.offsets[b - 1][1]) for a, b, kind in found)
        return [Span(kind, self.text[start:end], start, end) for kind, start, end in edges]

    def record(self) -> dict[str, Any]:
        spans = {"spans": list(map(vars, self.spans))} if self.has_spans else {}
        lists = {"words": self.words, "tags": self.tags, "offsets": self.offsets}
        return {"text": self.text} | lists | spans


class Labeller(ModelAtWork):
    def __init__(self, answering: Answering, vocabulary: Vocabulary) -> None:
        self.answering, self.vocabulary = answering, vocabulary

    @property
    def labels(self) -> tuple[str, ...]:
        return self.vocabulary.labels

    def embed_batch(self, texts: list[str]) -> Floats:
        if not isinstance(self.answering, Answerer):
            raise NextwordError(NO_VECTORS)
        return self.answering.vectors(Worded.of(list(map(self.split, texts))))

    def split(self, text: str) -> list[str]:
        return self.vocabulary.words_to_label(check_text(text, LONGEST_READ_WHOLE), self.task)

    def measure(self, table: pa.Table) -> Evaluation:
        """On labelled texts, as the normalize stage leaves them."""
        (table,), _ = with_tidy_labels([table], self.labels)
        if not len(table):
            raise NextwordError("there is no text with a label to evaluate on")
        texts = worded_of(table, self.labels)
        new = texts.names[len(self.labels) :]
        if len(new) > MOST_CLASSES or np.mean(texts.labels >= len(self.labels)) > 0.5:
            raise NextwordError(
                f"most of these labels ({listing(new, 5)}) are none of the model's "
                f"({listing(self.labels, 5)}): name another column, or spell them as in training"
            )
        return evaluate_answers(self.task, self.labels, texts, self.answering.answer(texts))

    def _intervals(self, rows: Iterable[Sequence[Any]]) -> dict[str, Interval]:
        schema = SCHEMAS[self.task]
        whole = [dict(zip(schema.names, row, strict=True)) for row in rows if all(row)]
        return intervals(self.measure(pa.Table.from_pylist(whole, schema)))


class Classifier(Labeller):
    task = "classify"

    def classify(self, text: str) -> Classified:
        return self.classify_batch([one_text(text, "classify")])[0]

    def classify_all(self, texts: Iterable[str]) -> Iterator[Classified]:
        """Any number of texts, in order and in constant memory."""
        return (
            each for some in in_batches(texts, "classify") for each in self.classify_batch(some)
        )

    def classify_batch(self, texts: list[str]) -> list[Classified]:
        if not texts:
            return []
        worded = Worded.of(list(map(self.split, texts)))
        chances = self.answering.answer(worded).probabilities
        assert chances is not None
        order = np.argsort(-chances, axis=1, kind="stable")
        names = np.array(self.labels, object)[order].tolist()
        rows = (
            names,
            np.take_along_axis(chances, order, 1).tolist(),
            np.diff(worded.bounds).tolist(),
        )
        return [
            Classified(text, labels[0], dict(zip(labels, shares, strict=True)))
            if length
            else Classified(text, None, {})
            for text, labels, shares, length in zip(texts, *rows, strict=True)
        ]

    def evaluate(self, texts: Iterable[str], labels: Iterable[object]) -> dict[str, Interval]:
        """The evaluate stage's figures, by name, each with its 95% interval."""
        rules = self.vocabulary.rules
        pairs = paired(texts, labels, "labels")
        checked = ((check_text(text, LONGEST_READ_WHOLE), label) for text, label in pairs)
        return self._intervals((normalize(text, rules), as_label(label)) for text, label in checked)


class Tagger(Labeller):
    task = "tag"

    def tag(self, text: str | Sequence[str]) -> Tagged:
        """A text, which is split into words here; or a list of words, which stay as they are."""
        return self.tag_batch([text])[0]

    def tag_all(self, texts: Iterable[str | Sequence[str]]) -> Iterator[Tagged]:
        """Any number of either, in order and in constant memory."""
        if isinstance(texts, str):
            raise NextwordError("tag_all takes many texts; for one, use tag")
        some = batches(texts, BATCH_CHARACTERS, _as_text)
        return (each for batch in some for each in self.tag_batch(batch))

    def tag_batch(self, texts: list[Any]) -> list[Tagged]:
        written = [check_text(_as_text(text), LONGEST_READ_WHOLE) for text in texts]
        known = self.vocabulary.kept_whole
        words = [words_to_tag(t, known) if isinstance(t, str) else list(t) for t in texts]
        worded = Worded.of(words)
        guesses = self.answering.answer(worded, unsure=False).guesses
        tags = by_text(np.array(self.labels, object)[guesses].tolist(), worded.bounds)
        spans = [mark_spans(self.labels)] * len(texts)
        return list(map(Tagged, written, words, tags, spans))

    def evaluate(
        self, words: Iterable[Sequence[str]], tags: Iterable[Sequence[object]]
    ) -> dict[str, Interval]:
        """The evaluate stage's figures, from a list of words and a list of tags for each text."""
        rows = []
        for number, (its_words, its_tags) in enumerate(paired(words, tags, "tags"), 1):
            if isinstance(its_words, str) or len(its_words) != len(its_tags):
                raise NextwordError(f"text {number} should be a list of words, with a tag for each")
            rows.append((_as_text(its_words), list(its_words), list(map(str, its_tags))))
        return self._intervals(rows)


def _as_text(text: Any) -> str:
    try:
        return text if isinstance(text, str) else " ".join(text[:])
    except TypeError, KeyError:  # a slice shows that it is a list, and no set or dictionary
        raise NextwordError(
            f"a text should be a string or a list of them, not {text!r:.60}"
        ) from None
