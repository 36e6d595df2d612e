import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nextword.corpus.text.codec import END, PAD, START
from nextword.tokens.batching import exact_windows, rounded_up, sample_windows, shuffled_windows

from support import texts_of

LENGTHS = st.lists(st.integers(0, 40), min_size=1, max_size=30)


def numbered(lengths, stream):
    """Every word is different, so that each can be followed."""
    words = iter(range(4, 10**6))
    return texts_of([[next(words) for _ in range(length)] for length in lengths], stream)


def pairs(texts, windows):
    batches = [texts.read(window) for window in windows]
    assert all((batch.inputs != PAD).sum() == len(batch.targets) for batch in batches)
    return sorted(
        pair
        for batch in batches
        for pair in zip(batch.inputs.ravel()[batch.positions], batch.targets, strict=True)
    )


@given(LENGTHS, st.booleans(), st.integers(1, 100), st.integers(1, 50), st.integers(1, 4))
def test_every_target_is_used_once_after_its_own_input(lengths, stream, tokens, seq_len, processes):
    texts = numbered(lengths, stream)
    inputs = [START if word == END and not stream else word for word in texts.ids[:-1]]
    expected = sorted(zip(inputs, texts.ids[1:], strict=True))
    training = list(shuffled_windows(texts, tokens, seq_len, np.random.default_rng(0)))
    shares = [window.share(rank, processes) for window in training for rank in range(processes)]
    assert pairs(texts, shares) == expected
    assert pairs(texts, exact_windows(texts, tokens, seq_len)) == expected
    assert pairs(texts, sample_windows(texts, 10**6, tokens, seq_len)) == expected
    assert all(0 < window.lengths.max() <= seq_len for window in training)


@given(LENGTHS, st.booleans(), st.integers(1, 100), st.integers(1, 50))
def test_a_carried_state_belongs_to_the_words_just_before(lengths, stream, tokens, seq_len):
    texts, before = numbered(lengths, stream), None
    for window in shuffled_windows(texts, tokens, seq_len, np.random.default_rng(0)):
        going_on = window.lengths > 0
        if not window.fresh:
            assert (window.starts == before.starts + before.lengths)[going_on].all()
        elif not stream:
            assert (texts.ids[window.starts] == END).all()
        before = window


def test_similar_lengths_leave_little_padding():
    texts = numbered(np.random.default_rng(0).geometric(1 / 40, 5000), stream=False)
    windows = shuffled_windows(texts, 1024, 32, np.random.default_rng(0))
    assert sum(texts.read(window).inputs.size for window in windows) < 1.1 * texts.size


def test_a_validation_sample_is_about_the_size_asked_for():
    for lengths, stream in (([9] * 5000, False), ([9] * 5000, True), ([25_000] * 2, False)):
        windows = sample_windows(numbered(lengths, stream), 2000, 512, 32)
        assert 1000 <= sum(window.size for window in windows) <= 2500


@given(st.lists(st.lists(st.integers(4, 6), max_size=6), min_size=1, max_size=20))
def test_targets_share_a_context_just_when_their_texts_open_alike(rows):
    openings = [tuple(row[:place]) for row in rows for place in range(len(row) + 1)]
    firsts, same = texts_of(rows).distinct_contexts()
    assert [openings[first] for first in firsts[same]] == openings
    assert len(firsts) == len(set(openings))


@given(st.integers(1, 100_000))
def test_a_length_is_rounded_up_to_three_binary_digits(length):
    rounder = (size for size in range(length, 2 * length) if len(f"{size:b}".rstrip("0")) <= 3)
    assert rounded_up(length) == next(rounder)
