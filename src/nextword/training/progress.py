"""Showing how training is going: a bar on a terminal, a few plain lines in a log."""

from datetime import timedelta
from math import ceil
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from nextword.project.params import Run
from nextword.tasks.task import Batches
from nextword.training.history import History
from nextword.training.record import spell_seconds

LOG_SECONDS = 60


class Display:
    def __init__(self, name: str, quiet: bool = False) -> None:
        self.name = name
        console = Console(quiet=quiet, markup=False, highlight=False, soft_wrap=True)
        self.bar = Progress(
            TextColumn(name),
            BarColumn(20),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("starting", total=1)
        self.logged_seconds = 0.0
        self.has_estimated = False

    def __enter__(self) -> Self:
        if not self.bar.disable:
            self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def say(self, message: str) -> None:
        self.bar.console.print(f"{self.name}: {message}")

    def begin(self, batches: Batches, device: str, left_to_auto: list[str], run: Run) -> None:
        tokens, step = batches.epoch_targets, batches.step_targets
        self.say(f"training on {tokens:,} {batches.unit}, {step:,} a step ({device})")
        if chosen := [f"{key} {getattr(run, key)}" for key in left_to_auto]:
            self.say(f"at effort {run.effort:g}, auto chose {', '.join(chosen)}")

    def update(self, history: History) -> None:
        if history.estimated_seconds is not None and not self.has_estimated:
            self.has_estimated = True
            self.say(f"this should take about {spell_seconds(history.estimated_seconds)} in all")
        done = min(1, history.done)
        status = (
            f"{done:.0%}, loss {history.recent_loss / history.recent_tokens:.2f}, "
            f"{history.tokens / history.seconds:,.0f} {history.unit}/s, "
            f"{timedelta(seconds=round(history.seconds * (1 - done) / done))} left"
        )
        self.bar.update(self.task, completed=done, description=status)
        # Ever less often, so that a week's run does not fill the log.
        wait = max(LOG_SECONDS, self.logged_seconds / 4)
        if self.bar.disable and history.seconds > self.logged_seconds + wait:
            self.logged_seconds = history.seconds
            self.say(status)

    def end_epoch(self, history: History, figure: str) -> None:
        best = " (best so far)" if history.improved_epoch == history.epoch else ""
        self.say(
            f"epoch {history.epoch} of {ceil(history.run.epochs)}, "
            f"validation {figure}{best}, "
            f"{history.tokens / history.seconds:,.0f} {history.unit}/s, {history.seconds:.0f} s"
        )
