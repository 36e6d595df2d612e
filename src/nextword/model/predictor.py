"""Asking a network whose weights are settled: exactly, with the full softmax in float32."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.model.devices import exact_float32
from nextword.model.log_sums import NEVER, Linear, LogSums, packed_linear
from nextword.model.network import LanguageModel
from nextword.model.recurrent import State
from nextword.tokens.batching import exact_windows
from nextword.tokens.score import Floats, Score
from nextword.tokens.texts import Integers, Texts, Window

CLEAR_LEAD = 1e-5  # a smaller one is a tie, and rounding


@dataclass(frozen=True)
class Reading:
    """What the network made of one window. Each array has a row for each target."""

    places: Integers  # the targets' numbers in their texts
    targets: Tensor
    features: Tensor
    state: State


class Predictor:
    def __init__(self, network: LanguageModel) -> None:
        # A copy, as some weights are packed once: training the original would leave those stale.
        self.network = network = copy.deepcopy(network).to(network.embedding.device).eval()
        self.weight, self.bias = (part.detach() for part in network.output_layer())
        self.device = self.weight.device

    def __reduce__(self) -> tuple[object, ...]:
        """For sending to another process: packed weights cannot be pickled, but can be remade."""
        return Predictor, (self.network,)

    @torch.inference_mode()
    def advance(self, inputs: Integers, state: State | None) -> tuple[Tensor, State]:
        """Read (steps, rows) of ids, and return the features (rows, width) of what follows."""
        with exact_float32(self.device):
            vectors = self.network.embed(self.network.tensor(inputs))
            outputs, after = self.network.recurrent(vectors, state)
            return self.network.project(outputs[-1], vectors[-1]), after

    def logits(self, features: Tensor) -> Tensor:
        """(targets, width) to (targets, words)."""
        with exact_float32(self.device):
            return self._output_layer(features)

    def score(self, texts: Texts, windows: Iterable[Window] | None = None) -> Score:
        """Of every target with its whole context, or of those in the given windows."""
        windows = exact_windows(texts) if windows is None else windows
        return self.score_readings(self.read(texts, windows))

    def score_readings(self, readings: Iterable[Reading]) -> Score:
        places, losses, correct = [], [], []
        for reading in readings:
            its_losses, likeliest = self.negative_log_likelihood(reading.features, reading.targets)
            places.append(reading.places)
            losses.append(its_losses)
            # Guessing "some unknown word" is not guessing the word.
            correct.append(likeliest & (reading.targets != UNKNOWN))
        return Score(*(in_text_order(places, each).cpu().numpy() for each in (losses, correct)))

    @torch.inference_mode()
    def read(
        self, texts: Texts, windows: Iterable[Window], state: State | None = None
    ) -> Iterator[Reading]:
        """A fresh window starts from `state`, which by default is zeros."""
        first = state
        for window in windows:
            batch = texts.read(window)
            before = first
            if state is not None and not window.fresh:  # rows that have ended are left out
                before = state[:, :, : len(window.starts)].contiguous()
            with exact_float32(self.device):
                features, state = self.network.read(batch, before)
            yield Reading(batch.places, self.network.tensor(batch.targets), features, state)

    @torch.inference_mode()
    def mean_vectors(self, texts: Texts) -> Floats:
        """(texts, width): the mean of each word's vector, beside the stack's output after it."""
        apart, lengths = replace(texts, stream=False), np.diff(texts.bounds)
        width = self.network.architecture.embedding + self.network.recurrent.width
        sums, state = self.weight.new_zeros(len(lengths), width), None
        for window in exact_windows(apart):
            batch, rows = texts.read(window), len(window.starts)
            before = None if window.fresh or state is None else state[:, :, :rows].contiguous()
            with exact_float32(self.device):
                both, state = self.network.encode(self.network.tensor(batch.inputs), before)
            is_word = self.network.tensor(batch.inputs > END)[..., None]
            owners = np.searchsorted(texts.bounds, window.starts, "right") - 1
            sums.index_add_(
                0, self.network.tensor(owners.clip(max=len(sums) - 1)), (both * is_word).sum(0)
            )
        return (sums / sums.new_tensor(np.maximum(1, lengths - 1))[:, None]).cpu().numpy()

    @torch.inference_mode()
    def negative_log_likelihood(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Each target's loss, and whether it was likelier than any other word."""
        own = self.logits_of(features, targets)
        with exact_float32(self.device):
            total, best = self.sums.of_others(features, targets)
        return functional.softplus(total - own), own > best + CLEAR_LEAD

    def logits_of(self, features: Tensor, targets: Tensor) -> Tensor:
        return (features * self.weight.index_select(0, targets)).sum(1) + self.bias[targets]

    @cached_property
    def sums(self) -> LogSums:
        return LogSums(self.weight, self.bias)

    @cached_property
    def _output_layer(self) -> Linear:
        return packed_linear(self.weight, self.bias.clamp(min=NEVER))


def in_text_order(places: list[Integers], values: list[Tensor]) -> Tensor:
    """Undo the batching of some windows' values."""
    joined = torch.cat(values)
    return joined.index_select(
        0, torch.from_numpy(np.argsort(np.concatenate(places))).to(joined.device)
    )
