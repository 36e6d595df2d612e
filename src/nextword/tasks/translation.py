"""The translator's task: write a text, given another."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from nextword.baselines.baseline_folder import baseline_for, save_baseline
from nextword.corpus.normalized import read_table
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.translations import evaluate_translations, translation_metrics
from nextword.model.affixes import Affixes
from nextword.model.encoder import Architecture
from nextword.model.folder import TrainedModel
from nextword.model.translator import TranslatorNetwork
from nextword.project.params import Params, Run
from nextword.tasks.task import Baseline, Task
from nextword.tasks.translating import Translating
from nextword.tasks.translation_recipe import choose_translation_recipe
from nextword.tasks.translation_steps import TranslationLoss, pair_batches
from nextword.tokens.pair_store import Pairs, load_pair_store, with_ids
from nextword.tokens.store import Store
from nextword.tokens.vocabulary import Vocabulary

VALIDATION_TOKENS = 8000


def new_network(run: Run, vocabulary: Vocabulary) -> TranslatorNetwork:
    assert vocabulary.source
    words, source_words = len(vocabulary), len(vocabulary.source)
    shape = Architecture.of(run, words, source_words=source_words, gate=run.embedding)
    network = TranslatorNetwork(shape)
    network.affixes = Affixes(vocabulary.words, run.embedding)
    network.encoder.affixes = Affixes(vocabulary.source.words, run.embedding)
    return network


@torch.no_grad()
def initialize(network: TranslatorNetwork, store: Store[Pairs]) -> None:
    from nextword.model.cooccurrence import cooccurrence_vectors  # only training needs scipy

    written = cooccurrence_vectors(store.train.targets.ids, *network.embedding.shape)
    network.initialize(written, store.vocabulary.counts)
    table = network.encoder.embedding
    table.copy_(cooccurrence_vectors(store.train.sources.ids, *table.shape))


def validate(
    network: TranslatorNetwork, store: Store[Pairs], rank: int, processes: int
) -> dict[str, Any]:
    if rank:  # it is quick, so one process does it all
        return {}
    found = Translating(network, store.vocabulary).measure(store.valid.sample(VALIDATION_TOKENS), 1)
    return {quantity: each.sum(0, dtype=float) for quantity, each in found.sums.items()}


def evaluate(model: TrainedModel, normalized: Path, split: str) -> Evaluation:
    pairs = Pairs.of(with_ids(read_table(normalized, split), model.vocabulary))
    return Translating(model.network, model.vocabulary).measure(pairs)


def baseline(store: Store[Pairs], params: Params) -> Baseline:
    kind = baseline_for("translate")
    some = store.train.sample(kind.most_tokens)
    nearest = kind(some.table.select(["text", "target"]))

    def measure(normalized: Path, split: str) -> Evaluation:
        pairs = read_table(normalized, split)
        guesses = nearest.translate(pairs["text"].to_pylist())
        found = evaluate_translations(store.vocabulary, pairs, guesses, None)
        return replace(found, sums=found.sums | {"seen": _are_among(pairs, store.train.table)})

    save = partial(save_baseline, "translate", nearest, store.vocabulary)
    return Baseline(len(some), some.size, measure, save)


def _are_among(pairs: pa.Table, others: pa.Table) -> Any:
    ours, theirs = (pc.utf8_lower(each["text"]).combine_chunks() for each in (pairs, others))
    return np.array(pc.is_in(ours, theirs), int)


TRANSLATE = Task(
    name="translate",
    target=lambda vocabulary: "a text",
    load_store=load_pair_store,
    metric=lambda vocabulary: translation_metrics(vocabulary)[0],
    settle=choose_translation_recipe,
    network=new_network,
    initialize=initialize,
    batches=pair_batches,
    loss=TranslationLoss,
    validate=validate,
    finish=lambda network, store: None,
    evaluate=evaluate,
    baseline=baseline,
)
