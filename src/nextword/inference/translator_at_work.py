"""A translator at work: a network, or the baseline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from nextword.corpus.labels import SCHEMAS
from nextword.corpus.pairs import LONGEST_SOURCE, LONGEST_TARGET, pair_of
from nextword.corpus.text.markup import strip_html
from nextword.corpus.text.placeholders import restore_details
from nextword.corpus.text.rules import normalize
from nextword.evaluation.bootstrap import Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.translations import evaluate_translations
from nextword.inference.at_work import NO_VECTORS, ModelAtWork, in_batches, one_text, paired
from nextword.inference.measuring import intervals
from nextword.project.errors import NextwordError
from nextword.project.params import BEAMS, MOST_BEAMS
from nextword.tasks.translating import Translating
from nextword.tokens.pair_store import Pairs, with_ids
from nextword.tokens.score import Floats
from nextword.tokens.vocabulary import Vocabulary, check_text


class Translates(Protocol):
    def translate(self, texts: list[str], beams: int = ...) -> list[str]: ...


@dataclass(frozen=True)
class Translated:
    translation: str
    text: str  # as it was given

    def __str__(self) -> str:
        return self.translation

    def record(self) -> dict[str, str]:
        return dict(vars(self))


class Translator(ModelAtWork):
    task = "translate"

    def __init__(self, translating: Translates, vocabulary: Vocabulary) -> None:
        self.translating, self.vocabulary = translating, vocabulary

    def translate(self, text: str, beams: int = BEAMS) -> Translated:
        """One beam is greedy."""
        return self.translate_batch([one_text(text, "translate")], beams)[0]

    def translate_all(self, texts: Iterable[str], beams: int = BEAMS) -> Iterator[Translated]:
        """Any number of texts, in order and in constant memory."""
        batches = in_batches(texts, "translate")
        return (each for batch in batches for each in self.translate_batch(batch, beams))

    def translate_batch(self, texts: list[str], beams: int = BEAMS) -> list[Translated]:
        if type(beams) is not int or not 1 <= beams <= MOST_BEAMS:
            raise NextwordError(f"beams is {beams!r:.60}, but should be from 1 to {MOST_BEAMS}")
        found = self.translating.translate(self._normalized(texts), beams) if texts else []
        return list(map(Translated, map(self._with_details, found, texts), texts))

    def evaluate(self, texts: Iterable[str], targets: Iterable[str]) -> dict[str, Interval]:
        """The evaluate stage's figures, by name, each with its 95% interval."""
        given = paired(texts, targets, "targets")
        rows = (
            pair_of(check_text(a, LONGEST_SOURCE), check_text(b, LONGEST_TARGET), self.rules)
            for a, b in given
        )
        whole = [{"text": text, "target": target} for text, target in rows if text and target]
        return intervals(self.measure(pa.Table.from_pylist(whole, SCHEMAS[self.task])))

    def measure(self, table: pa.Table) -> Evaluation:
        """On pairs, as the normalize stage leaves them."""
        if not len(table):
            raise NextwordError("there is no text with a target to evaluate on")
        if isinstance(self.translating, Translating):
            return self.translating.measure(Pairs.of(with_ids(table, self.vocabulary)))
        guesses = self.translating.translate(table["text"].to_pylist())
        return evaluate_translations(self.vocabulary, table, guesses, None)

    def embed_batch(self, texts: list[str]) -> Floats:
        if not isinstance(self.translating, Translating):
            raise NextwordError(NO_VECTORS)
        return self.translating.vectors(self._normalized(texts))

    def _normalized(self, texts: list[str]) -> list[str]:
        return [normalize(check_text(t, LONGEST_SOURCE).rstrip("\r\n"), self.rules) for t in texts]

    def _with_details(self, translation: str, text: str) -> str:
        if not (self.rules.placeholders and "<" in translation):
            return translation
        return restore_details(translation, strip_html(text) if self.rules.strip_html else text)
