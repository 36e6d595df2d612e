"""Texts, as lists of words, to the ids that a model reads."""

from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from nextword.corpus.text.codec import UNKNOWN
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.tokens.score import Floats
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary


@dataclass(frozen=True)
class Encoded:
    texts: Texts
    unknown_words: list[str]  # what each <unk> among the ids stands for
    vocabulary: Vocabulary

    def spelling(self, literal_is_free: bool = False) -> Floats:
        """For each target, the cost of spelling it out: nothing, unless it is unknown."""
        words, costs = self.unknown_words, np.zeros(self.texts.size)
        paid = [not (literal_is_free and word == UNKNOWN_WORD) for word in words]
        costs[self.texts.ids[1:] == UNKNOWN] = self.vocabulary.spelling.costs(words) * paid
        return costs


def encode_texts(texts: list[list[str]], vocabulary: Vocabulary) -> Encoded:
    words = list(chain.from_iterable(texts))
    ids = np.array(vocabulary.encode(words), np.int32)
    joined = Texts.of(ids, np.array(list(map(len, texts))), vocabulary.rules.stream)
    return Encoded(joined, list(compress(words, (ids == UNKNOWN).tolist())), vocabulary)
