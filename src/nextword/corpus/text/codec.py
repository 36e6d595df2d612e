"""A text to a model's ids, and back. An ONNX export carries this folder, so it needs no more."""

import base64
import json
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Self

import numpy as np

from nextword.corpus.text.placeholders import PLACEHOLDERS
from nextword.corpus.text.rules import UNKNOWN_WORD, normalize
from nextword.corpus.text.spans import Array
from nextword.corpus.text.subwords import PLACEHOLDER_PIECES, Subwords
from nextword.corpus.text.tokenizers import detokenize, tokenize
from nextword.corpus.text.words import FEATURES, RUN, features_of, split_words, words_to_tag
from nextword.project.params import NormalizeParams

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", UNKNOWN_WORD)
PAD, START, END, UNKNOWN = range(4)
REMEMBERED_WORDS = 100_000


@dataclass(frozen=True)
class Codec:
    words: list[str]  # by id; they may be characters or pieces
    rules: NormalizeParams
    subwords: Subwords | None
    # What a language model may be given; or the answers of a classifier or tagger, whose `words`
    # hold features of spelling too.
    labels: tuple[str, ...] = field(default=(), kw_only=True)
    # Of a tagger: what its corpus has as one word, though it has punctuation in it.
    kept_whole: frozenset[str] = field(default=frozenset(), kw_only=True)

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self:
        """That of an exported ONNX file."""
        rules = NormalizeParams(**json.loads(metadata["rules"]))
        model = base64.b64decode(metadata.get("sentencepiece", ""))
        subwords = Subwords(model, rules.placeholders) if model else None
        labels, whole = (json.loads(metadata.get(key, "[]")) for key in ("labels", "kept_whole"))
        words = json.loads(metadata["words"])
        return cls(words, rules, subwords, labels=tuple(labels), kept_whole=frozenset(whole))

    def __getstate__(self) -> dict[str, object]:
        """For sending to another process: what is cached there is made again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        """Leaves out the control tokens, so that a text which says `<end>` does not end."""
        return {word: index for index, word in enumerate(self.words) if index >= UNKNOWN}

    @property
    def opening(self) -> int:
        """What a model has read before a text's first word."""
        return END if self.rules.stream else START

    @property
    def markers(self) -> tuple[str, ...]:
        """The words that stand for others, which a model neither offers nor writes unasked."""
        placeholders = PLACEHOLDER_PIECES if self.subwords else PLACEHOLDERS
        return (UNKNOWN_WORD, *(placeholders if self.rules.placeholders else ()))

    @cached_property
    def placeholder_ids(self) -> list[int]:
        return [self.ids[word] for word in self.markers[1:] if word in self.ids]

    @property
    def never_offered(self) -> list[int]:
        return [PAD, START, UNKNOWN, *self.placeholder_ids]

    def to_ids(self, text: str) -> list[int]:
        return self.encode(self.split(text))

    def to_text(self, ids: Iterable[int]) -> str:
        return detokenize(self.decode(id for id in ids if id >= UNKNOWN), self.rules)

    def split(self, text: str) -> list[str]:
        """Any text's tokens, by the rules that the training text went through."""
        return self.tokenize(normalize(text, self.rules))

    def tokenize(self, normalized: str) -> list[str]:
        return tokenize(normalized, self.rules, self.subwords)

    def encode(self, words: Iterable[str]) -> list[int]:
        return list(map(self.ids.get, words, repeat(UNKNOWN)))

    def words_to_label(self, text: str, task: str) -> list[str]:
        """A tagger's words are stretches of the very text; a classifier's follow the rules."""
        if task == "tag":
            return words_to_tag(text, self.kept_whole)
        return split_words(normalize(text, self.rules))

    def feature_ids(self, words: list[str]) -> Array:
        """For a classifier or tagger: (words, features), the word's own id first, padded."""
        rows = list(map(self._feature_ids, words))
        return np.frombuffer(bytearray().join(rows), np.int32).reshape(-1, FEATURES)

    @cached_property
    def _feature_ids(self) -> Callable[[str], bytes]:
        runs = any(each.startswith(RUN) for each in self.words)

        @lru_cache(REMEMBERED_WORDS)
        def packed(word: str) -> bytes:
            form, *shared = features_of(word, self.rules.placeholders, runs)
            ids = [self.ids.get(form, UNKNOWN), *filter(None, map(self.ids.get, shared))]
            return array("i", ids).tobytes().ljust(4 * FEATURES, b"\0")

        return packed

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[id] for id in ids]
