"""What happens around the steps: counting, timing, showing progress, keeping and saving weights."""

import math
import sys
from time import monotonic, thread_time
from typing import Any

import torch
from torch import Tensor

from nextword.evaluation.metrics import Metric
from nextword.model.encoder import Encoder
from nextword.model.recurrent import State
from nextword.training.checkpoint import Checkpoint
from nextword.training.history import History
from nextword.training.optimizer import Optimizer
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display

GPU_STEPS_PER_LOOK = 25  # reading the loss makes the host wait for the GPU


class Monitor:
    def __init__(
        self,
        history: History,
        network: Encoder,
        optimizer: Optimizer,
        group: ProcessGroup,
        display: Display,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.history, self.network, self.optimizer = history, network, optimizer
        self.group, self.display, self.checkpoint = group, display, checkpoint
        self.steps_per_look = GPU_STEPS_PER_LOOK if group.device.type == "cuda" else 1
        self.unread_loss: Tensor | float = 0.0
        self.unread_norms: list[Tensor] = []
        self.unread_tokens = 0
        self.best_weights: dict[str, Tensor] = {}
        self.is_wanted = checkpoint.is_wanted if checkpoint else None
        # A run that is ahead of its stage does not count the time that it waits for a core.
        self.clock = thread_time if self.is_wanted else monotonic
        self.started = self.clock()
        self.next_save = checkpoint.every_seconds if checkpoint else math.inf

    def resume(self) -> State | None:
        """Go back to the checkpoint, if there is one, and return the recurrent state it had."""
        found = self.checkpoint.load() if self.checkpoint and self.group.is_main else None
        snapshot = self.group.gather(found)[0]
        if snapshot is None:
            return None
        self.history = History.model_validate(snapshot["history"])
        self.network.load_state_dict(snapshot["weights"])
        self.optimizer.load_state_dict(snapshot["optimizer"])
        self.best_weights = snapshot["best_weights"]
        self.next_save += self.history.seconds
        self.started -= self.history.seconds
        self.display.say(f"resuming from step {self.history.step}, at {self.history.done:.0%}")
        state: State | None = snapshot["states"][self.group.rank]
        return None if state is None else state.to(self.group.device)

    def end_start(self) -> None:
        self._look()
        self.history.start_seconds = self.history.seconds

    def end_step(
        self, loss: Tensor, gradient_norm: Tensor, tokens: int, state: State | None
    ) -> None:
        self.history.count_step(tokens)
        self.unread_loss += loss.detach()
        self.unread_norms.append(gradient_norm)
        self.unread_tokens += tokens
        if self.history.step % self.steps_per_look == 0:
            self._look()
            wanted = self.is_wanted is not None and self.is_wanted()
            if self.checkpoint and (wanted or self.history.seconds >= self.next_save):
                self._save(self.checkpoint, state)
            if wanted:
                sys.exit()

    def end_epoch(self, metric: Metric, share: dict[str, Any]) -> None:
        """Takes this process's share of the validation."""
        self._look()
        shares = self.group.gather(share)
        totals = {name: sum(each.get(name, 0) for each in shares) for name in shares[0]}
        figure = float(metric.of_totals(totals))
        if self.history.end_epoch(
            totals["loss"] / totals["targets"], metric, figure, totals["targets"]
        ):
            weights = self.network.state_dict().items()
            self.best_weights = {name: value.to("cpu", copy=True) for name, value in weights}
        self.display.end_epoch(self.history, f"{metric.title} {figure:{metric.style}}")

    def _look(self) -> None:
        """All processes get the same loss and the same time, so they take the same decisions."""
        loss, self.history.seconds = self.group.sum(self.unread_loss, self._clock())
        if self.unread_tokens:
            norms = torch.stack(self.unread_norms).tolist()
            self.history.add_steps(loss, norms, self.unread_tokens)
            self.display.update(self.history)
        self.unread_loss, self.unread_norms, self.unread_tokens = 0.0, [], 0

    def _save(self, checkpoint: Checkpoint, state: State | None) -> None:
        snapshot: dict[str, Any] = {
            "history": self.history.model_dump(),
            "weights": self.network.state_dict(),
            "best_weights": self.best_weights,
            "optimizer": self.optimizer.state_dict(),
            "states": self.group.gather(None if state is None else state.cpu()),
        }
        if self.group.is_main:
            checkpoint.save(snapshot)
            checkpoint.after_save(self.history)
        (now,) = self.group.sum(self._clock())
        began = self.history.seconds
        self.next_save = began + checkpoint.seconds_between(now - began)

    def _clock(self) -> float:
        """Only the main process's counts, so the group's sum is that one's time."""
        return self.clock() - self.started if self.group.is_main else 0
