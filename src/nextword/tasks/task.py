"""All that the training loop and the stages ask of a task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from torch import nn

from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import Metric
from nextword.model.encoder import Encoder
from nextword.model.folder import TrainedModel
from nextword.project.params import Entry, Params, Run
from nextword.tokens.store import Store
from nextword.tokens.vocabulary import Vocabulary


class Examples(Protocol):
    """What one step learns from."""

    @property
    def size(self) -> int:
        """The number of targets."""

    def share(self, rank: int, processes: int) -> Self:
        """One process's part."""


@dataclass(frozen=True)
class Batches:
    epoch_targets: int
    step_targets: int  # of a full step
    shuffled: Callable[[np.random.Generator], Iterator[Examples]]  # one epoch
    uniform_loss: float  # what knowing nothing would cost a target
    unit: str = "tokens"  # what the targets are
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
    target: Callable[[Vocabulary], str]  # what one is, in words
    load_store: Callable[[Path], Store[Any]]
    metric: Callable[[Vocabulary], Metric]  # chooses the best epoch
    settle: Callable[[Entry, Store[Any]], Run]  # chooses a number for each `auto`
    network: Callable[[Run, Vocabulary], Encoder]  # a new one, to train
    initialize: Callable[[Any, Store[Any]], None]  # a new network, from the training split
    batches: Callable[[Store[Any], Run], Batches]
    # A module that holds the network, and takes (examples, state, random) to (summed loss, state).
    loss: Callable[[Any, Store[Any], Run], nn.Module]
    # The totals that the metric needs, with `loss` and `targets`, over one process's share.
    validate: Callable[[Any, Store[Any], int, int], dict[str, Any]]
    finish: Callable[[Any, Store[Any]], None]  # a trained network, from the validation split
    evaluate: Callable[[TrainedModel, Path, str], Evaluation]  # a split of the normalised text
    baseline: Callable[[Store[Any], Params], Baseline]
