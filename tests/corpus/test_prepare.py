import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextword.corpus.cleaning import pieces
from nextword.corpus.identity import locate
from nextword.corpus.prepare import prepare_corpus
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams, NormalizeParams

from support import read_normalized, sentences

LINES = [f"text number {number}" for number in range(2000)]


def prepare(folder, files, corpus=None, **rules):
    for name, lines in files.items():
        (folder / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "raw" / name).write_text("\n".join(lines))
    rules = NormalizeParams(**rules)
    account = prepare_corpus(folder / "raw", corpus or CorpusParams(), rules, folder / "out")
    return read_normalized(folder / "out"), account


def test_splits_are_90_5_5_and_lose_nothing(tmp_path):
    splits, _ = prepare(tmp_path, {"a.txt": LINES})
    assert sorted(splits["train"] + splits["valid"] + splits["test"]) == sorted(LINES)
    assert [len(texts) for texts in splits.values()] == pytest.approx([1800, 100, 100], abs=30)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(LINES) | st.text("abc ,"), max_size=50), st.randoms())
def test_new_text_and_new_order_move_no_old_text(tmp_path_factory, extra, random):
    before, _ = prepare(tmp_path_factory.mktemp("a"), {"a.txt": LINES[:300]})
    lines = LINES[:300] + [line.upper() for line in extra]
    random.shuffle(lines)
    after, _ = prepare(tmp_path_factory.mktemp("b"), {"a.txt": lines})
    assert all(set(before[split]) <= set(after[split]) for split in before)
    assert sum(len(set(texts)) for texts in after.values()) == len(set().union(*after.values()))


def test_every_record_is_accounted_for_and_no_passage_swamps_a_split(tmp_path):
    clean, _ = prepare(tmp_path, {"a.txt": LINES})
    rows = [*LINES, None, "?!", "", *[clean["test"][0]] * 3000]
    splits, account = prepare(tmp_path / "b", {"a.jsonl": [json.dumps({"t": row}) for row in rows]})
    assert splits == clean
    assert account.splitlines()[-1].startswith(
        "read 5,003 texts; dropped 1 with no text, 2 with no words, "
        "3,000 repeats of a held-out text; kept 2,000 ("
    )


def test_a_stream_is_split_into_blocks_in_order(tmp_path):
    splits, account = prepare(tmp_path, {"a.txt": LINES}, stream=True)
    assert splits["train"] + splits["valid"] + splits["test"] == LINES
    assert len(splits["valid"]) == pytest.approx(100, abs=5)
    assert "warning" not in account


@pytest.mark.parametrize("stream", [False, True])
def test_many_batches_in_other_processes_give_the_same_result(tmp_path, monkeypatch, stream):
    files = {"a.txt": [*LINES, "", *LINES[:500]]}
    at_once = prepare(tmp_path, files, stream=stream)
    monkeypatch.setattr("nextword.corpus.cleaning.BATCH_CHARACTERS", 3000)
    assert prepare(tmp_path, files, stream=stream) == at_once


def test_a_stream_that_ends_in_repeats_says_so(tmp_path):
    _, account = prepare(tmp_path, {"a.txt": LINES + ["same again"] * 3000}, stream=True)
    assert "of the test split repeats its own texts" in account


@pytest.mark.parametrize(
    "names",
    [
        ("ptb.train.txt", "ptb.valid.txt", "ptb.test.txt"),
        ("train/a.txt", "dev/a.txt", "test/a.txt"),
        ("Train-00.txt", "validation-00.txt", "test-00.txt"),
        ("train/test-of-time.txt", "valid/test.txt", "test/night-train.txt"),
        ("en_ewt-ud-train.txt", "en_ewt-ud-dev.txt", "en_ewt-ud-test.txt"),
        ("train-00000-of-00001-ab1c", "dev-00000-of-00001-dd2e", "test-00000-of-00001-f3aa"),
        ("trainset.txt", "devset.txt", "testset.txt"),
        ("newsTrain.txt", "newsDev.txt", "newsTest.txt"),
        ("test/train.txt", "test/valid.txt", "test/test.txt"),
    ],
)
def test_given_splits_are_used_as_given(tmp_path, names):
    content = (["a", "", "b"], ["a", "a"], ["c"])
    splits, account = prepare(tmp_path, dict(zip(names, content, strict=True)), drop_empty=False)
    assert tuple(splits.values()) == content
    assert "names give the splits (" in account


@pytest.mark.parametrize("third", [[], ["river.txt"]])
def test_titles_that_hold_a_splits_word_are_an_ordinary_corpus(tmp_path, third):
    names = ["train_station.txt", "driving_test.txt", *third]
    files = {name: LINES[place :: len(names)] for place, name in enumerate(names)}
    splits, account = prepare(tmp_path, files)
    assert set(splits["test"]) == set(prepare(tmp_path / "b", {"a.txt": LINES})[0]["test"])
    assert "taken for titles" in account


