import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword.project.params import Entry
from nextword.tasks.language import LANGUAGE
from nextword.tasks.language_recipe import choose_recipe

from support import CELLS, ROOT, make_store

TOKENS = st.integers(2, 10**10)
EFFORTS = st.floats(0.001, 10_000)
GIVEN = {
    "embedding": 7,
    "units": 9,
    "dropout": 0.0,
    "epochs": 3,
    "seq_len": 5,
    "batch_tokens": 10**6,
    "learning_rate": 0.123456,
    "weight_decay": 0.0,
}


def work(run):
    return run.epochs * (run.embedding + run.units) ** 2


@given(TOKENS, EFFORTS, st.sets(st.sampled_from(list(GIVEN))))
def test_a_number_wins_and_every_choice_is_one_that_a_user_could_write(tokens, effort, keys):
    numbers = {key: GIVEN[key] for key in keys}
    run = choose_recipe(Entry(cell="gru", effort=effort, **numbers), tokens)
    assert run.model_dump(include=keys) == numbers
    assert run.left_to_auto == []
    assert choose_recipe(Entry(**run.model_dump()), tokens // 2 + 1) == run


@given(TOKENS, EFFORTS)
def test_the_cells_differ_in_nothing_but_their_learning_rate(tokens, effort):
    runs = [choose_recipe(Entry(cell=cell, effort=effort), tokens) for cell in CELLS]
    assert len({run.model_dump_json(exclude={"cell", "learning_rate"}) for run in runs}) == 1


@given(TOKENS, st.floats(1, 1000))
def test_ten_times_the_effort_is_about_ten_times_the_work(tokens, effort):
    less, more = (choose_recipe(Entry(cell="rnn", effort=effort * n), tokens) for n in (1, 10))
    assert work(more) / work(less) == pytest.approx(10, rel=0.3)


def test_more_epochs_of_the_users_own_get_more_regularisation():
    short, long = (choose_recipe(Entry(cell="lstm", epochs=n), 10**6) for n in (1, 20))
    assert short.dropout == 0 < long.dropout
    assert short.weight_decay < long.weight_decay


def test_epochs_that_a_time_budget_will_cut_short_bring_no_more_dropout():
    limited = choose_recipe(Entry(cell="lstm", epochs=1000, max_minutes=1), 10**6)
    assert limited.dropout == choose_recipe(Entry(cell="lstm"), 10**6).dropout


@pytest.mark.parametrize(("tokens", "rate"), [(6000, 0.0002), (30_000, 0.001), (10**6, 0.002)])
def test_the_less_text_there_is_the_less_a_parent_is_moved(tokens, rate):
    assert choose_recipe(Entry(cell="lstm", start_from="parent"), tokens).learning_rate == rate
    assert choose_recipe(Entry(cell="lstm"), tokens).learning_rate == 0.008


def test_the_docs_table_is_the_rules():
    page = (ROOT / "docs/auto.md").read_text()
    keys = re.findall(r"`(\w+)`", re.search(r"^\| Tokens \|.*", page, re.MULTILINE)[0])
    rows = re.findall(r"^\| ([\d,]+) \| ([\d. |]+) \|$", page, re.MULTILINE)
    assert len(rows) > 4
    for tokens, cells in rows:
        stated = dict(zip(keys, map(float, cells.split("|")), strict=True))
        entry = Entry(cell="lstm", effort=stated["effort"])
        assert choose_recipe(entry, int(tokens.replace(",", ""))).model_dump(include=keys) == stated


@pytest.mark.parametrize(("alphabet", "size"), [(26, (32, 256)), (3000, (112, 128))])
def test_letters_get_sizes_of_their_own_but_chinese_characters_those_of_words(
    tmp_path, alphabet, size
):
    text = "".join(chr(0x4E00 + number) for number in range(alphabet))
    store = make_store(tmp_path, [text], [text], [text], tokenizer="characters")
    run = LANGUAGE.settle(Entry(cell="lstm"), store)
    assert (run.embedding, run.units) == size
