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
    ("rnn", "default"): [32.874, 8.2045, 10.4656, 9.079],
    ("rnn", "stream, deep, dropout"): [39.336, 7.4129, 9.277, 8.4193],
    ("rnn", "untied, full, clipped"): [34.0194, 9.7385, 10.7774, 9.7515],
    ("gru", "default"): [34.4753, 7.8034, 9.5218, 8.1106],
    ("gru", "stream, deep, dropout"): [42.9266, 8.2004, 9.6013, 9.0031],
    ("gru", "untied, full, clipped"): [34.2949, 9.9245, 10.989, 9.6706],
    ("lstm", "default"): [35.9655, 7.2364, 9.1555, 7.9005],
    ("lstm", "stream, deep, dropout"): [36.6631, 8.4062, 9.3905, 8.6271],
    ("lstm", "untied, full, clipped"): [33.7349, 9.8051, 10.9872, 9.6858],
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
