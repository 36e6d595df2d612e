"""A trained model at work. The command line, the stages and the served model all come here."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from nextword.baselines.labellers_folder import LABELLING_BASELINE, load_labeller
from nextword.corpus.text.spacing import opens
from nextword.evaluation.bootstrap import Interval
from nextword.inference.at_work import ModelAtWork
from nextword.inference.bans import bans_of
from nextword.inference.constraints import Constraints
from nextword.inference.context import Context, Prediction
from nextword.inference.decoding import Decoder, Written
from nextword.inference.ensemble import Ensemble
from nextword.inference.labellers_at_work import Classifier, Tagger
from nextword.inference.loading import kind_of, open_ensemble
from nextword.inference.measuring import intervals, measure, normalized
from nextword.inference.scored import Scored
from nextword.inference.scoring import Scorer
from nextword.inference.token_losses import TokenScorer
from nextword.model.devices import choose_device
from nextword.model.folder import load_model
from nextword.model.log_sums import LogSums
from nextword.project.errors import NextwordError
from nextword.project.params import Cache, Decoding
from nextword.tasks.answering import Answerer
from nextword.tokens.encoding import encode_texts
from nextword.tokens.score import Flags, Floats
from nextword.tokens.vocabulary import Vocabulary, check_text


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

    def __init__(self, ensemble: Ensemble, vocabulary: Vocabulary) -> None:
        self.ensemble, self.vocabulary = ensemble, vocabulary

    def __reduce__(self) -> tuple[object, ...]:
        return Model, (self.ensemble, self.vocabulary)

    def score(
        self, text: str, cache: Cache | None = None, end: bool = True, fast: bool = False
    ) -> Scored:
        """The probability of one whole text. See `scorer`."""
        return self.scorer(False, cache, end, fast).score([text])[0]

    def score_all(
        self,
        texts: Iterable[str],
        carry: bool = False,
        cache: Cache | None = None,
        end: bool = True,
        fast: bool = False,
    ) -> Iterator[Scored]:
        """Score any number of texts, in order and in constant memory. See `scorer`."""
        if isinstance(texts, str):
            raise NextwordError("score_all takes many texts; for one, use score")
        return self.scorer(carry, cache, end, fast).stream(texts)

    def scorer(
        self, carry: bool = False, cache: Cache | None = None, end: bool = True, fast: bool = False
    ) -> Scorer:
        """With `carry`, a stream model keeps its state from text to text; a cache always does.

        Without `end`, a text's end is no target. `fast` estimates each softmax's denominator.
        """
        if carry and not self.vocabulary.rules.stream:
            raise NextwordError(
                "this model was trained on independent texts, so it has no state to carry; "
                "that needs normalize.stream"
            )
        sums = self._estimated_sums if fast else self._exact_sums
        tokens = TokenScorer(self.ensemble, sums, self._starts, carry, cache or self.ensemble.cache)
        return Scorer(tokens, self.vocabulary, end)

    def evaluate(self, texts: Iterable[str]) -> dict[str, Interval]:
        """The evaluate stage's figures, by name, each with its 95% interval."""
        if isinstance(texts, str):
            raise NextwordError("evaluate takes many texts; for one, use score")
        lines = (check_text(text).rstrip("\r\n") for text in texts)
        rules = self.vocabulary.rules
        return intervals(
            measure(self.ensemble, self.vocabulary, normalized(lines, rules), rules.stream)
        )

    def embed_batch(self, texts: list[str]) -> Floats:
        if self.ensemble.predictor is None:
            raise NextwordError(
                "a baseline has no vectors: name a network, such as data/models/lstm"
            )
        words = [self.vocabulary.split(check_text(text).rstrip("\r\n")) for text in texts]
        return self.ensemble.predictor.mean_vectors(encode_texts(words, self.vocabulary).texts)

    def start(
        self, text: str = "", cache: Cache | None = None, banned: Sequence[str] = ()
    ) -> Context:
        """A context that has read `text`, and can be advanced a word at a time and copied."""
        bans = bans_of(banned, self.vocabulary.rules)
        return Context(self.ensemble, self.vocabulary, cache or self.ensemble.cache, bans).advance(
            text
        )

    def predict(
        self,
        text: str = "",
        top: int = 10,
        complete: bool = False,
        cache: Cache | None = None,
        banned: Sequence[str] = (),
    ) -> list[Prediction]:
        """The likeliest words after `text` or, with `complete`, endings of its last word."""
        if complete:
            return self.start("", cache, banned).predict(top, typed=text)
        return self.start(text, cache, banned).predict(top)

    def generate(
        self, prompt: str = "", decoding: Decoding | None = None, seed: int | None = None
    ) -> Generation:
        """Continue a prompt. Without a seed, every call draws afresh."""
        vocabulary, decoding = self.vocabulary, decoding or Decoding()
        if seed is not None and seed < 0:
            raise NextwordError(f"the seed is {seed}, but should be 0 or more")
        given = vocabulary.split_part(prompt)
        whole, begun = (given, "") if prompt[-1:].isspace() else vocabulary.without_half_word(given)
        ids = [vocabulary.opening, *vocabulary.encode(whole)]
        constraints = Constraints(vocabulary, decoding, prompt.endswith(" "), begun)
        decoder = Decoder(self.ensemble, decoding, constraints)
        if decoding.beams:
            written = decoder.beam_search(np.array(ids))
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


def load(
    path: str | os.PathLike[str], device: str | torch.device = "cpu"
) -> Model | Classifier | Tagger:
    """Open a folder such as data/models/lstm, data/models/ngram or data/mixtures/lstm.

    The device is cpu, cuda, cuda:N or auto.
    """
    folder, place = Path(path).expanduser(), choose_device(device)
    kind, task = kind_of(folder)
    if task == "language":
        return Model(*open_ensemble(folder, place))
    if kind == LABELLING_BASELINE.title:
        answering, vocabulary = load_labeller(folder)
    else:
        trained = load_model(folder)
        vocabulary = trained.vocabulary
        answering = Answerer(trained.network.to(place), vocabulary)
    return (Tagger if task == "tag" else Classifier)(answering, vocabulary)
