"""The softmax's denominator, which is nearly all the work of scoring."""

import math
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor
from torch.nn import functional

from nextword.tokens.score import Flags

# (targets, words) whose logits are held at once: what stays in a CPU's cache, or keeps a GPU busy.
TILE = {"cpu": (512, 2048), "cuda": (4096, 32768)}
NEVER = -1e4  # a logit as good as minus infinity, which cannot turn into NaN
LOG2_E = math.log2(math.e)
ROWS_STEP = 16
IN_RANGE = 60  # float32 holds the exponentials of -87 to 88

Linear = Callable[[Tensor], Tensor]


class LogSums:
    """The log of the sum of the words' exponentiated logits: for all, or for each of two groups."""

    def __init__(self, weight: Tensor, bias: Tensor, first_group: Flags | None = None) -> None:
        self.rows, self.words = TILE[weight.device.type]
        first = None if first_group is None else torch.from_numpy(first_group)
        groups: list[Tensor | slice] = [slice(None)] if first is None else [first, ~first]
        self.layers = [(weight[each], bias[each].clamp(min=NEVER)) for each in groups]
        # In base 2, as exp2 is the quickest.
        self.tiles = [_tiles(weight * LOG2_E, bias * LOG2_E) for weight, bias in self.layers]

    def __call__(self, features: Tensor) -> Tensor:
        """(targets, width) to (targets, groups)."""
        groups = range(len(self.layers))
        return torch.cat(
            [
                torch.stack([self._of_group(group, rows)[0] for group in groups], dim=1)
                for rows in features.split(self.rows)
            ]
        )

    def of_others(self, features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """With one group: the log-sum, and the largest logit, of all words but the target."""
        chunks = zip(features.split(self.rows), targets.split(self.rows), strict=True)
        total, best = torch.cat([self._of_group(0, *chunk) for chunk in chunks], dim=1)
        return total, best

    def _of_group(self, group: int, features: Tensor, targets: Tensor | None = None) -> Tensor:
        """The usual first step, to subtract the largest logit, is taken only where it is needed."""
        total, best = features.new_zeros(2, len(features))
        for number, tile in enumerate(self.tiles[group]):
            powers = tile(features).exp2_()
            if targets is not None:
                place = targets[:, None] - number * self.words
                inside = place.clamp(0, powers.shape[1] - 1)
                powers.scatter_(1, inside, powers.gather(1, inside).where(place != inside, 0))
                best = best.maximum(powers.amax(1))
            total = total + powers.sum(1)
        found = torch.stack([total, best]).log()
        if (extreme := found[0].abs() > IN_RANGE).any():
            logits = functional.linear(features[extreme], *self.layers[group])
            if targets is not None:
                logits.scatter_(1, targets[extreme, None], -torch.inf)
            found[:, extreme] = torch.stack([logits.logsumexp(1), logits.amax(1)])
        return found


def _tiles(weight: Tensor, bias: Tensor) -> list[Linear]:
    """A linear layer, a few outputs at a time."""
    words = TILE[weight.device.type][1]
    return list(map(packed_linear, weight.split(words), bias.split(words)))


def packed_linear(weight: Tensor, bias: Tensor) -> Linear:
    if weight.is_cpu and torch.backends.mkldnn.is_available():
        with suppress(AttributeError, RuntimeError):  # torch may drop or change private calls
            return _onednn_linear(weight, bias, TILE["cpu"][0])
    return lambda features: functional.linear(features, weight, bias)


def unpacked_linear(features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """For weights that keep changing."""
    if weight.is_cpu and len(features) > 1 and torch.backends.mkldnn.is_available():
        with suppress(AttributeError, RuntimeError):
            return _onednn_product(features, weight, bias)
    return functional.linear(features, weight, bias)


def _onednn_product(features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """What torch's compiler would call. On AMD it is over twice as fast as the plain product."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise(features, weight, bias, "none", [], "")
    return product


def _onednn_linear(weight: Tensor, bias: Tensor, rows: int) -> Linear:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, rows)

    def linear(features: Tensor) -> Tensor:
        count = len(features)
        # oneDNN keeps code for each shape, so let them be few.
        if count > ROWS_STEP and (missing := -count % ROWS_STEP):
            features = functional.pad(features, (0, 0, 0, missing))
        return _onednn_product(features, packed, bias)[:count]

    linear(weight[:1])  # so that it fails now, if at all
    return linear
