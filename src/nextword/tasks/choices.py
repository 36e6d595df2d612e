"""Putting numbers in the place of `auto`. Each task has its own rule for what they are."""

from nextword.project.params import Entry, Run


class Choices:
    """Each follows from those before it, be they the rule's or the user's."""

    def __init__(self, entry: Entry, gentler: tuple[float, float] = (1 / 4, 1 / 3)) -> None:
        """`gentler` has the shares of the usual rate and epochs for a model that has a parent."""
        self.entry, self.values = entry, entry.model_dump()
        self.rate_share, self.epochs_share = gentler if entry.start_from else (1.0, 1.0)

    def settle(self, key: str, choice: float) -> float:
        if self.values[key] == "auto":
            self.values[key] = choice if isinstance(choice, int) else float(f"{choice:.2g}")
        return float(self.values[key])

    def settle_rate(self, choice: float) -> None:
        self.settle("learning_rate", choice * self.rate_share)

    def settle_epochs(self, choice: float) -> float:
        """Return those to reckon with: under a time budget or patience, many are only a limit."""
        choice = max(min(1, choice), choice * self.epochs_share)
        usual = round(choice) if choice >= 5 or 1 <= choice < 1.25 else choice
        epochs = self.settle("epochs", usual)
        if self.entry.max_minutes or self.entry.patience:
            return min(epochs, usual * (1 if self.entry.max_minutes else 4))
        return epochs

    def run(self) -> Run:
        return Run(**self.values)


def multiple(value: float, step: int) -> int:
    return max(1, round(value / step)) * step
