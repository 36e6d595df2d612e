"""A neural cache (after Grave, Joulin and Usunier, 2017): recent words vote to come again.

A word's vote is large if the features that predicted it are like the present ones, and it fades
with distance. The network has one vote, so a cache that finds nothing alike changes little.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.project.mix import Cache

CHUNK_TARGETS = 256


@dataclass(frozen=True)
class Votes:
    """For each target."""

    for_target: Tensor
    total: Tensor

    @classmethod
    def of_model(cls, losses: Tensor, weight: Tensor | float) -> Votes:
        """Another model's, which has `weight` votes to share out at every target."""
        return cls(weight * (-losses).exp(), weight * torch.ones_like(losses))

    def __add__(self, other: Votes) -> Votes:
        return Votes(self.for_target + other.for_target, self.total + other.total)

    def mixed_losses(self, losses: Tensor) -> Tensor:
        """The network's losses, after these votes are added to its own."""
        return self.total.log1p() - (-losses).logaddexp(self.for_target.clamp(min=1e-38).log())

    @classmethod
    def join(cls, parts: list[Votes]) -> Votes:
        return cls(torch.cat([p.for_target for p in parts]), torch.cat([p.total for p in parts]))


@dataclass(frozen=True)
class Matches:
    """Each tensor is (targets, earlier words)."""

    similarity: Tensor
    log_distance: Tensor
    visible: Tensor  # strictly before the target, and still in the cache
    same_word: Tensor

    def each_vote(
        self, sharpness: Tensor | float, bias: Tensor | float, decay: Tensor | float
    ) -> Tensor:
        strength = sharpness * (self.similarity - 1) + bias - decay * self.log_distance
        return strength.clamp(-60, 30).exp() * self.visible

    def votes(self, *settings: Tensor | float) -> Votes:
        each = self.each_vote(*settings)
        return Votes((each * self.same_word).sum(1), each.sum(1))


@dataclass(frozen=True)
class RecentWords:
    cache: Cache
    keys: Tensor  # (words, width): the features that predicted each word, at unit length
    words: Tensor

    @classmethod
    def empty(cls, cache: Cache, like: Tensor) -> RecentWords:
        return cls(cache, like[:0], like.new_zeros(0, dtype=torch.long))

    def add(self, features: Tensor, words: Tensor) -> RecentWords:
        keys, words = self._joined(features, words)
        return RecentWords(self.cache, keys[-self.cache.words :], words[-self.cache.words :])

    def votes_for_next(self, features: Tensor) -> Tensor:
        """(rows, recent words): their votes, given the features of some words still to come."""
        distance = torch.arange(len(self.words), 0, -1).to(self.keys)
        similarity = functional.normalize(features, dim=1) @ self.keys.T
        everything = torch.ones_like(distance, dtype=torch.bool)
        return Matches(similarity, distance.log(), everything, everything).each_vote(
            *self.cache.settings
        )

    def read(self, features: Tensor, targets: Tensor) -> tuple[RecentWords, Votes]:
        """The votes for a run of consecutive targets, and the cache after them."""
        votes = [each.votes(*self.cache.settings) for each in self.matches(features, targets)]
        return self.add(features, targets), Votes.join(votes)

    def matches(self, features: Tensor, targets: Tensor) -> Iterator[Matches]:
        recent = self
        for chunk in zip(features.split(CHUNK_TARGETS), targets.split(CHUNK_TARGETS), strict=True):
            yield recent._match(*chunk)
            recent = recent.add(*chunk)

    def _match(self, features: Tensor, targets: Tensor) -> Matches:
        keys, words = self._joined(features, targets)
        places = torch.arange(len(words), dtype=keys.dtype, device=keys.device)
        distance = places[-len(targets) :, None] - places
        visible = (distance >= 1) & (distance <= self.cache.words)
        similarity = keys[-len(targets) :] @ keys.T
        return Matches(similarity, distance.clamp(min=1).log(), visible, words == targets[:, None])

    def _joined(self, features: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        keys = functional.normalize(features, dim=1)
        return torch.cat([self.keys, keys]), torch.cat([self.words, words])


def empty_cache(cache: Cache | None, predictor: Predictor | None) -> RecentWords | None:
    if cache is None:
        return None
    if predictor is None:
        raise NextwordError("the cache needs a network, and this is an n-gram model alone")
    return RecentWords.empty(cache, predictor.weight)
