"""A text to a model's ids, and back. An ONNX export carries this folder, so it needs no more."""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Self

from nextword.corpus.text.placeholders import PLACEHOLDERS
from nextword.corpus.text.rules import UNKNOWN_WORD, normalize
from nextword.corpus.text.subwords import PLACEHOLDER_PIECES, Subwords
from nextword.corpus.text.tokenizers import detokenize, tokenize
from nextword.project.params import NormalizeParams

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>", UNKNOWN_WORD)
PAD, START, END, UNKNOWN = range(4)


@dataclass(frozen=True)
class Codec:
    words: list[str]  # by id; they may be characters or pieces
    rules: NormalizeParams
    subwords: Subwords | None

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self:
        """That of an exported ONNX file."""
        rules = NormalizeParams(**json.loads(metadata["rules"]))
        model = base64.b64decode(metadata.get("sentencepiece", ""))
        subwords = Subwords(model, rules.placeholders) if model else None
        return cls(json.loads(metadata["words"]), rules, subwords)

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

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[id] for id in ids]
