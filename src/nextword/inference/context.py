"""What a model has read so far, for keyboards and decoders that go on a word at a time."""

import copy
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from operator import itemgetter
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END, SPECIAL_TOKENS, UNKNOWN
from nextword.corpus.text.letters import UNSPACED, is_letter
from nextword.corpus.text.spacing import opens
from nextword.corpus.text.subwords import LINE_BREAK
from nextword.decoding.bans import Bans
from nextword.decoding.ensemble import Cursor, Ensemble
from nextword.inference.cache import RecentWords, empty_cache
from nextword.inference.completion import WordSearch, part_last_word
from nextword.project.errors import NextwordError
from nextword.project.mix import Cache
from nextword.tokens.score import Floats
from nextword.tokens.vocabulary import Vocabulary

LONGEST_COMPLETED = 40  # letters
MOST_WHOLE_WORDS = 1000  # that a model of pieces is asked for


@dataclass(frozen=True)
class Prediction:
    word: str
    probability: float
    ends: bool = False  # the text ends here; its word is <end>, which a text might also spell


class Context:
    """Advancing replaces its tensors and never changes them, which is what makes a copy free."""

    _cursor: Cursor
    _tail: tuple[int, ...]  # the last ids of this text
    _known: Tensor | None  # the next token's log-probabilities, once asked for

    def __init__(
        self, ensemble: Ensemble, vocabulary: Vocabulary, cache: Cache | None, bans: Bans
    ) -> None:
        self._ensemble, self._vocabulary, self._bans = ensemble, vocabulary, bans
        self._recent: RecentWords | None = empty_cache(cache, ensemble.predictor)
        self._adapter = ensemble.adapter(vocabulary.all_counts)
        self._recent_spellings: tuple[str, ...] = ()
        self._open(None)

    def copy(self) -> Self:
        return copy.copy(self)

    def advance(self, text: str) -> Self:
        """Read one or more whole words."""
        self._read(self._split(text))
        return self

    def end_text(self) -> Self:
        """Start a new text. A stream model keeps its state, and a cache and `adapt` their words."""
        self._remember(END, "")
        self._open(self._cursor if self._vocabulary.rules.stream else None)
        return self

    def log_probability(self, text: str | None, spelled: bool = True) -> float:
        """Of these words coming next; for None, of the text's end.

        An unknown word pays for its spelling too, unless `spelled` is false.
        """
        total = -self._word_has_ended()
        if text is None:
            return total + float(self._log_probabilities()[END])
        ahead = self.copy()
        for token in self._split(text):
            total += ahead._of_token(token, spelled)
            ahead._read([token])
        return total + ahead._word_has_ended()

    def predict(self, top: int = 10, typed: str = "") -> list[Prediction]:
        """The likeliest next words, never <unk>, a placeholder or a banned word. If a word is half
        `typed`, its completions, with probabilities that add up to 1 over all of them."""
        if top < 1:
            raise NextwordError(f"top is {top}, but should be 1 or more")
        if self._vocabulary.subwords:
            return self._whole_words(top, typed)
        # One more letter shows whether the rules take the last word as finished.
        *finished, last = self._split(typed + "x") if typed else ["x"]
        ahead = self.copy() if finished else self
        ahead._read(finished)
        return list(islice(ahead._likeliest(top, prefix=last[:-1]), top))

    def _likeliest(self, top: int, prefix: str) -> Iterator[Prediction]:
        ids = self._vocabulary.starting_with(prefix)
        probabilities = np.exp(self._log_probabilities().numpy()[ids], dtype=np.float64)
        new = self._new_words(prefix)
        found = [
            (word, p, False) for word, p in new.items() if word not in self._vocabulary.markers
        ]
        total = probabilities.sum() + sum(p for _, p, _ in found) if prefix else 1
        known = (
            (self._vocabulary.words[ids[place]], probabilities[place], ids[place] == END)
            for place in _largest_first(probabilities, top)
        )
        found.sort(key=itemgetter(1), reverse=True)
        gap = " " * (self._vocabulary.token_name == "word")
        for word, p, ends in merge(found, known, key=itemgetter(1), reverse=True):
            if ends or self._is_allowed(gap + word):
                yield Prediction(word, float(p / total), bool(ends))

    def _whole_words(self, top: int, typed: str) -> list[Prediction]:
        if top > MOST_WHOLE_WORDS:
            raise NextwordError(f"top is {top}, but subwords give {MOST_WHOLE_WORDS:,} at most")
        ahead = self.copy()
        begun = ahead._read_up_to_last_word(typed)
        if begun is None or len(begun) > LONGEST_COMPLETED:
            return []
        search = WordSearch(self._ensemble, self._vocabulary, ahead._following, ahead._is_allowed)
        words, total = search.run(ahead._cursor, begun, top)
        found = [(word, p, False) for word, p in words.items()]
        if not begun.strip():
            total = math.exp(ahead._word_has_ended())
            found.append((SPECIAL_TOKENS[END], math.exp(ahead._log_probabilities()[END]), True))
            line_break = self._vocabulary.ids[LINE_BREAK]
            if ahead._tail and self._vocabulary.all_counts[line_break]:
                found.append(("\n", math.exp(ahead._log_probabilities()[line_break]), False))
        found.sort(key=lambda each: -each[1])
        return [Prediction(word, p / total, ends) for word, p, ends in found[:top] if p > 0]

    def _read_up_to_last_word(self, typed: str) -> str | None:
        """Return what there is of that word, with the space before it if it has one."""
        if UNSPACED.match(typed[-1:]):
            finished, begun = self._vocabulary.without_half_word(self._split(typed))
            self._read(finished)
            return begun
        if not typed.strip(" "):
            ending = self._ending()
            return "" if opens(ending) or UNSPACED.match(ending[-1:]) else " "
        finished, begun = part_last_word(self._split(typed + "x"), self._vocabulary)
        self._read(finished)
        return begun[:-1] if begun.endswith("x") else None  # or else it has become a link

    def _word_has_ended(self) -> float:
        """The log of the chance that no letter follows. A model of whole words is sure of it."""
        if not (self._vocabulary.subwords and is_letter(self._ending()[-1:])):
            return 0
        others = torch.from_numpy(~self._vocabulary.pieces.joins)
        return float(self._log_probabilities()[others].logsumexp(0))

    def _ending(self) -> str:
        return self._vocabulary.to_text(self._tail[-4:])

    def _is_allowed(self, addition: str) -> bool:
        if not self._bans:
            return True
        before = self._vocabulary.to_text(self._tail)
        return all(end <= len(before) for end in self._bans.ends(before + addition))

    def _of_token(self, token: str, spelled: bool) -> float:
        (id,) = self._vocabulary.encode([token])
        found = float(self._log_probabilities()[id])
        if id != UNKNOWN or not spelled:
            return found
        found -= float(self._vocabulary.spelling.costs([token])[0])
        seen = self._new_words(token).get(token)
        return float(np.logaddexp(found, np.log(seen))) if seen else found

    def _new_words(self, prefix: str) -> dict[str, float]:
        """The cache can offer a word that is not in the vocabulary, having seen it spelled."""
        if not self._recent:
            return {}
        (votes,) = self._recent.votes_for_next(self._cursor.features)
        shares = (votes / (1 + self._ensemble.ngram_weight + votes.sum())).tolist()
        found = Counter[str]()
        for place in (self._recent.words == UNKNOWN).nonzero()[:, 0].tolist():
            word = self._recent_spellings[place]
            if word.startswith(prefix):
                found[word] += shares[place]
        return dict(found)

    def _log_probabilities(self) -> Tensor:
        if self._known is None:
            self._known = self._log_probabilities_at(self._cursor)[0]
        return self._known

    def _following(self, cursor: Cursor) -> Floats:
        return self._log_probabilities_at(cursor).exp_().numpy()

    def _log_probabilities_at(self, cursor: Cursor) -> Tensor:
        found = self._ensemble.logits(cursor, self._adapter).log_softmax(1)
        if self._recent:
            votes = self._recent.votes_for_next(cursor.features) / (1 + self._ensemble.ngram_weight)
            by_word = torch.zeros_like(found).index_add_(1, self._recent.words, votes)
            by_word[:, UNKNOWN] = 0  # those votes are for the words as they were spelled
            found = found.logaddexp(by_word.log()) - votes.sum(1, keepdim=True).log1p()
        return found.cpu()

    def _split(self, text: str) -> list[str]:
        return self._vocabulary.split_part(
            text, self._ending() if self._vocabulary.subwords else ""
        )

    def _read(self, tokens: list[str]) -> None:
        ids = self._vocabulary.encode(tokens)
        self._tail = (*self._tail, *ids)[-self._bans.reach - 4 :]
        if self._recent or self._adapter:
            for id, token in zip(ids, tokens, strict=True):
                self._remember(id, token)
                self._step([id], self._cursor)
        elif ids:
            self._step(ids, self._cursor)

    def _remember(self, id: int, token: str) -> None:
        features = self._cursor.features
        word = torch.tensor([id], device=features.device)
        if self._adapter:
            self._adapter = self._adapter.after(features, word)
        if self._recent:
            self._recent = self._recent.add(features, word)
            self._recent_spellings = (*self._recent_spellings, token)[-self._recent.cache.words :]

    def _open(self, cursor: Cursor | None) -> None:
        self._tail = ()
        self._step([self._vocabulary.opening], cursor)

    def _step(self, ids: list[int], cursor: Cursor | None) -> None:
        self._cursor = self._ensemble.advance(np.array(ids)[:, None], cursor)
        self._known = None


def _largest_first(values: Floats, likely_enough: int) -> Iterator[int]:
    """All their places. Only the first few are sorted, unless more are asked for."""
    edge = (
        np.partition(values, -likely_enough)[-likely_enough] if likely_enough < len(values) else 0
    )
    for part in (values >= edge, values < edge):
        places = np.flatnonzero(part)
        yield from places[np.argsort(-values[places], kind="stable")].tolist()
