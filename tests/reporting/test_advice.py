"""The advice is put to the test: taking it gives a better model."""

import pytest

from nextword.reporting.advice import advice
from nextword.reporting.results import NetworkResult
from nextword.synthetic import markov_store
from nextword.training.record import TrainingRecord

from support import fit, small_run

STORE = markov_store(words=300, texts=250, seed=0)[0]


@pytest.fixture(autouse=True)
def fewer_steps(monkeypatch):
    monkeypatch.setattr("nextword.tasks.language_recipe.MIN_EPOCH_STEPS", 30)


def trained(left_to_auto=(), **settings):
    run = small_run(
        **{"cell": "rnn", "seq_len": 8, "batch_tokens": 256} | settings, mixed_precision=False
    )
    found = fit(STORE, run)[1].fit
    record = TrainingRecord.model_construct(seconds=30, left_to_auto=left_to_auto)
    return advice(NetworkResult("rnn", None, None, record, run, found)), found.valid


@pytest.mark.parametrize(
    ("settings", "said", "taken"),
    [
        ({"epochs": 0.5}, "so more training would help, and more regularisation", {"epochs": 2}),
        (
            {"epochs": 16, "embedding": 64, "units": 96, "batch_tokens": 512, "weight_decay": 0},
            "so more regularisation would help",
            {"dropout": 0.1, "weight_decay": 0.3},
        ),
        ({"dropout": 0.8}, "or less regularisation", {"dropout": 0.1}),
    ],
)
def test_taking_the_advice_lowers_the_validation_loss(settings, said, taken):
    line, before = trained(**settings)
    assert said in line
    assert trained(**settings | taken)[1] < before - 0.02


def test_it_names_the_setting_that_would_have_an_effect():
    assert trained(epochs=0.1)[0].endswith("Raise epochs.")
    assert trained(["epochs"], epochs=0.1, effort=2)[0].endswith(
        "With train.effort 20 it would train for about 5 min."
    )


def test_after_many_epochs_it_asks_for_more_text():
    assert "and more text much more" in trained(epochs=12, embedding=8, units=8)[0]
