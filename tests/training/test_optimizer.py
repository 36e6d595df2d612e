import numpy as np
import pytest
import torch
from scipy.linalg import fractional_matrix_power

from nextword.model.affixes import Affixes
from nextword.tokens.batching import exact_windows
from nextword.training.optimizer import BETAS, Optimizer, schedule
from nextword.training.word_optimizer import RowGradient, WordOptimizer

from support import random_network, small_run, texts_of

TEXTS = texts_of([[4, 5, 6, 7, 4, 9], [8, 3], [10, 11, 12]])
BATCH = TEXTS.read(next(exact_windows(TEXTS, 100, 10)))
WORDS = "walked talked walker the stalked".split()


def loss_of(network):
    logits = network.logits(network.read(BATCH)[0])
    return torch.nn.functional.cross_entropy(logits, torch.tensor(BATCH.targets), reduction="sum")


def test_all_but_the_word_vectors_take_torchs_adamw_with_clipping():
    run = small_run(clip=0.5, weight_decay=0.3)
    ours, plain = random_network().train(), random_network().train()
    optimizer = Optimizer(ours, run, torch.float32)
    _, *rest = plain.parameters()
    groups = [{"params": [each], "weight_decay": 0.3 * (each.ndim > 1)} for each in rest]
    adamw = torch.optim.AdamW(groups, run.learning_rate / 2, BETAS)
    for scale in (1, 0.001, 10):
        plain.embedding.data.copy_(ours.embedding)
        norm = optimizer.step(scale * loss_of(ours), rate_share=0.5)
        (scale * loss_of(plain)).backward()
        torch.testing.assert_close(norm, torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5))
        adamw.step()
        plain.zero_grad()
    torch.testing.assert_close(list(ours.parameters())[1:], rest)


@pytest.mark.parametrize("sparse", [False, True])
def test_word_vectors_move_as_whole_tables_in_float64_would(sparse):
    random, table, affixes = np.random.default_rng(0), torch.ones(5, 3), Affixes(WORDS, 3)
    optimizer = WordOptimizer(table, affixes)
    # A row for each word's own vector, and then one for each affix, which says who has it.
    owners = np.vstack([np.eye(5), np.eye(len(affixes.vectors))[affixes.of_word].sum(1).T])
    expected, squares, covariance = torch.cat([table, affixes.vectors]).double().numpy(), 0, 0
    for step in range(1, 36):
        gradient = random.normal(0, [1, 3, 0.1], (5, 3)) * (random.random((5, 1)) < 0.7)
        given = torch.tensor(gradient).float()
        table.grad = given.to_sparse(1) if sparse else given
        optimizer.step(RowGradient.take(table), rate=0.01, decay=0.002)

        expected *= 0.998**16 if step % 16 == 0 else 1
        if step < 8 or step % 16 == 0:
            covariance = 0.8 * covariance + 0.2 * gradient.T @ gradient
        relative = 3 * covariance / np.trace(covariance)
        gradient = gradient @ fractional_matrix_power(relative + 0.02 * np.eye(3), -0.5)
        squares = 0.999 * squares + 0.001 * owners @ np.mean(gradient**2, axis=1, keepdims=True)
        expected -= 0.01 * owners @ gradient / (np.sqrt(squares / (1 - 0.999**step)) + 1e-12)
    assert torch.cat([table, affixes.vectors]).numpy() == pytest.approx(expected, abs=1e-4)


def test_the_rate_warms_up_holds_and_falls_to_zero():
    points = [(0, 0), (19, 0.1), (500, 0.3), (900, 0.65), (2000, 1), (2001, 1.2)]
    assert [schedule(*point) for point in points] == pytest.approx([0.05, 1, 1, 0.5, 0, 0])


def test_in_float16_an_overflow_skips_the_step_and_halves_the_scale():
    network = random_network().train()
    before = network.embedding.clone()
    optimizer = Optimizer(network, small_run(), torch.float16)
    optimizer.step(torch.inf * loss_of(network), rate_share=1)
    assert network.embedding.equal(before)
    assert optimizer.scaler.get_scale() == 512
    optimizer.step(loss_of(network), rate_share=1)
    unscaled = random_network().train()
    plain = Optimizer(unscaled, small_run(), torch.float32)
    plain.words[0].state["steps"] += 1
    plain.step(loss_of(unscaled), rate_share=1)
    torch.testing.assert_close(optimizer.adamw.state_dict(), plain.adamw.state_dict())
    torch.testing.assert_close(network.embedding, unscaled.embedding)


def test_frozen_weights_stay_and_a_cleared_gradient_does_no_harm():
    networks = random_network().train(), random_network().train()
    for clears, network in enumerate(networks):
        network.projection.weight.requires_grad_(False)
        optimizer = Optimizer(network, small_run(), torch.float32)
        for _ in range(3):
            optimizer.step(loss_of(network), rate_share=1)
            if clears:
                network.zero_grad()
    assert networks[0].projection.weight.equal(random_network().projection.weight)
    assert not networks[0].embedding.equal(random_network().embedding)
    torch.testing.assert_close(*(network.state_dict() for network in networks))
