"""The probability of each of many texts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from nextword.inference.cache import RecentWords
from nextword.model.predictor import Predictor, in_text_order
from nextword.model.recurrent import State
from nextword.project.errors import NextwordError
from nextword.project.params import Cache
from nextword.tokens.batching import exact_windows
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import END, SPECIAL_TOKENS, UNKNOWN, Vocabulary

BATCH_CHARACTERS = 300_000  # enough texts to match up their lengths


@dataclass(frozen=True)
class Scored:
    """Logarithms are natural, so surprisals are in nats."""

    text: str
    words: list[str]  # as the model's rules have them
    unknown: list[bool]  # for each word
    surprisals: list[float]  # for each word, then for the end of the text
    spelling: float  # what it costs to spell the unknown words

    @property
    def log_probability(self) -> float:
        """The model's own total, in which every unknown word is <unk>."""
        return -sum(self.surprisals)

    @property
    def ranking_score(self) -> float:
        """The total to compare texts by: an unknown word pays for its spelling too."""
        return self.log_probability - self.spelling

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_probability / len(self.surprisals))

    @property
    def by_word(self) -> Iterator[tuple[str, float, bool]]:
        """Each target, its surprisal, and whether it is unknown."""
        words = [*self.words, SPECIAL_TOKENS[END]]
        return zip(words, self.surprisals, [*self.unknown, False], strict=True)

    def record(self, words: bool = False) -> dict[str, Any]:
        """As plain data, rounded to what float32 can tell."""
        totals = {
            "log_probability": round(self.log_probability, 5),
            "ranking_score": round(self.ranking_score, 5),
            "perplexity": round(self.perplexity, 3),
            "targets": len(self.surprisals),
            "unknown_words": sum(self.unknown),
            "text": self.text,
        }
        if words:
            totals["words"] = [
                {"word": word, "surprisal": round(surprisal, 5), "unknown": unknown}
                for word, surprisal, unknown in self.by_word
            ]
        return totals


class Scorer:
    """Keeps what passes from one batch of texts to the next: the state, and the cache's words."""

    def __init__(
        self, predictor: Predictor, vocabulary: Vocabulary, carry: bool, cache: Cache | None
    ) -> None:
        if carry and not vocabulary.rules.stream:
            raise NextwordError(
                "this model was trained on independent texts, so it has no state to carry; "
                "that needs normalize.stream"
            )
        self.predictor, self.vocabulary, self.carry = predictor, vocabulary, carry
        self.recent = cache and RecentWords.empty(cache, predictor.weight)
        self.state: State | None = None

    def stream(self, texts: Iterable[str]) -> Iterator[Scored]:
        batch, size = [], 0
        for text in texts:
            batch.append(text)
            size += len(text) + 10
            if size >= BATCH_CHARACTERS:
                yield from self.score(batch)
                batch, size = [], 0
        yield from self.score(batch)

    def score(self, texts: list[str]) -> list[Scored]:
        if not texts:
            return []
        vocabulary = self.vocabulary
        # A line's own end is no part of it, even where the rules keep white space.
        texts = [text.rstrip("\r\n") for text in texts]
        words = list(map(vocabulary.split, texts))
        ids = [END, *(id for each in words for id in (*vocabulary.encode(each), END))]
        losses = self._losses(Texts(np.array(ids), vocabulary.rules.stream))
        bounds = pairwise(accumulate((len(each) + 1 for each in words), initial=0))
        scored = []
        for text, its_words, (start, stop) in zip(texts, words, bounds, strict=True):
            unknown = [id == UNKNOWN for id in ids[start + 1 : stop]]
            spelling = (
                vocabulary.spelling.cost(vocabulary.unknown(its_words)) if any(unknown) else 0
            )
            scored.append(Scored(text, its_words, unknown, losses[start:stop], spelling))
        return scored

    def _losses(self, texts: Texts) -> list[float]:
        windows = exact_windows(replace(texts, stream=self.carry))
        places, losses, features = [], [], []
        for reading in self.predictor.read(texts, windows, self.state):
            places.append(reading.places)
            losses.append(self.predictor.judge(reading.features, reading.targets)[0])
            if self.recent:
                features.append(reading.features)
            if self.carry:
                self.state = reading.state
        ordered = in_text_order(places, losses)
        if self.recent:
            targets = self.predictor.network.tensor(texts.ids[1:])
            self.recent, votes = self.recent.read(in_text_order(places, features), targets)
            ordered = votes.mixed_losses(ordered)
        return ordered.tolist()
