"""All that the training loop and the stages ask of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from torch import Tensor, nn

from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import Metric
from nextword.model.encoder import Architecture, Encoder
from nextword.model.folder import TrainedModel
from nextword.project.params import Entry, Params, Run
from nextword.tokens.store import Store


class Examples(Protocol):
    """What one step learns from."""

    @property
    def size(self) -> int:
        """The number of targets."""

    @property
    def fresh(self) -> bool:
        """False if it goes on from the state that the step before left."""

    def share(self, rank: int, processes: int) -> Self:
        """One process's part."""


class Loss(nn.Module, ABC):
    """Holds the network. `forward` takes (state, *tensors) to (summed loss, state).

    A GPU records it, so it may depend on nothing but tensors, and never reads one back.
    """

    @abstractmethod
    def tensors(self, examples: Any, random: np.random.Generator) -> list[Tensor]:
        """The host's part of a step."""


@dataclass(frozen=True)
class Batches:
    epoch_targets: int
    step_targets: int  # of a full step
    shuffled: Callable[[np.random.Generator], Iterator[Examples]]  # one epoch
    targets_a_unit: float = 1  # pieces a word, where the metric is for each word


@dataclass(frozen=True)
class Baseline:
    parameters: int
    tokens: int  # of the training split, that it learnt from
    evaluate: Callable[
        [Path, str], Evaluation
    ]  # its sums also count the targets `seen` in training
    save: Callable[[Path], None]


@dataclass(frozen=True)
class Task:
    name: str
    metric: Metric  # chooses the best epoch
    settle: Callable[[Entry, Store], Run]  # chooses a number for each `auto`
    network: Callable[[Architecture], Encoder]
    initialize: Callable[[Any, Store], None]  # a new network, from the training split
    batches: Callable[[Store, Run], Batches]
    loss: Callable[[Any, Store, Run], Loss]
    # The totals that the metric needs, with `loss` and `targets`, over one process's share.
    validate: Callable[[Any, Store, int, int], dict[str, float]]
    finish: Callable[[Any, Store], None]  # a trained network, from the validation split
    evaluate: Callable[[TrainedModel, Path, str], Evaluation]  # a split of the normalised text
    baseline: Callable[[Store, Params], Baseline]
