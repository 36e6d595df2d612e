"""One text's probability, word by word."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nextword.corpus.text.codec import END, SPECIAL_TOKENS
from nextword.corpus.text.offsets import Span

BATCH_CHARACTERS = 300_000  # scored at once: enough texts to match up their lengths
LARGEST_EXPONENT = 709  # for a float


@dataclass(frozen=True)
class Scored:
    """Logarithms are natural, so surprisals are in nats."""

    text: str
    words: list[str]  # as the model's rules have them
    unknown: list[bool]  # for each word
    surprisals: list[float]  # for each word, then for the end; an unknown word counts as <unk>
    spelled_surprisals: list[float]  # the same, but an unknown word pays for its spelling too
    spelling: float  # what it costs to spell the unknown words
    locate: Callable[[str, list[str]], list[Span]] = field(repr=False, compare=False)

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
        return perplexity_of(-self.log_probability, len(self.surprisals))

    @cached_property
    def offsets(self) -> list[Span]:
        """For each word: `text[start:end]` is how it was written."""
        return self.locate(self.text, self.words)

    @property
    def by_word(self) -> Iterator[tuple[str, float, float, bool]]:
        """Each target, its two surprisals, and whether it is unknown."""
        words, unknown = [*self.words, SPECIAL_TOKENS[END]], [*self.unknown, False]
        return zip(words, self.surprisals, self.spelled_surprisals, unknown, strict=False)

    def without_end(self) -> Scored:
        """For a text that may go on, such as the opening of a sentence."""
        count = len(self.words)
        return replace(
            self,
            surprisals=self.surprisals[:count],
            spelled_surprisals=self.spelled_surprisals[:count],
        )

    def by_spaces(self) -> Scored:
        """The same totals, shared out among the text's own space-separated words."""
        own = _between_spaces(self.text, [])
        if not own:
            return self
        starts, count = [start for start, _ in own], len(self.words)
        surprisals, spelled, unknown = [0.0] * len(own), [0.0] * len(own), [False] * len(own)
        for place, (start, _) in enumerate(self.offsets):
            owner = max(0, bisect_right(starts, start) - 1)
            surprisals[owner] += self.surprisals[place]
            spelled[owner] += self.spelled_surprisals[place]
            unknown[owner] |= self.unknown[place]
        return replace(
            self,
            words=[self.text[start:end] for start, end in own],
            unknown=unknown,
            surprisals=surprisals + self.surprisals[count:],
            spelled_surprisals=spelled + self.spelled_surprisals[count:],
            locate=_between_spaces,
        )

    def record(self, words: bool = False) -> dict[str, Any]:
        """As plain data, rounded to what float32 can tell."""
        total, perplexity = self.log_probability, self.perplexity
        totals: dict[str, Any] = {
            "log_probability": round(total, 5),
            "ranking_score": round(total - self.spelling, 5),
            "perplexity": round(perplexity, 3) if math.isfinite(perplexity) else None,
            "targets": len(self.surprisals),
            "unknown_words": sum(self.unknown),
            "text": self.text,
        }
        if words:
            offsets = [*self.offsets, (len(self.text), len(self.text))]
            totals["words"] = [
                {
                    "word": word,
                    "surprisal": round(surprisal, 5),
                    "spelled_surprisal": round(spelled, 5),
                    "unknown": unknown,
                    "start": start,
                    "end": end,
                }
                for (word, surprisal, spelled, unknown), (start, end) in zip(
                    self.by_word, offsets, strict=False
                )
            ]
        return totals


def perplexity_of(loss: float, targets: int) -> float:
    if not targets:
        return math.nan
    return math.exp(loss / targets) if loss < LARGEST_EXPONENT * targets else math.inf


def _between_spaces(text: str, _: list[str]) -> list[Span]:
    return [word.span() for word in re.finditer(r"\S+", text)]
