"""From a vector for each word to one for each text, though a long text comes as several rows."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.passages import Passages
from nextword.project.params import Pooling


@dataclass(frozen=True)
class Pool:
    kind: Pooling
    backward: Tensor | None = None  # (width,): the features for which the last word is the first

    def of_rows(self, features: Tensor, rows: Passages) -> Tensor:
        """(steps, rows, width) to (rows, width)."""
        own = rows.grid()[1]
        steps = np.arange(len(own))[:, None]
        first, last = (
            (steps == 0) & (rows.before == 0),
            (steps == rows.lengths - 1) & (rows.after == 0),
        )
        masks = (torch.from_numpy(each).to(features.device) for each in (own, first, last))
        return self.over_steps(features, *masks)

    def over_steps(self, features: Tensor, own: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """The masks are (steps, rows). A mean is only summed here."""
        if self.kind == "max":
            candidates = features.where(own[..., None], -torch.inf)
            # amax is the quicker, but its gradient is slow.
            return candidates.max(0).values if features.requires_grad else candidates.amax(0)
        chosen = own[..., None]
        if self.kind == "last":
            assert self.backward is not None
            chosen = (first[..., None] & self.backward) | (last[..., None] & ~self.backward)
        return (features * chosen).sum(0)

    def of_texts(self, pooled: Tensor, groups: list[Passages], texts: int) -> Tensor:
        """Those groups' (rows, width) to (texts, width). A text with no words gets zeros."""
        text = np.concatenate([rows.text for rows in groups])
        owners = torch.from_numpy(text).to(pooled.device)
        found = pooled.new_zeros(texts, pooled.shape[1])
        if self.kind == "max":
            places = owners[:, None].expand_as(pooled)
            return found.scatter_reduce(0, places, pooled, "amax", include_self=False)
        found = found.index_add(0, owners, pooled)
        if self.kind == "last":
            return found
        words = np.bincount(text, np.concatenate([g.stop - g.start for g in groups]), texts)
        return found / found.new_tensor(words.clip(min=1))[:, None]
