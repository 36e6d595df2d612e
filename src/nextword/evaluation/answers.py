"""A classifier's or tagger's answers, and how right they are, as sums for each text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nextword.corpus.text.spans import OUTSIDE, mark_spans
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import ACCURACY, MACRO_F1, SPAN_F1, Metric, Sums
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers
from nextword.tokens.worded import Worded


@dataclass(frozen=True)
class Answers:
    """For each target: a text or, in tagging, a word."""

    guesses: Integers  # places among the model's labels
    probabilities: Floats | None  # (targets, labels), if the model gives them


def metrics_for(task: str, labels: tuple[str, ...]) -> tuple[Metric, ...]:
    spans = task == "tag" and mark_spans(labels)
    return (SPAN_F1, ACCURACY) if spans else (ACCURACY, MACRO_F1)


def evaluate_answers(
    task: str, labels: tuple[str, ...], texts: Worded, answers: Answers
) -> Evaluation:
    """A label that the model has never seen is always missed, but adds nothing to the loss."""
    truth, guesses, metrics = texts.labels, answers.guesses, metrics_for(task, labels)
    bounds = texts.bounds if task == "tag" else np.arange(len(texts) + 1)
    text, every = np.repeat(np.arange(len(texts)), np.diff(bounds)), np.arange(len(truth))
    losses = confidence = np.full(len(truth), np.nan)
    if answers.probabilities is not None:
        of_truth = answers.probabilities[every, truth.clip(max=len(labels) - 1)]
        losses = np.where(truth < len(labels), -np.log(of_truth.clip(min=1e-30)), 0)
        confidence = answers.probabilities[every, guesses]
    by_target = {"loss": np.nan_to_num(losses), "targets": None, "correct": truth == guesses}
    sums: Sums = {name: np.bincount(text, each, len(texts)) for name, each in by_target.items()}
    count = _count_spans if SPAN_F1 in metrics else _count_labels
    classes, found = count(texts.names, truth, guesses)
    for name, (places, columns) in found.items():
        sums[name] = np.zeros((len(texts), len(classes)), np.min_scalar_type(np.diff(bounds).max()))
        np.add.at(sums[name], (text[places], columns), 1)
    names = pa.array(texts.names)
    shown = {"truth": names.take(truth), "guess": names.take(guesses), "confidence": confidence}
    return Evaluation(metrics, sums, losses, pa.table(shown), classes)


# The classes; and for what is true, guessed, or both: at which targets, and in which classes.
Counted = tuple[tuple[str, ...], dict[str, tuple[Integers, Integers]]]


def _count_labels(names: tuple[str, ...], truth: Integers, guesses: Integers) -> Counted:
    every, right = np.arange(len(truth)), np.flatnonzero(truth == guesses)
    hits = right, truth[right]
    return names, {"true": (every, truth), "guessed": (every, guesses), "hits": hits}


def _count_spans(names: tuple[str, ...], truth: Integers, guesses: Integers) -> Counted:
    """The tags are well-formed BIO. A span is hit if its ends and its kind are all right."""
    kinds = tuple(dict.fromkeys(name[2:] for name in names if name != OUTSIDE))
    kind = np.array([kinds.index(name[2:]) if name != OUTSIDE else 0 for name in names])
    prefixes = np.array([name[0] for name in names])

    def spans(tags: Integers) -> Integers:
        """Where a span starts, the place at which it stops; elsewhere 0."""
        edges = np.append(np.flatnonzero(prefixes[tags] != "I"), len(tags))
        stops = np.zeros(len(tags), int)
        stops[edges[:-1]] = edges[1:]
        return np.where(prefixes[tags] == "B", stops, 0)

    true, guessed = spans(truth), spans(guesses)
    hits = true * (true == guessed) * (truth == guesses)
    parts = {"true": (true, truth), "guessed": (guessed, guesses), "hits": (hits, truth)}
    return kinds, {k: (np.flatnonzero(at), kind[tags[at > 0]]) for k, (at, tags) in parts.items()}
