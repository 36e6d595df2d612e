"""Showing how training is going: a bar on a terminal, a few plain lines in a log."""

from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from nextword.training.history import History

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

    def __enter__(self) -> Self:
        if not self.bar.disable:
            self.bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def say(self, message: str) -> None:
        self.bar.console.print(f"{self.name}: {message}")

    def update(self, history: History) -> None:
        done = min(1, history.done)
        status = (
            f"{done:.0%}, loss {history.recent_loss / history.recent_tokens:.2f}, "
            f"{history.tokens / history.seconds:,.0f} tokens/s, "
            f"{timedelta(seconds=round(history.seconds * (1 - done) / done))} left"
        )
        self.bar.update(self.task, completed=done, description=status)
        # Ever less often, so that a week's run does not fill the log.
        wait = max(LOG_SECONDS, self.logged_seconds / 4)
        if self.bar.disable and history.seconds > self.logged_seconds + wait:
            self.logged_seconds = history.seconds
            self.say(status)

    def end_epoch(self, history: History) -> None:
        best = " (best so far)" if history.best_epoch == history.epoch else ""
        self.say(
            f"epoch {history.epoch} of {history.run.epochs}, "
            f"validation perplexity {history.curve[-1].valid_perplexity:.1f}{best}, "
            f"{history.tokens / history.seconds:,.0f} tokens/s, {history.seconds:.0f} s"
        )
