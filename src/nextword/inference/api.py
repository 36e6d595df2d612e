"""A language model at work. The command line, the stages and the served model all come here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import repeat

import numpy as np
import pyarrow as pa

from nextword.corpus.conditions import find_condition, with_known_conditions
from nextword.corpus.labels import as_label
from nextword.corpus.text.spacing import opens
from nextword.decoding.bans import bans_of
from nextword.decoding.beams import beam_search
from nextword.decoding.constraints import Constraints
from nextword.decoding.decoder import Decoder, Written
from nextword.decoding.ensemble import Ensemble
from nextword.evaluation.bootstrap import Interval
from nextword.evaluation.held_out import Evaluation
from nextword.inference.at_work import NO_VECTORS, ModelAtWork, paired
from nextword.inference.context import Context, Prediction
from nextword.inference.measuring import intervals, measure, normalized
from nextword.inference.scored import Scored
from nextword.inference.scoring import Scorer
from nextword.inference.token_losses import TokenScorer
from nextword.model.log_sums import LogSums
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.project.mix import Cache
from nextword.project.params import Decoding
from nextword.tokens.encoding import encode_texts
from nextword.tokens.score import Flags, Floats
from nextword.tokens.vocabulary import Vocabulary, check_text

REMEMBERED_CONDITIONS = 4  # each holds a copy of the network


@dataclass(frozen=True)
class Continuation:
    text: str  # the prompt as it was typed, and what follows it
    words: list[str]  # only those that the model wrote
    ended: bool  # false if `max_words` cut it short


@dataclass(frozen=True)
class Generation:
    continuations: list[Continuation]
    unknown_words: list[str]  # of the prompt; the model read <unk> in their place


class Model(ModelAtWork):
    """A language model."""

    task = "language"

    def __init__(
        self,
        ensemble: Ensemble,
        vocabulary: Vocabulary,
        without_label: Model | None = None,
        condition: str = "",
    ) -> None:
        self.ensemble, self.vocabulary = ensemble, vocabulary
        self._without_label, self.condition = without_label, condition  # of one that `given` made

    def __reduce__(self) -> tuple[object, ...]:
        return Model, (self.ensemble, self.vocabulary, self._without_label, self.condition)

    @property
    def conditions(self) -> tuple[str, ...]:
        """The labels that it can be given. An n-gram model takes none."""
        return self.vocabulary.labels if self.ensemble.predictor else ()

    def given(self, condition: object) -> Model:
        """The model that writes and scores in the manner of one label; for None, this one."""
        if condition is None:
            return self
        place = self.conditions.index(find_condition(condition, self.conditions))
        return (self._without_label or self)._given(place + 1)

    def score(
        self,
        text: str,
        cache: Cache | None = None,
        end: bool = True,
        fast: bool = False,
        adapt: bool = False,
        condition: str | None = None,
    ) -> Scored:
        """The probability of one whole text. See `scorer`."""
        return self.given(condition).scorer(False, cache, end, fast, adapt).score([text])[0]

    def score_all(
        self,
        texts: Iterable[str],
        carry: bool = False,
        cache: Cache | None = None,
        end: bool = True,
        fast: bool = False,
        adapt: bool = False,
        condition: str | None = None,
    ) -> Iterator[Scored]:
        """Score any number of texts, in order and in constant memory. See `scorer`."""
        if isinstance(texts, str):
            raise NextwordError("score_all takes many texts; for one, use score")
        return self.given(condition).scorer(carry, cache, end, fast, adapt).stream(texts)

    def scorer(
        self,
        carry: bool = False,
        cache: Cache | None = None,
        end: bool = True,
        fast: bool = False,
        adapt: bool = False,
    ) -> Scorer:
        """With `carry`, a stream model keeps its state from text to text; a cache always does.

        Without `end`, a text's end is no target. `fast` estimates each softmax's denominator.
        With `adapt`, a copy of the model learns from each word once it has scored it.
        """
        if fast and adapt:
            raise NextwordError("to adapt takes the exact softmax, so leave fast out")
        if carry and not self.vocabulary.rules.stream:
            raise NextwordError(
                "this model was trained on independent texts, so it has no state to carry; "
                "that needs normalize.stream"
            )
        sums = self._estimated_sums if fast else self._exact_sums
        ensemble = self.ensemble.adapting(adapt)
        adapter = ensemble.adapter(self.vocabulary.all_counts)
        tokens = TokenScorer(ensemble, sums, self._starts, carry, cache or ensemble.cache, adapter)
        return Scorer(tokens, self.vocabulary, end)

    def evaluate(
        self, texts: Iterable[str], conditions: Iterable[object] | None = None, adapt: bool = False
    ) -> dict[str, Interval]:
        """The evaluate stage's figures, by name, each with its 95% interval."""
        if isinstance(texts, str):
            raise NextwordError("evaluate takes many texts; for one, use score")
        given = (
            zip(texts, repeat(None)) if conditions is None else paired(texts, conditions, "labels")
        )
        rows = ((check_text(text).rstrip("\r\n"), as_label(label)) for text, label in given)
        table = with_known_conditions(normalized(rows, self.rules), self.conditions)
        model = self if conditions is None else self._without_label or self
        return intervals(model.measure(table, self.rules.stream, adapt))

    def measure(self, table: pa.Table, in_blocks: bool, adapt: bool = False) -> Evaluation:
        """On texts, and perhaps their labels, as the normalize stage leaves them."""
        return measure(self.ensemble.adapting(adapt), self.vocabulary, table, in_blocks)

    def embed_batch(self, texts: list[str]) -> Floats:
        if self.ensemble.predictor is None:
            raise NextwordError(NO_VECTORS)
        words = [self.vocabulary.split(check_text(text).rstrip("\r\n")) for text in texts]
        return self.ensemble.predictor.mean_vectors(encode_texts(words, self.vocabulary).texts)

    def start(
        self,
        text: str = "",
        cache: Cache | None = None,
        banned: Sequence[str] = (),
        adapt: bool = False,
    ) -> Context:
        """A context that has read `text`, and can be advanced a word at a time and copied."""
        bans, ensemble = bans_of(banned, self.rules), self.ensemble.adapting(adapt)
        return Context(ensemble, self.vocabulary, cache or ensemble.cache, bans).advance(text)

    def predict(
        self,
        text: str = "",
        top: int = 10,
        complete: bool = False,
        cache: Cache | None = None,
        banned: Sequence[str] = (),
        condition: str | None = None,
    ) -> list[Prediction]:
        """The likeliest words after `text` or, with `complete`, endings of its last word."""
        read, typed = ("", text) if complete else (text, "")
        return self.given(condition).start(read, cache, banned).predict(top, typed)

    def generate(
        self,
        prompt: str = "",
        decoding: Decoding | None = None,
        seed: int | None = None,
        condition: str | None = None,
    ) -> Generation:
        """Continue a prompt. Without a seed, every call draws afresh."""
        if condition is not None:
            return self.given(condition).generate(prompt, decoding, seed)
        vocabulary, decoding = self.vocabulary, decoding or Decoding()
        if seed is not None and seed < 0:
            raise NextwordError(f"the seed is {seed}, but should be 0 or more")
        given = vocabulary.split_part(prompt)
        whole, begun = (given, "") if prompt[-1:].isspace() else vocabulary.without_half_word(given)
        ids = [vocabulary.opening, *vocabulary.encode(whole)]
        constraints = Constraints(vocabulary, decoding, prompt.endswith(" "), begun)
        decoder = Decoder(self.ensemble, decoding, constraints)
        if decoding.beams:
            cursor = self.ensemble.advance(np.array(ids)[:, None], None)
            (written,) = beam_search(
                decoder, np.array([ids]), cursor, np.array([decoder.most_steps])
            )
        else:
            # Seeded by the prompt too, so that prompts do not all have the same luck.
            random = np.random.default_rng(None if seed is None else [seed, *ids[-100:]])
            written = decoder.sample(np.array([ids]), random)
        continuations = [self._continuation(prompt, ids[-4:], begun, each) for each in written]
        return Generation(continuations, list(dict.fromkeys(vocabulary.unknown(given))))

    def _continuation(
        self, prompt: str, last_ids: list[int], begun: str, written: Written
    ) -> Continuation:
        before, after = map(self.vocabulary.to_text, (last_ids, [*last_ids, *written.ids]))
        added = after[len(before) :]
        if begun:
            added = added.lstrip().removeprefix(begun.lstrip())
        elif prompt[-1:].isspace() or opens(prompt):
            added = added.removeprefix(" ")
        elif prompt and added and not before:  # the rules left nothing of the prompt
            added = f" {added}"
        return Continuation(prompt + added, self.vocabulary.units(list(written.ids)), written.ended)

    @cached_property
    def _given(self) -> Callable[[int], Model]:
        @lru_cache(REMEMBERED_CONDITIONS)
        def given(condition: int) -> Model:
            assert self.ensemble.predictor is not None
            predictor = Predictor(self.ensemble.predictor.network.given(condition))
            ensemble = replace(self.ensemble, predictor=predictor)
            return Model(ensemble, self.vocabulary, self, self.conditions[condition - 1])

        return given

    @property
    def _starts(self) -> Flags | None:
        return self.vocabulary.pieces.starts if self.vocabulary.subwords else None

    @cached_property
    def _exact_sums(self) -> LogSums | None:
        predictor = self.ensemble.predictor
        if predictor is None or self._starts is None:
            return predictor.sums if predictor else None
        return LogSums(predictor.weight, predictor.bias, self._starts)

    @cached_property
    def _estimated_sums(self) -> LogSums | None:
        from nextword.inference.estimating import estimated_sums

        predictor = self.ensemble.predictor
        return estimated_sums(predictor, self.vocabulary, self._starts) if predictor else None
