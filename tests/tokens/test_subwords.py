import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nextword.corpus.text.codec import UNKNOWN
from nextword.project.errors import NextwordError
from nextword.project.params import VocabParams

from support import PROSE, make_store, prose, prose_store

NO_RULES = dict.fromkeys(("strip_html", "placeholders", "compose", "collapse_spaces"), False)
AWKWARD = ["▁", " ", "\n", "\t", "\r", "\0", "<unk>", "<end>", "<url>", "<0x41>", "the", "\ufffd"]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=12).map("".join)


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    return prose_store(tmp_path_factory.mktemp("raw"), **NO_RULES).vocabulary


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    return prose_store(tmp_path_factory.mktemp("prose")).vocabulary


@given(TEXTS)
@example(" a  b\n\n c ")
def test_with_the_rules_off_decoding_gives_back_what_was_encoded(raw, text):
    ids = raw.to_ids(text)
    assert raw.to_text(ids) == text
    assert UNKNOWN not in ids or "<unk>" in text


@given(st.lists(st.sampled_from(["The", "fox,", "“Zoë”", "3.50", "🙂", "\n", "  "]), max_size=9))
def test_pieces_make_the_words_that_spaces_part(vocabulary, words):
    text = " ".join(words)
    assert vocabulary.units(vocabulary.to_ids(text)) == text.split()


def test_max_word_is_the_size_and_a_common_word_is_one_piece(vocabulary):
    assert len(vocabulary) == 400
    assert vocabulary.split("The clever quokka") == [" The", " clever", " quokka"]


def test_a_placeholder_is_one_piece_and_keeps_its_spacing(vocabulary):
    assert vocabulary.split("a@b.org (www.x.org).")[0] == " <email>"
    assert vocabulary.to_text(vocabulary.to_ids("a@b.org (www.x.org).")) == "<email> (<url>)."


def test_held_out_text_has_no_say_and_another_process_gives_the_same_bytes(tmp_path):
    prose_store(tmp_path / "one")
    make_store(tmp_path, prose(600), ["zebra " * 999], ["z"], VocabParams(max_word=400), **PROSE)
    script = (
        "from nextword.tokens.store import *;"
        "build_store(Path('normalized'), Path('tokens'), VocabParams(max_word=400))"
    )
    subprocess.check_call([sys.executable, "-c", script], cwd=tmp_path)
    for name in ("sentencepiece.model", "vocab.parquet", "train.parquet"):
        one, other = (folder / "tokens" / name for folder in (tmp_path, tmp_path / "one"))
        assert one.read_bytes() == other.read_bytes()


def test_a_script_with_more_characters_than_there_is_room_for_needs_no_setting(tmp_path):
    lines = ["".join(chr(0x4E00 + (n * k) % 3000) for k in range(30)) + "。" for n in range(400)]
    store = make_store(tmp_path, lines, lines[:1], lines[:1], VocabParams(max_word=600), **PROSE)
    assert len(store.vocabulary) <= 600
    assert store.vocabulary.to_text(store.vocabulary.to_ids(lines[7])) == lines[7]


def test_a_large_corpus_is_sampled_from_end_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr("nextword.tokens.fit_subwords.SAMPLE_CHARACTERS", 1000)
    lines = ["an early word"] * 500 + ["some zebras"] * 500
    store = make_store(tmp_path, lines, ["a"], ["a"], VocabParams(max_word=400), **PROSE)
    assert store.vocabulary.split("early zebras") == [" early", " zebras"]


def test_too_small_a_size_is_named(tmp_path):
    with pytest.raises(NextwordError, match="max_word is 100, but subwords need 300"):
        make_store(tmp_path, ["a"], ["a"], ["a"], VocabParams(max_word=100), **PROSE)
