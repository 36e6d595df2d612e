import math

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.project.errors import NextwordError
from nextword.project.params import VocabParams
from nextword.tokens.spelling import Spelling
from nextword.tokens.store import build_store, load_store, training_data_hash

from support import make_store, write_normalized

TRAIN = ["b a c", "a b d", "a e e"]


@pytest.mark.parametrize(
    ("limits", "words", "reason"),
    [
        (VocabParams(), ["a", "b", "e"], "limited by min_count 2"),
        (VocabParams(max_word=6), ["a", "b"], "limited by max_word 6"),
        (VocabParams(min_count=1), ["a", "b", "e", "c", "d"], "neither max_word nor min_count"),
    ],
)
def test_the_vocabulary_is_the_commonest_training_words(tmp_path, limits, words, reason):
    normalized = write_normalized(tmp_path / "n", TRAIN, ["z z z z"], ["z z z z"])
    assert reason in build_store(normalized, tmp_path / "t", limits)
    vocabulary = load_store(tmp_path / "t").vocabulary
    assert vocabulary.words == ["<pad>", "<start>", "<end>", "<unk>", *words]
    assert vocabulary.counts.sum() == 12


def test_only_unk_acts_as_a_control_token(tmp_path):
    store = make_store(tmp_path, ["<end> <unk>"], ["<end> <pad> <start> <unk>"], ["x"])
    assert store.valid.ids.tolist() == [END, 4, UNKNOWN, UNKNOWN, UNKNOWN, END]


@settings(max_examples=25)
@given(st.lists(st.lists(st.text("abé字<>", min_size=1, max_size=3), max_size=6)), st.booleans())
def test_texts_come_back_from_the_store(tmp_path_factory, rows, drop_empty):
    rows = [["a"], *(row for row in rows if row or not drop_empty)]
    texts = [" ".join(row) for row in rows]
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nextword.corpus.cleaning.BATCH_CHARACTERS", 60)
        store = make_store(folder, texts, texts, texts, drop_empty=drop_empty)
    stored = pq.read_table(folder / "tokens/test.parquet")["ids"].to_pylist()
    words = store.vocabulary.words
    assert [[words[word] for word in row] for row in stored] == [[*row, "<end>"] for row in rows]
    assert store.train.ids[1:].tolist() == [word for row in stored for word in row]


@pytest.mark.parametrize("name", ["train.parquet", "vocab.parquet", "config.json", "rules.json"])
def test_a_truncated_store_is_a_clear_error(tmp_path, name):
    make_store(tmp_path, TRAIN, TRAIN, TRAIN)
    path = tmp_path / "tokens" / name
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(NextwordError, match="tokens is not a whole nextword token store"):
        load_store(tmp_path / "tokens")


def test_a_vocabulary_from_another_store_is_a_clear_error(tmp_path):
    make_store(tmp_path / "a", TRAIN, TRAIN, TRAIN)
    make_store(tmp_path / "b", ["p q r s t u v"], TRAIN, TRAIN)
    (tmp_path / "b/tokens/vocab.parquet").replace(tmp_path / "a/tokens/vocab.parquet")
    with pytest.raises(NextwordError, match=r"vocab\.parquet is damaged or belongs"):
        load_store(tmp_path / "a/tokens")


def test_spelling_costs_what_a_hand_calculation_says():
    # Fitted on "ab": three bigrams, each seen once, smoothed by unigrams of (1 + 1) / (3 + 256).
    spelling = Spelling.fit(["ab"])
    assert spelling.costs(["ab", "ab"]).sum() == pytest.approx(-6 * math.log((1 + 2 / 259) / 2))
    assert spelling.costs(["z"]).sum() == pytest.approx(-math.log(1 / 259 / 2) - math.log(2 / 259))
    assert spelling.costs([]).sum() == 0


def test_words_that_never_recur_are_pointed_to_the_character_tokenizer(tmp_path):
    with pytest.raises(NextwordError, match=r"set normalize\.tokenizer to characters"):
        make_store(tmp_path, ["ann", "bo", "cy"], ["di"], ["ed"], VocabParams())


def test_the_test_split_is_no_part_of_the_training_data(tmp_path):
    hashes = []
    for valid, test in (("a", "a"), ("a", "b"), ("b", "a")):
        make_store(tmp_path, TRAIN, [valid], [test])
        hashes.append(training_data_hash(tmp_path / "tokens"))
    assert hashes[0] == hashes[1] != hashes[2]
