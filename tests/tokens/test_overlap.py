import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.tokens import overlap

from support import texts_of

ROWS = st.lists(st.lists(st.integers(UNKNOWN, 5), max_size=7), min_size=1, max_size=8)


def passages(row, length):
    """Each with its first place among the text's targets, which start at 0."""
    whole = (END, *row, END)
    size = min(length, len(whole))
    return [(start - 1, whole[start : start + size]) for start in range(len(whole) - size + 1)]


@settings(max_examples=200)
@given(ROWS, ROWS, st.integers(3, 6), st.integers(1, 40))
def test_the_seen_targets_are_those_that_a_plain_search_finds(train, held_out, length, block):
    known = {run for row in train for _, run in passages(row, length)}
    expected = []
    for row in held_out:
        seen = set()
        for start, run in passages(row, length):
            words = [id for id in run if id != END]
            if run in known and 2 * words.count(UNKNOWN) < len(words):
                seen |= set(range(start, start + len(run)))
        expected += [place in seen for place in range(len(row) + 1)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlap, "BLOCK", block)
        found = overlap._covered(texts_of(train), texts_of(held_out), length)
    assert found.tolist() == expected


def test_a_near_copy_of_a_short_text_is_seen_but_a_shared_phrase_is_not():
    original = list(range(10, 22))
    rows = [[*original[:6], 4], [*original[:6], 4, *original[6:]], [*original[:6], 4, 5, 6, 7]]
    seen = overlap.seen_targets(texts_of([original]), texts_of(rows), 1)
    assert seen.tolist() == [True] * (8 + 14) + [False] * 11
