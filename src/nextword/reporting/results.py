"""All that the pipeline has found out about each model, read back from its outputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nextword.evaluation.held_out import HELD_OUT, Evaluation, headline_metrics, read_evaluation
from nextword.evaluation.metrics import BLEU
from nextword.project.errors import NextwordError
from nextword.project.formats import REMAKE, read_record
from nextword.project.layout import NGRAM, outputs_of
from nextword.project.params import Params, Run
from nextword.tokens.ancestry import Ancestor, read_ancestry
from nextword.training.record import Fit, TrainingRecord


@dataclass(frozen=True)
class Result:
    """What the baseline and the networks have alike."""

    name: str
    valid: Evaluation
    test: Evaluation
    training: TrainingRecord

    @property
    def metrics(self) -> dict[str, float]:
        return headline_metrics(self.valid, self.test)


@dataclass(frozen=True)
class NetworkResult(Result):
    run: Run
    fit: Fit
    ancestry: tuple[Ancestor, ...] = ()


@dataclass(frozen=True)
class Results:
    baseline: Result
    networks: list[NetworkResult]
    parents: list[Result] = field(default_factory=list)  # untouched, on this project's splits

    @property
    def trained(self) -> list[Result]:
        return [self.baseline, *self.networks]

    @property
    def all(self) -> list[Result]:
        return [self.baseline, *self.parents, *self.networks]


def read_results(params: Params) -> Results:
    """The list comes from params, since a model removed from there leaves its files behind."""
    networks = list(map(_network, params.models))
    return Results(Result(*_common(NGRAM)), networks, list(_parents(networks)))


def _parents(networks: list[NetworkResult]) -> Iterator[Result]:
    """Those that can do the task, each once."""
    children = {
        each.ancestry[0].digest: each
        for each in networks
        if outputs_of(each.name).parents_evaluation.exists()
    }
    is_plain = len(children) == 1 and all(each.name != "parent" for each in networks)
    for child in children.values():
        folder, size = outputs_of(child.name).parents_evaluation, child.ancestry[0].parameters
        valid, test = (_comparable(read_evaluation(folder, split)) for split in HELD_OUT)
        record = TrainingRecord(data_hash="", parameters=size, device="", tokens=0, seconds=0)
        yield Result("parent" if is_plain else f"parent of {child.name}", valid, test, record)


def _comparable(found: Evaluation) -> Evaluation:
    """A translator's perplexity is over its own vocabulary."""
    return replace(found, metrics=found.metrics[:-1]) if BLEU in found.metrics else found


def _network(name: str) -> NetworkResult:
    *_, training = common = _common(name)
    if training.run is None or training.fit is None:
        raise NextwordError(f"{outputs_of(name).training} is from an earlier version; {REMAKE}")
    ancestry = read_ancestry(outputs_of(name).model) if training.run.start_from else ()
    return NetworkResult(*common, training.run, training.fit, ancestry)


def _common(name: str) -> tuple[str, Evaluation, Evaluation, TrainingRecord]:
    outputs = outputs_of(name)
    training = read_record(outputs.training, TrainingRecord)
    return (
        name,
        read_evaluation(outputs.evaluation, "valid"),
        read_evaluation(outputs.evaluation, "test"),
        training,
    )
