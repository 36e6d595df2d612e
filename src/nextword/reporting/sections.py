"""What a task adds to the report that every task has."""

from collections.abc import Callable
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from nextword.reporting.tables import Table


@dataclass(frozen=True)
class Sections:
    template: str  # it extends report.html
    values: dict[str, object] = field(default_factory=dict)  # for the template
    table: Table = field(default_factory=list)  # for git too, so it must quote no text
    explanation: Callable[[Figure, int], object] | None = None  # draws half of the overview
    findings: list[str] = field(default_factory=list)  # for git too
