import numpy as np
import pytest
import torch

from nextword.project.params import Entry
from nextword.tasks import translation_steps
from nextword.tasks.translation import TRANSLATE

from paired_corpora import TINY, pairs, write_parallel
from support import run_project


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("letters")
    write_parallel(folder / "pairs", pairs(1500))
    corpus = {"path": "pairs", "column": "xx", "target": "en"}
    rules = {"tokenizer": "characters"}
    run_project(folder, "normalize vocab", task="translate", corpus=corpus, normalize=rules)
    return TRANSLATE.load_store(folder / "data/tokens")


def epoch_of(store, run):
    return list(TRANSLATE.batches(store, run).shuffled(np.random.default_rng(0)))


def test_an_epoch_has_each_pair_once_in_a_few_shapes(store):
    steps = epoch_of(store, TRANSLATE.settle(Entry(**TINY), store))
    assert sorted(row for step in steps for row in step.rows) == list(range(len(store.train)))
    assert len(steps) > 100
    assert len({len(step.rows) for step in steps}) < 8


def test_padding_a_step_does_not_change_its_loss(store, monkeypatch):
    run = TRANSLATE.settle(Entry(**TINY, bidirectional=True), store)
    loss = TRANSLATE.loss(TRANSLATE.network(run, store.vocabulary), store, run)
    loss.candidates, loss.hidden = None, 0 * loss.hidden  # so that nothing is left to chance

    def losses():
        return [loss(step, None, np.random.default_rng(0))[0] for step in epoch_of(store, run)[:9]]

    padded = losses()
    monkeypatch.setattr(translation_steps, "_padded", lambda batch: batch)
    torch.testing.assert_close(padded, losses())
