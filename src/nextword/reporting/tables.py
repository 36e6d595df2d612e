"""The tables of every task's report, as rows of text that Markdown and HTML can both show."""

from collections import defaultdict
from itertools import combinations
from statistics import mean, stdev

from nextword.corpus.normalized import Account
from nextword.corpus.text.tokenizers import detokenize
from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import BLEU, CHRF, Metric
from nextword.project.params import Entry, Run
from nextword.project.task_settings import is_used
from nextword.reporting.evidence import Evidence
from nextword.reporting.results import NetworkResult, Results
from nextword.tokens.vocabulary import Vocabulary
from nextword.training.record import spell_seconds

Table = list[dict[str, str]]


def comparison(results: Results, evidence: Evidence) -> Table:
    splits = {"Valid": evidence.valid.whole, "Test": evidence.test.whole}
    others = results.networks[0].test.metrics[1:]

    def figure(metric: Metric, found: Evaluation) -> str:
        if metric not in found.metrics:
            return "–"
        if metric in (BLEU, CHRF):  # readers go by either
            return _with_interval(Bootstrap.of(metric, {"": found.sums}), "")
        return f"{metric.of(found.sums):{metric.style}}"

    return [
        {
            **with_intervals(result.name, splits),
            **{metric.heading: figure(metric, result.test) for metric in others},
            "Parameters": f"{result.training.parameters:,}",
            "Training": f"{result.training.seconds:.0f} s" if result.training.tokens else "none",
        }
        for result in results.all
    ]


def settings(networks: list[NetworkResult], task: str) -> Table:
    """Those that may be left to `auto`, starred where they were."""
    keys = [k for k in ("effort", *Entry(cell="lstm").left_to_auto) if is_used(task, "train", k)]
    shape = [
        key for key in ("bidirectional", "pooling", "attention") if is_used(task, "model", key)
    ]
    step = f"{networks[0].training.unit} a step"

    def column(result: NetworkResult) -> list[str]:
        training = result.training
        times = (training.estimated_seconds or training.seconds, training.seconds)
        values = [f"{getattr(result.run, k):g}{' *' * (k in training.left_to_auto)}" for k in keys]
        values += [str(getattr(result.run, key)).lower() for key in shape]
        return [*values, str(training.step_tokens), *map(spell_seconds, times)]

    columns = {result.name: column(result) for result in networks}
    return [
        {"": title} | {name: values[row] for name, values in columns.items()}
        for row, title in enumerate([*keys, *shape, step, "expected to take", "took"])
    ]


def unseen(evidence: Evidence) -> Table:
    """The figures that the verdict rests on, if they are not those of the whole splits."""
    valid, test = evidence.valid.unseen, evidence.test.unseen
    if evidence.objection or not (evidence.unseen_only and valid and test):
        return []
    return [with_intervals(n, {"Unseen valid": valid, "Unseen test": test}) for n in test.observed]


def pairs(evidence: Evidence) -> Table:
    rows, test, spell = [], evidence.tested, evidence.tested.metric.spell_gain
    for better, worse in combinations([] if evidence.objection else evidence.order, 2):
        gain = test.gain(better, worse)
        span = f"{spell(gain.low)} to {spell(gain.high)}"
        rows.append(
            {
                "Pair": f"{better} against {worse}",
                "Better by": spell(gain.value),
                "95% interval": span if test.trusted else "too few texts",
                "Holds": "yes" if test.beats(better, worse) else "no",
            }
        )
    return rows


def seeds(networks: list[NetworkResult]) -> Table:
    """Entries that differ only in their seed."""
    alike: dict[Run, dict[int, NetworkResult]] = defaultdict(dict)
    for result in networks:
        alike[result.run.model_copy(update={"seed": 0})].setdefault(result.run.seed, result)
    return [
        {
            "Entries": ", ".join(result.name for result in group.values()),
            **_spread("Valid", [result.valid for result in group.values()]),
            **_spread("Test", [result.test for result in group.values()]),
        }
        for group in alike.values()
        if len(group) > 1
    ]


def examples(account: Account, vocabulary: Vocabulary) -> Table:
    if vocabulary.labels and account.examples and account.examples[0].label:
        pairs = enumerate(account.examples, 1)
        return [{"": str(n), "Text": each.normalized, "Label": each.label} for n, each in pairs]

    def as_seen(text: str, vocabulary: Vocabulary) -> str:
        ids = vocabulary.encode(vocabulary.tokenize(text.removesuffix(" …")))
        tokens = vocabulary.decode(ids)
        if vocabulary.subwords:  # a dot shows where a word is cut
            tokens = [each if each.startswith((" ", "<")) else f"·{each}" for each in tokens]
        seen = (
            " ".join(tokens)
            if vocabulary.token_name == "word"
            else detokenize(tokens, vocabulary.rules)
        )
        return seen + " …" * text.endswith(" …")

    if source := vocabulary.source:
        return [
            {
                "": str(n),
                "Reads": as_seen(e.normalized, source),
                "Writes": as_seen(e.label, vocabulary),
            }
            for n, e in enumerate(account.examples, 1)
        ]
    return [
        {
            "": str(number),
            "As read": each.original,
            "As the model sees it": as_seen(each.normalized, vocabulary),
        }
        for number, each in enumerate(account.examples, 1)
    ]


def with_intervals(name: str, splits: dict[str, Bootstrap]) -> dict[str, str]:
    cells = {
        f"{k} {split.metric.title}": _with_interval(split, name) for k, split in splits.items()
    }
    return {"Model": name} | cells


def _with_interval(split: Bootstrap, name: str) -> str:
    found, style = split.interval(name), split.metric.style
    span = f" ({found.low:{style}}–{found.high:{style}})" if split.trusted else ""
    return f"{found.value:{style}}{span}"


def _spread(title: str, evaluations: list[Evaluation]) -> dict[str, str]:
    metric, values = evaluations[0].metrics[0], [each.main for each in evaluations]
    spread = f"{mean(values):{metric.style}} ± {stdev(values):{metric.style}}"
    return {f"{title} {metric.title}": spread}
