"""Two tasks that differ only in what a label belongs to: classify a text, or tag each word."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nextword.baselines.baseline_folder import baseline_for, save_baseline
from nextword.corpus.text.codec import END
from nextword.corpus.text.spans import Scheme
from nextword.evaluation.answers import evaluate_answers, metrics_for
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.temperature import best_scale
from nextword.model.encoder import Architecture
from nextword.model.folder import NETWORKS, TrainedModel
from nextword.model.labellers import Labeller, TaggerNetwork
from nextword.project.params import Params, Run
from nextword.tasks.answering import Answerer
from nextword.tasks.labelling_recipe import choose_labelling_recipe
from nextword.tasks.labelling_steps import LabelLoss, labelled_batches
from nextword.tasks.task import Baseline, Task
from nextword.tokens.labelled_store import load_labelled_store, read_worded
from nextword.tokens.store import Store
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

VALIDATION_WORDS = 40_000
CALIBRATION_WORDS = 200_000


def new_network(task: str, run: Run, vocabulary: Vocabulary) -> Any:
    outputs = Scheme(vocabulary.labels).outputs if task == "tag" else len(vocabulary.labels)
    gate = run.embedding if task == "tag" else 0
    return NETWORKS[task](Architecture.of(run, len(vocabulary), outputs=outputs, gate=gate))


def validate(
    task: str, network: Any, store: Store[Worded], rank: int, processes: int
) -> dict[str, float]:
    texts = store.valid.sample(VALIDATION_WORDS)
    if rank:  # it is quick, so one process does it all
        return {}
    found = _evaluate(task, Answerer(network, store.vocabulary), texts)
    return {quantity: float(each.sum(dtype=float)) for quantity, each in found.sums.items()}


def finish(network: Any, store: Store[Worded]) -> None:
    texts, labels = store.valid.sample(CALIBRATION_WORDS), store.vocabulary.labels
    truth = texts.labels
    if isinstance(network, TaggerNetwork):
        outputs = Scheme(labels).to_outputs(truth.clip(max=len(labels) - 1))
        truth = np.where(truth < len(labels), outputs, network.architecture.outputs)
    network.scale_logits(best_scale(Answerer(network, store.vocabulary).logits(texts), truth))


def evaluate(model: TrainedModel, normalized: Path, split: str) -> Evaluation:
    texts = read_worded(normalized, split, model.vocabulary.labels)
    return _evaluate(model.task, Answerer(model.network, model.vocabulary), texts)


def baseline(task: str, store: Store[Worded], params: Params) -> Baseline:
    fitted, labels = baseline_for(task).fit(store, params.seed), store.vocabulary.labels

    def measure(normalized: Path, split: str) -> Evaluation:
        texts = read_worded(normalized, split, labels)
        found = evaluate_answers(task, labels, texts, fitted.answer(texts))
        seen = texts.are_among(store.train) * found.sums["targets"]
        return replace(found, sums=found.sums | {"seen": seen})

    save = partial(save_baseline, task, fitted, store.vocabulary)
    return Baseline(fitted.parameters, store.train.sample(fitted.most_words).size, measure, save)


@torch.no_grad()
def initialize(network: Labeller, store: Store[Worded]) -> None:
    """Words that keep the same company start alike, as a language model's do."""
    from nextword.model.cooccurrence import cooccurrence_vectors  # only training needs scipy

    forms = store.vocabulary.feature_ids(store.train.spellings)[:, 0]
    ids, count = np.insert(forms[store.train.ids], store.train.bounds, END), int(forms.max()) + 1
    network.embedding[:count] += cooccurrence_vectors(
        ids, count, network.architecture.embedding
    ).to(network.embedding.device)


def _evaluate(task: str, answerer: Answerer, texts: Worded) -> Evaluation:
    return evaluate_answers(task, answerer.vocabulary.labels, texts, answerer.answer(texts))


def _task(name: str, target: str) -> Task:
    return Task(
        name=name,
        target=lambda vocabulary: target,
        load_store=load_labelled_store,
        metric=lambda vocabulary: metrics_for(name, vocabulary.labels)[0],
        settle=partial(choose_labelling_recipe, name),
        network=partial(new_network, name),
        initialize=initialize,
        batches=partial(labelled_batches, name),
        loss=partial(LabelLoss, name),
        validate=partial(validate, name),
        finish=finish,
        evaluate=evaluate,
        baseline=partial(baseline, name),
    )


CLASSIFY, TAG = _task("classify", "a text"), _task("tag", "a word")
