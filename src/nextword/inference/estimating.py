"""`--fast`: a small output layer whose softmax has nearly the same denominator as the whole one.

It keeps the commonest words. A few hundred more vectors stand in for all the others: they start as
the next commonest, and are fitted to the true denominators of texts that the model itself writes.
So it needs no corpus, and is made on first use and then kept in the user's cache.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from platformdirs import user_cache_path
from safetensors import SafetensorError
from torch import Tensor
from torch.nn import functional

from nextword.decoding.constraints import Constraints
from nextword.decoding.decoder import Decoder
from nextword.decoding.ensemble import Ensemble
from nextword.model.log_sums import NEVER, LogSums
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.project.files import write_bytes
from nextword.project.params import Decoding
from nextword.tokens.batching import exact_windows
from nextword.tokens.score import Flags
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

SIZES = (1024, 2048, 4096)  # tried in turn; half are kept words, and half stand-ins
GOOD_ENOUGH = 0.045  # nats, root mean square, on texts of the model's own that were not fitted
SAMPLED_TOKENS, CHECKED_TOKENS = 60_000, 5000
STEPS, ROWS, RATE = 2000, 256, 0.005
WRITING = Decoding(
    samples=400, max_words=60, temperature=1.1, allow_unknown=True, allow_placeholders=True
)


def estimated_sums(predictor: Predictor, vocabulary: Vocabulary, starts: Flags | None) -> LogSums:
    key = hashlib.sha256(repr((SIZES, GOOD_ENOUGH, SAMPLED_TOKENS, STEPS, RATE)).encode())
    for weights in predictor.network.state_dict().values():
        key.update(weights.cpu().numpy().tobytes())
    path = user_cache_path("nextword") / f"{key.hexdigest()[:32]}.safetensors"
    try:
        layer = safetensors.torch.load_file(path, str(predictor.device))
    except OSError, SafetensorError:
        with torch.inference_mode(False), torch.enable_grad():
            layer = _small_layer(predictor, vocabulary, starts)
        with suppress(OSError, NextwordError):  # then it is only fitted again
            write_bytes(path, safetensors.torch.save(layer))
    its_starts = None if starts is None else starts[layer["ids"].cpu().numpy()]
    return LogSums(layer["weight"], layer["bias"], its_starts)


def _small_layer(
    predictor: Predictor, vocabulary: Vocabulary, starts: Flags | None
) -> dict[str, Tensor]:
    """The whole layer, if no smaller one will do."""
    weight, bias = predictor.weight, predictor.bias.clamp(min=NEVER)
    if sizes := [size for size in SIZES if size < 0.6 * len(vocabulary)]:
        features = _own_features(predictor, vocabulary)
        true = LogSums(weight, bias, starts)(features)
        in_group = np.ones((1, len(bias)), bool) if starts is None else np.array([starts, ~starts])
        order = np.argsort(-vocabulary.counts, kind="stable")
        # Each group needs a word, however rare they all are.
        order = np.array([*dict.fromkeys([*(order[each[order]][0] for each in in_group), *order])])
    for size in sizes:
        ids = order[:size]
        layer = _Layer(weight[ids], bias[ids], weight.new_tensor(in_group[:, ids].T))
        layer = layer.fitted(features[CHECKED_TOKENS:], true[CHECKED_TOKENS:])
        sums = LogSums(layer.weight, layer.bias, None if starts is None else starts[ids])
        errors = _errors(sums(features[:CHECKED_TOKENS]), true[:CHECKED_TOKENS])
        if errors.mean() * vocabulary.pieces_a_word < GOOD_ENOUGH**2:
            return {"weight": layer.weight, "bias": layer.bias, "ids": torch.from_numpy(ids)}
    return {"weight": weight, "bias": bias, "ids": torch.arange(len(bias))}


@dataclass(frozen=True)
class _Layer:
    weight: Tensor
    bias: Tensor
    in_group: Tensor  # (words, groups)

    def fitted(self, features: Tensor, true: Tensor) -> _Layer:
        """The first half stays as it is."""
        (kept, weight), (kept_bias, bias) = self.weight.chunk(2), self.bias.chunk(2)
        kept_groups, groups = self.in_group.chunk(2)
        whole = true.logsumexp(1, keepdim=True)

        def shares(rows: Tensor, weight: Tensor, bias: Tensor, groups: Tensor) -> Tensor:
            """Of the true denominator, so that nothing overflows."""
            logits = functional.linear(features[rows], weight, bias) - whole[rows]
            return logits.clamp(-60, 20).exp() @ groups

        everything = torch.arange(len(features)).split(4096)
        of_kept, of_rest = (
            torch.cat([shares(rows, *part) for rows in everything])
            for part in ((kept, kept_bias, kept_groups), (weight, bias, groups))
        )
        missing = (len(features) - of_kept.sum()).clamp(min=1e-3) / of_rest.sum()
        weight, bias = weight.clone().requires_grad_(), (bias + missing.log()).requires_grad_()
        adam, random = torch.optim.Adam([weight, bias], fused=True), np.random.default_rng(0)
        for step in range(STEPS):
            adam.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
            rows = torch.from_numpy(random.integers(len(features), size=ROWS))
            found = (of_kept[rows] + shares(rows, weight, bias, groups)).log()
            _errors(found, true[rows] - whole[rows]).mean().backward()
            adam.step()
            adam.zero_grad()
        parts = torch.cat([kept, weight.detach()]), torch.cat([kept_bias, bias.detach()])
        return _Layer(*parts, self.in_group)


def _errors(found: Tensor, true: Tensor) -> Tensor:
    """Squared, for each target: of the whole log-sum and, with two groups, of the first's share."""
    whole = found.logsumexp(1) - true.logsumexp(1)
    share = found[:, 0] - true[:, 0] - whole
    return whole.square() + share.square() * true.softmax(1)[:, 0]


def _own_features(predictor: Predictor, vocabulary: Vocabulary) -> Tensor:
    decoder = Decoder(Ensemble(predictor), WRITING, Constraints(vocabulary, WRITING))
    random, found = np.random.default_rng(0), list[Tensor]()
    while sum(map(len, found)) < SAMPLED_TOKENS:
        written = [each.ids for each in decoder.sample(np.array([[vocabulary.opening]]), random)]
        ids = np.array([id for each in written for id in each], int)
        texts = Texts.of(ids, np.array(list(map(len, written))), vocabulary.rules.stream)
        found += [each.features for each in predictor.read(texts, exact_windows(texts))]
    return torch.cat(found).clone()
