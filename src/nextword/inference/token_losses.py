"""Each token's loss under a network, an n-gram model and a cache, for one batch after another."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
import torch
from torch import Tensor

from nextword.baselines.kneser_ney import Ngram
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.decoding.ensemble import Ensemble
from nextword.inference.cache import Votes, empty_cache
from nextword.model.adapter import Adapter
from nextword.model.devices import exact_float32
from nextword.model.log_sums import LogSums
from nextword.model.predictor import Predictor, in_text_order
from nextword.model.recurrent import State
from nextword.project.mix import Cache
from nextword.tokens.batching import exact_windows
from nextword.tokens.encoding import Encoded
from nextword.tokens.score import Flags, Floats
from nextword.tokens.texts import Integers, Texts


@dataclass(frozen=True)
class Losses:
    """For each target."""

    plain: Floats
    spelled: Floats  # an unknown word pays for its spelling too
    of_any_start: Floats | None  # for a piece that opens a word: the loss of any word opening there


class TokenScorer:
    """Keeps what passes from one batch of texts to the next: the state, and what it has learnt."""

    def __init__(
        self,
        ensemble: Ensemble,
        sums: LogSums | None,
        starts: Flags | None,
        carry: bool,
        cache: Cache | None,
        adapter: Adapter | None = None,
    ) -> None:
        self.adapter = adapter
        self.ensemble, self.sums, self.starts, self.carry = ensemble, sums, starts, carry
        # To the model every unknown word is the same one; for ranking, each is itself.
        kinds = ("ids", "spellings", "starts")
        self.recent = dict.fromkeys(kinds, empty_cache(cache, ensemble.predictor))
        self.state: State | None = None
        self.history: Integers = np.array([END])

    @torch.inference_mode()
    def score(self, encoded: Encoded) -> Losses:
        spelling, targets = encoded.spelling(), encoded.texts.ids[1:].astype(np.int64)
        features, losses, of_any_start = self._of_each_model(encoded.texts)
        plain = self._mix("ids", features, targets, losses)
        spelled, unknown = plain + spelling, targets == UNKNOWN
        if self.recent["spellings"]:
            identities = targets.copy()
            identities[unknown] = [-1 - abs(hash(word)) // 2 for word in encoded.unknown_words]
            remembered = self._mix("spellings", features, identities, losses + spelling)
            spelled[unknown] = remembered[unknown]
        if self.starts is None:
            return Losses(plain, spelled, None)
        classes = self.starts[targets].astype(np.int64)
        return Losses(plain, spelled, self._mix("starts", features, classes, of_any_start))

    @torch.inference_mode()
    def plain_losses(self, texts: Texts) -> Floats:
        """For ids alone, when it is not known how the unknown words were spelled."""
        features, losses, _ = self._of_each_model(texts)
        return self._mix("ids", features, texts.ids[1:].astype(np.int64), losses)

    def _of_each_model(self, texts: Texts) -> tuple[Tensor, Floats, Floats]:
        """The network's features; then losses, and those of any word opening: (models, targets)."""
        models, features = [], torch.empty(0)
        if self.ensemble.predictor:
            features, own = self._of_network(self.ensemble.predictor, texts)
            models.append(own)
        if self.ensemble.ngram:
            models.append(self._of_ngram(self.ensemble.ngram, texts))
        losses, of_any_start = np.stack(models, axis=1)
        return features, losses, of_any_start

    def _of_network(self, predictor: Predictor, texts: Texts) -> tuple[Tensor, Floats]:
        assert self.sums is not None
        as_read, places, parts = replace(texts, stream=self.carry), [], []
        for reading in predictor.read(texts, exact_windows(as_read), self.state):
            places.append(reading.places)
            parts.append(reading.features)
        self.state = reading.state if self.carry else None
        features = in_text_order(places, parts)
        targets = predictor.network.tensor(texts.ids[1:].astype(np.int64))
        if self.adapter:
            starts = None if self.starts is None else features.new_tensor(self.starts)
            self.adapter, losses = self.adapter.read(features, targets, starts)
            return features, losses.clamp(min=0).cpu().numpy()
        # Texts that open alike, as a recogniser's hypotheses do, share the costly part.
        firsts, same = map(predictor.network.tensor, as_read.distinct_contexts())
        with exact_float32(predictor.device):
            sums = self.sums(features.index_select(0, firsts)).index_select(0, same)
        own = predictor.logits_of(features, targets)
        losses = sums.logsumexp(1) - torch.stack([own, sums[:, 0]])
        return features, losses.clamp(min=0).cpu().numpy()

    def _of_ngram(self, ngram: Ngram, texts: Texts) -> Floats:
        joined = Texts(np.concatenate([self.history, texts.ids[1:]]), stream=self.carry)
        if self.carry:
            self.history = joined.ids[-self.ensemble.reach :]
        losses = ngram.score(joined).losses
        shares = (
            np.ones_like(losses) if self.starts is None else ngram.share_of(self.starts, joined)
        )
        return np.stack([losses, -np.log(shares)])[:, -texts.size :]

    def _mix(self, kind: str, features: Tensor, words: Integers, losses: Floats) -> Floats:
        """From each model's losses (models, targets), and the cache's votes for the `words`."""
        first, *others = torch.tensor(losses)
        votes = [Votes.of_model(each, self.ensemble.ngram_weight) for each in others]
        if recent := self.recent[kind]:
            self.recent[kind], cast = recent.read(
                features, torch.tensor(words, device=features.device)
            )
            votes.append(Votes(cast.for_target.cpu(), cast.total.cpu()))
        return (reduce(add, votes).mixed_losses(first) if votes else first).numpy()
