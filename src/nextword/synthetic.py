"""A made-up language whose entropy is known, for checking that training finds it."""

import math
from collections import Counter

import numpy as np

from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.encoding import encode_texts
from nextword.tokens.store import Store
from nextword.tokens.vocabulary import Vocabulary

CHOICES = 4  # words that may follow any word, all equally likely
END_CHANCE = 1 / 16


def markov_store(words: int, texts: int, seed: int, stream: bool = False) -> tuple[Store, float]:
    """A store of texts from a Markov chain, and the chain's own perplexity on the valid split."""
    random = np.random.default_rng(seed)
    zipf = 1 / np.arange(1, words + 1)
    following = [random.choice(words, CHOICES, False, zipf / zipf.sum()) for _ in range(words + 1)]

    def text() -> list[str]:
        chain = [words]
        for choice in random.integers(CHOICES, size=random.geometric(END_CHANCE)):
            chain.append(int(following[chain[-1]][choice]))
        return [f"w{word}" for word in chain[1:]]

    train, valid = [text() for _ in range(texts)], [text() for _ in range(texts // 10)]
    counts = Counter(dict.fromkeys((f"w{word}" for word in range(words)), 1))
    counts.update(word for each in train for word in each)
    limits = VocabParams(max_word=words + 4, min_count=1)
    vocabulary = Vocabulary.choose(counts, texts, limits, NormalizeParams(stream=stream))

    written, ends = sum(map(len, valid)), len(valid)
    loss = written * math.log(CHOICES) - ends * math.log(END_CHANCE)
    loss -= (written - ends) * math.log1p(-END_CHANCE)
    splits = (encode_texts(split, vocabulary).texts for split in (train, valid))
    return Store(vocabulary, *splits), math.exp(loss / (written + ends))
