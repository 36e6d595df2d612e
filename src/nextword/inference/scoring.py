"""The probability of each of many texts."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from nextword.corpus.cleaning import batches
from nextword.corpus.text.codec import UNKNOWN
from nextword.corpus.text.offsets import find_offsets
from nextword.inference.scored import BATCH_CHARACTERS, Scored
from nextword.inference.token_losses import Losses, TokenScorer
from nextword.tokens.encoding import encode_texts
from nextword.tokens.score import Flags, Floats
from nextword.tokens.texts import Integers, Texts
from nextword.tokens.vocabulary import Vocabulary, check_text


class Scorer:
    def __init__(self, tokens: TokenScorer, vocabulary: Vocabulary, end: bool) -> None:
        self.tokens, self.vocabulary, self.end = tokens, vocabulary, end
        self.locate = partial(find_offsets, rules=vocabulary.rules)

    def stream(self, texts: Iterable[str]) -> Iterator[Scored]:
        for batch in batches(map(check_text, texts), BATCH_CHARACTERS):
            yield from self.score(batch)

    def score(self, texts: list[str]) -> list[Scored]:
        if not texts:
            return []
        # A line's own end is no part of it, even where the rules keep white space.
        texts = [check_text(text).rstrip("\r\n") for text in texts]
        words = list(map(self.vocabulary.split, texts))
        encoded = encode_texts(words, self.vocabulary)
        losses = self.tokens.score(encoded)
        plain, spelled = losses.plain, losses.spelled
        unknown, bounds = encoded.texts.ids[1:] == UNKNOWN, encoded.texts.bounds
        if self.vocabulary.subwords:
            words, plain, spelled, unknown, bounds = self._whole_words(encoded.texts, losses)
        spelling = np.add.reduceat(spelled - plain, bounds[:-1]).tolist()
        flags, surprisals, with_spelling = unknown.tolist(), plain.tolist(), spelled.tolist()
        found = [
            Scored(
                text,
                its_words,
                flags[start : stop - 1],
                surprisals[start:stop],
                with_spelling[start:stop],
                cost if its_words else self._wordless_cost(text),
                self.locate,
            )
            for text, its_words, cost, (start, stop) in zip(
                texts, words, spelling, pairwise(bounds.tolist()), strict=True
            )
        ]
        return found if self.end else [each.without_end() for each in found]

    def _whole_words(
        self, texts: Texts, losses: Losses
    ) -> tuple[list[list[str]], Floats, Floats, Flags, Integers]:
        """A space is part of the next word's first piece, but it is this word that it ends.

        So the loss of a word opening there, whichever word that is, moves to the word before.
        """
        assert losses.of_any_start is not None
        firsts, targets = self.vocabulary.first_tokens(texts), texts.ids[1:]
        bounds = np.searchsorted(firsts, texts.bounds)
        opening = losses.of_any_start[firsts].astype(float)
        opening[bounds[:-1]] = 0
        moved = np.append(opening[1:], 0) - opening
        plain, spelled = (
            (np.add.reduceat(each, firsts, dtype=float) + moved).clip(min=0)
            for each in (losses.plain, losses.spelled)
        )
        spelt = self.vocabulary.pieces.words(targets, firsts)
        words = [spelt[start : stop - 1] for start, stop in pairwise(bounds.tolist())]
        return words, plain, spelled, np.logical_or.reduceat(targets == UNKNOWN, firsts), bounds

    def _wordless_cost(self, text: str) -> float:
        """Junk that the rules strip away is ranked as an unknown word, or it would cost nothing."""
        expected = not text.strip() and not self.vocabulary.rules.drop_empty
        return 0 if expected else float(self.vocabulary.spelling.costs([text.strip()])[0])
