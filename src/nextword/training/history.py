"""How far a run has come, how it has gone, and whether it should go on."""

import math

from pydantic import BaseModel

from nextword.evaluation.metrics import Metric
from nextword.project.errors import NextwordError
from nextword.project.params import Run
from nextword.training.record import CurvePoint, Fit

CURVE_POINTS = 60
SETTLING_STEPS = 20  # these are slow, so the pace is judged by those after
ESTIMATE_SECONDS = 3
DROPOUT_EPOCHS = 5
CLEARLY_WORSE = 1.01


class History(BaseModel):
    run: Run
    epoch_tokens: int
    uniform_loss: float  # what knowing nothing would cost
    unit: str = "tokens"  # what the targets are
    tokens_a_unit: float = 1  # a perplexity is for each word, though a token may be a piece
    epoch: int = 0  # those finished
    step: int = 0
    step_in_epoch: int = 0
    tokens: int = 0
    seconds: float = 0
    start_seconds: float = 0  # those that the starting weights took; no part of a time budget
    settled: tuple[float, float] | None = None  # `seconds` and `done` after the settling steps
    estimated_seconds: float | None = None  # of the whole run, as judged early on
    recent_loss: float = 0  # summed since the last point of the curve
    recent_tokens: int = 0
    recent_norm: float = 0
    recent_clipped: int = 0
    recent_steps: int = 0
    curve: list[CurvePoint] = []
    best_epoch: int = 0  # whose weights are kept
    improved_epoch: int = 0
    best_cost: float = math.inf
    fit: Fit | None = None

    @property
    def done(self) -> float:
        """The share of the run that is over: of its epochs, or of its time if that is more."""
        minutes = (self.seconds - self.start_seconds) / 60
        of_time = minutes / self.run.max_minutes if self.run.max_minutes else 0
        return max(self.tokens / self.epoch_tokens / self.run.epochs, of_time)

    @property
    def dropout(self) -> float:
        """There is nothing to overfit at first, so it comes in over a few epochs, or half a run."""
        epochs = self.tokens / self.epoch_tokens
        return self.run.dropout * min(1, max(2 * self.done, epochs / DROPOUT_EPOCHS))

    @property
    def finished(self) -> bool:
        between_epochs = self.epoch > 0 and self.step_in_epoch == 0
        patience = self.run.patience or math.inf
        return between_epochs and (self.done >= 1 or self.epoch - self.improved_epoch >= patience)

    def count_step(self, tokens: int) -> None:
        self.step += 1
        self.step_in_epoch += 1
        self.tokens += tokens

    def add_steps(self, loss: float, gradient_norms: list[float], tokens: int) -> None:
        if self.recent_tokens >= self.epoch_tokens * self.run.epochs / CURVE_POINTS:
            self._add_point(self.step - len(gradient_norms), self.tokens - tokens)
        if self.estimated_seconds is None and self.step >= SETTLING_STEPS:
            self._estimate()
        self.recent_loss += loss
        self.recent_tokens += tokens
        for norm in filter(math.isfinite, gradient_norms):  # float16 skips a step that overflows
            self.recent_norm += norm
            self.recent_clipped += norm > self.run.clip
            self.recent_steps += 1
        # A few tokens may be very surprising by chance, so they are judged as if there were more.
        self._check(self.recent_loss / max(self.recent_tokens, 64))

    def end_epoch(self, valid_loss: float, metric: Metric, figure: float, targets: float) -> bool:
        """Record the epoch's validation, and say whether to keep its weights."""
        self._check(valid_loss / self.tokens_a_unit)
        self._add_point(self.step, self.tokens)
        self.curve[-1].valid_perplexity = math.exp(valid_loss)
        self.curve[-1].valid_figures = {metric.key: figure}
        self.epoch += 1
        self.step_in_epoch = 0
        if (cost := metric.cost(figure)) < self.best_cost:
            self.improved_epoch, self.best_cost = self.epoch, cost
        # A share of right answers is noisy, and a later epoch is the better bet among equals.
        spread = max(0, figure * (metric.perfect - figure)) if metric.higher_is_better else 0
        noise = (spread / targets) ** 0.5
        if cost <= self.best_cost + noise:
            self.best_epoch = self.epoch
        return self.best_epoch == self.epoch

    def end_run(self, train_loss: float) -> None:
        """Takes the best weights' loss on training text."""
        valid = [point.valid_perplexity for point in self.curve if point.valid_perplexity]
        best = valid[self.best_epoch - 1]
        worsened = valid[-1] > CLEARLY_WORSE * best
        self.fit = Fit(train=train_loss, valid=math.log(best), stopped_improving=worsened)

    def _estimate(self) -> None:
        self.settled = self.settled or (self.seconds, self.done)
        seconds, done = self.seconds - self.settled[0], self.done - self.settled[1]
        if seconds > ESTIMATE_SECONDS or done > 0.25:
            self.estimated_seconds = round(self.seconds + (1 - self.done) * seconds / done, 1)

    def _add_point(self, step: int, tokens: int) -> None:
        point = CurvePoint(
            step=step,
            epoch=tokens / self.epoch_tokens,
            train_perplexity=math.exp(self.recent_loss / self.recent_tokens * self.tokens_a_unit),
            gradient_norm=self.recent_norm / max(1, self.recent_steps),
            clipped=self.recent_clipped / max(1, self.recent_steps),
        )
        self.curve.append(point)
        self.recent_loss = self.recent_norm = 0
        self.recent_tokens = self.recent_clipped = self.recent_steps = 0

    def _check(self, loss: float) -> None:
        if not loss < 2 * self.uniform_loss + 2:  # also true of NaN
            raise NextwordError(
                f"training blew up at step {self.step}: the loss is {loss:.3g}, and guessing would "
                f"give {self.uniform_loss:.3g}. Lower train.learning_rate "
                f"(now {self.run.learning_rate:g}), train.weight_decay or train.clip"
            )
