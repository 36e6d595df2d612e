"""A refactor may not move these figures, up or down. A change of recipe records new ones."""

import pytest

from support import CELLS, fit, make_store, sentences, small_run

SETUPS = {
    "default": ({}, {}),
    "stream, deep, dropout": (
        {"stream": True},
        {"layers": 2, "connection": "dense", "dropout": 0.2},
    ),
    "untied, full, clipped": ({}, {"tied": False, "softmax": "full", "clip": 0.1}),
}
# The training perplexity at the first point and the last, then each epoch's on validation.
RECORDED = {
    ("rnn", "default"): [32.874, 8.2054, 10.4663, 9.08],
    ("rnn", "stream, deep, dropout"): [39.2611, 7.7461, 8.815, 7.9908],
    ("rnn", "untied, full, clipped"): [34.0194, 9.7392, 10.7777, 9.752],
    ("gru", "default"): [34.4753, 7.8037, 9.5225, 8.1108],
    ("gru", "stream, deep, dropout"): [42.7178, 7.7539, 9.5348, 9.0176],
    ("gru", "untied, full, clipped"): [34.2949, 9.925, 10.9896, 9.6711],
    ("lstm", "default"): [35.9654, 7.2367, 9.1555, 7.9008],
    ("lstm", "stream, deep, dropout"): [36.4741, 7.2265, 9.1988, 8.4007],
    ("lstm", "untied, full, clipped"): [33.7349, 9.8053, 10.9874, 9.6863],
}


def measure(folder, cell, setup):
    rules, changes = SETUPS[setup]
    # Rare words too, or the sampled softmax would have every word in every step.
    lines = [f"{line} w{number * number % 401}" for number, line in enumerate(sentences(330))]
    store = make_store(folder, lines[:300], lines[300:], lines[300:], **rules)
    run = small_run(cell=cell, embedding=8, units=12, seq_len=8, mixed_precision=False, **changes)
    curve = fit(store, run)[1].curve
    valid = filter(None, (point.valid_perplexity for point in curve))
    return [curve[0].train_perplexity, curve[-1].train_perplexity, *valid]


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("cell", CELLS)
def test_training_gives_the_recorded_losses(tmp_path, cell, setup):
    assert measure(tmp_path, cell, setup) == pytest.approx(RECORDED[cell, setup], rel=2e-4)
