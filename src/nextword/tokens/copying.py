"""What a translator copies from its source. In a target, <unk> means "copy".

A vocabulary of words or characters cannot write what it lacks. Subwords can spell anything, but
seldom get a number or a word of many pieces right, so they learn to copy those too.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from nextword.corpus.text.codec import UNKNOWN
from nextword.corpus.text.letters import is_in_word, is_letter
from nextword.corpus.text.placeholders import PLACEHOLDERS
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.corpus.text.subwords import join, spell
from nextword.tokens.texts import Integers
from nextword.tokens.vocabulary import Vocabulary

MANY_PIECES = 3
INNER_MARK = re.compile(r"\d[.,:]\d")


@dataclass(frozen=True)
class SourceText:
    """Each list has an item for each token."""

    ids: list[int]
    copies: list[str]  # what there is to copy where it stands, if anything


class Copying:
    def __init__(self, target: Vocabulary) -> None:
        assert target.source
        self.source, self.target = target.source, target
        self._to_copy = lru_cache(1 << 16)(self._beyond_target)
        self._unseen = set(np.flatnonzero(self.source.all_counts == 0).tolist())

    def read(self, text: str) -> SourceText:
        """A word with a piece that training never had, such as another script's, is <unk>."""
        tokens = self.source.tokenize(text)
        if self.source.token_name == self.target.token_name == "character":
            return SourceText(self.source.encode(tokens), list(map(self._to_copy, tokens)))
        found = SourceText([], [])
        for word, run in _words(tokens, self.source):
            ids = self.source.encode(run)
            ids = [UNKNOWN] if self.source.subwords and self._unseen.intersection(ids) else ids
            found.ids.extend(ids)
            found.copies.extend([self._to_copy(word)] * len(ids))
        return found

    def target_ids(self, target: str, source: SourceText) -> list[int]:
        """What a model is to learn to write."""
        tokens = self.target.tokenize(target)
        if self.target.subwords and (copied := set(source.copies) - {""}):
            tokens = [
                token
                for word, run in _words(tokens, self.target)
                for token in ([UNKNOWN_WORD] if word in copied and run[0][0] == " " else run)
            ]
        return self.target.encode(tokens)

    def as_tokens(self, copied: str) -> list[str]:
        return self.target.tokenize(copied) if self.target.subwords or not copied else [copied]

    def twins(self) -> Integers:
        """For each source id, the target's that is spelled the same; -1 if it is a mere part."""
        are_words = "character" not in (self.source.token_name, self.target.token_name)
        opening = " " if self.target.subwords else ""
        found = np.full(len(self.source), -1)
        for token, id in self.source.ids.items():
            if token[0] == " " or not self.source.subwords:
                found[id] = self.target.ids.get(opening + token.strip() if are_words else token, -1)
        return found

    def _beyond_target(self, word: str) -> str:
        if word in PLACEHOLDERS:
            return word
        if subwords := self.target.subwords:
            # A corpus may set its marks apart, or not. One that it writes either way is no copy.
            ways = (True,) if word[:1].isalnum() else (True, False)
            return word if all(self._is_hard(subwords.split(word, way)) for way in ways) else ""
        return next(iter(self.target.unknown(self.target.tokenize(word))), "")

    def _is_hard(self, pieces: list[str]) -> bool:
        is_seen = self.target.all_counts[self.target.encode(pieces)].all()
        has_digit = any(map(str.isdigit, join(pieces)))
        return len(pieces) >= MANY_PIECES or has_digit or not is_seen


def _words(tokens: list[str], vocabulary: Vocabulary) -> list[tuple[str, list[str]]]:
    """Each word or mark, with its tokens."""
    if vocabulary.token_name == "word":
        return [(token, [token]) for token in tokens]
    if vocabulary.token_name == "character":
        runs = [list(run) for _, run in groupby(tokens, lambda token: is_letter(token[0]))]
        return [("".join(run).strip(), run) for run in runs]
    joins, runs, is_open = vocabulary.pieces.joins, [], False  # whether a letter would go on
    for token, id, after in zip(tokens, vocabulary.encode(tokens), [*tokens[1:], ""], strict=False):
        is_letters = bool(joins[id]) or token.startswith("<0x")
        in_number = bool(runs and INNER_MARK.fullmatch(runs[-1][-1][-1] + token + after[:1]))
        if runs and ((is_open and is_letters) or in_number or runs[-1] == [" "]):
            runs[-1].append(token)
        else:
            runs.append([token])
        is_open = in_number or is_letters or is_in_word(token[-1])
    return [(b"".join(map(spell, run)).decode(errors="ignore").strip(), run) for run in runs]