def test_the_examples_show_both_forms_and_no_private_detail(tmp_path):
    prepare(tmp_path, {"a.txt": [f"Call 555-010-4477, No. {number}!" for number in range(200)]})
    first = json.loads((tmp_path / "out/account.json").read_text())["examples"][0]
    assert (first["original"], first["normalized"]) == (
        "Call <number>, No. 0!",
        "call <number> no 0",
    )


@pytest.mark.parametrize("stream", [False, True])
def test_a_missing_valid_split_is_taken_from_train(tmp_path, stream):
    splits, _ = prepare(tmp_path, {"train.txt": LINES, "test.txt": ["given"]}, stream=stream)
    assert splits["test"] == ["given"]
    assert sorted(splits["train"] + splits["valid"]) == sorted(LINES)


def test_a_text_with_a_placeholder_has_the_same_split_for_any_tokeniser(tmp_path):
    lines, found = [f"see (www.a.org) for {number}" for number in range(300)], []
    for tokenizer in ("whitespace", "subwords"):
        (folder := tmp_path / tokenizer).mkdir()
        splits, _ = prepare(folder, {"a.txt": lines}, tokenizer=tokenizer, strip_punctuation=False)
        found.append([text.split()[-1] for text in splits["test"]])
    assert found[0] == found[1]


def test_a_stray_file_among_given_splits_is_not_guessed_at(tmp_path):
    with pytest.raises(NextwordError, match=r"but also extra\.txt"):
        prepare(tmp_path, {"train.txt": LINES, "test.txt": LINES, "extra.txt": LINES})


def test_a_page_and_a_line_of_japanese_among_english_do_no_harm(tmp_path):
    page = ["<style>", "p {color: red}", "</style>", "<p>some", "words</p>"]
    splits, _ = prepare(
        tmp_path, {"0.txt": ["今日は天気がいいですね"], "a.html": page, "b.txt": LINES}
    )
    assert set().union(*splits.values()) - set(LINES) == {"今日は天気がいいですね", "some words"}


def test_a_book_on_one_line_is_cut_and_loses_no_word(tmp_path):
    book = " ".join(sentences(4000))
    splits, _ = prepare(tmp_path, {"book.txt": [book]})
    words = " ".join(text for texts in splits.values() for text in texts).split()
    assert sorted(words) == sorted(book.split())


@given(st.lists(st.integers(1, 999), max_size=60))
def test_pieces_join_up_again(lengths):
    text = " ".join("x" * length for length in lengths)
    assert " ".join(pieces(text)) == text


def test_a_text_is_cut_into_sentences_but_not_at_an_abbreviation(tmp_path):
    lines = [f"Dr. Li has {number} cats. Has she {number}? Yes, {number}!" for number in range(99)]
    splits, account = prepare(tmp_path, {"a.txt": lines}, CorpusParams(sentences=True))
    assert {"dr li has 7 cats", "has she 7", "yes 7"} <= set().union(*splits.values())
    assert "read 99 texts, cut into 297" in account


@pytest.mark.parametrize(
    "line", ["今天的天气很好，我们去公园散步。", "วันนี้อากาศดีมากเราไปเดินเล่นที่สวน"]
)
def test_text_without_spaces_is_pointed_to_the_character_tokenizer(tmp_path, line):
    files = {"a.txt": [f"{line}{number}" for number in range(200)]}
    with pytest.raises(NextwordError, match=r"set normalize\.tokenizer to characters"):
        prepare(tmp_path, files)
    assert prepare(tmp_path, files, tokenizer="characters")[0]["train"]


def test_chinese_that_is_already_segmented_is_accepted(tmp_path):
    splits, _ = prepare(tmp_path, {"a.txt": [f"今天 天气 很 好 {number}" for number in range(200)]})
    assert sum(map(len, splits.values())) == 200


@pytest.mark.parametrize("lines", [[], ["one", "two"]])
@pytest.mark.parametrize("stream", [False, True])
def test_a_corpus_too_small_to_split_says_so_and_writes_nothing(tmp_path, lines, stream):
    with pytest.raises(NextwordError, match="too small to split"):
        prepare(tmp_path, {"a.txt": lines}, stream=stream)
    assert [path.name for path in tmp_path.iterdir()] == ["raw"]


def test_a_corpus_must_exist_and_lie_outside_the_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("data/raw", "data/example"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "mine.txt").touch()
    with pytest.raises(NextwordError, match=r"does not exist; in .*raw there is: mine\.txt"):
        locate("data/raw/mien.txt")
    for path in ("data/example/mine.txt", "data", "."):
        with pytest.raises(NextwordError, match="which the pipeline deletes"):
            locate(path)


def test_a_name_that_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~diary.txt").touch()
    assert locate("~diary.txt") == tmp_path / "~diary.txt"


def test_a_corpus_that_dvc_has_yet_to_fetch_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shared-corpus.dvc").touch()
    with pytest.raises(NextwordError, match="run `dvc pull`"):
        locate("shared-corpus/a.txt")
