"""Reading pairs of texts: from two columns, and from parallel files."""

import gzip
import json

import pytest

from nextword.corpus.normalized import read_rules
from nextword.corpus.text.placeholders import restore_details
from nextword.project.errors import NextwordError

from labelled_corpora import prepared, write_csv
from paired_corpora import pairs, write_parallel

ROWS = pairs(200)


def read(path, **corpus):
    account, splits = prepared(path, "translate", **{"column": "xx", "target": "en"} | corpus)
    return account, {k: [(r["text"], r["target"]) for r in rows] for k, rows in splits.items()}


def test_every_way_to_save_them_gives_the_same_splits(tmp_path):
    _, expected = read(write_parallel(tmp_path / "plain", ROWS))
    assert sorted(pair for rows in expected.values() for pair in rows) == sorted(ROWS)
    windows = write_parallel(tmp_path / "windows", ROWS, "news.xx-en", end="\r\n")
    source, target = sorted(windows.iterdir(), reverse=True)
    source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().rstrip())
    target.with_suffix(".en.gz").write_bytes(gzip.compress(target.read_bytes() + b"\r\n\r\n"))
    target.unlink()
    (windows / "README").write_text("Two files.")
    nested = tmp_path / "nested.jsonl"
    nested.write_text("".join(json.dumps({"t": {"xx": a, "en": b}}) + "\n" for a, b in ROWS))
    bare = tmp_path / "bare.txt"
    bare.write_text("".join(f"{b}\t{a}\tCC-BY\n" for a, b in ROWS))
    assert read(windows)[1] == expected
    assert read(write_csv(tmp_path / "a.csv", ROWS, ("xx", "en")))[1] == expected
    assert read(nested, column="t.xx", target="t.en")[1] == expected
    assert read(bare, column=2, target=1)[1] == expected


def test_files_of_different_lengths_are_refused(tmp_path):
    folder = write_parallel(tmp_path / "in", ROWS)
    with (folder / "corpus.en").open("a") as file:
        file.write("one more\n")
    with pytest.raises(NextwordError, match=r"corpus\.xx has 200 lines and corpus\.en has 201"):
        read(folder)


def test_a_file_with_no_partner_and_unnamed_endings_are_refused(tmp_path):
    folder = write_parallel(tmp_path / "in", ROWS)
    with pytest.raises(NextwordError, match=r"their two endings.*corpus\.en, corpus\.xx"):
        read(folder, column=None, target=None)
    (folder / "more.xx").write_text("eht\n")
    with pytest.raises(NextwordError, match=r"more\.xx has no partner"):
        read(folder)


def test_a_pair_goes_with_either_side_and_the_rest_stay_in_step(tmp_path):
    broken = [("", "no source"), ("no target", " <br> "), ("a " * 6000, "long"), ("null", "None")]
    account, splits = read(write_parallel(tmp_path / "in", broken + ROWS))
    assert "dropped 1 with no text, 1 with no target, 1 over 10,000 characters" in account
    assert {pair for rows in splits.values() for pair in rows} == {*ROWS, ("null", "None")}


def test_a_source_has_one_split_whatever_its_targets(tmp_path):
    twice = ROWS + [(source.upper(), f"{target} again") for source, target in ROWS]
    _, splits = read(write_parallel(tmp_path / "in", twice))
    train, valid, test = ({source.lower() for source, _ in rows} for rows in splits.values())
    assert valid
    assert len(train | valid | test) == len(train) + len(valid) + len(test)


def test_names_give_the_splits(tmp_path):
    for name, rows in {"train": ROWS[:180], "val": ROWS[180:190], "test": ROWS[190:]}.items():
        write_parallel(tmp_path / "in", rows, name)
    assert read(tmp_path / "in")[1]["valid"] == ROWS[180:190]


def test_hidden_details_come_back_in_order():
    original = "An a@example.org, nicht b@example.org: 030 1234 5678"
    restored = restore_details("<number>: to <email>, not <email> or <url>", original)
    assert restored == "030 1234 5678: to a@example.org, not b@example.org or <url>"


WORDS = [(source.split()[-1], target.split()[-1]) for source, target in pairs(800)[::4]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (ROWS, ("subwords", "subwords")),
        (WORDS, ("characters", "characters")),
        ([(word, " ".join(other)) for word, other in WORDS], ("characters", "subwords")),
        ([(text, text.split()[0]) for text, _ in ROWS], ("subwords", "subwords")),
        (
            [(f"今日は{n}日", text) for n, (_, text) in enumerate(ROWS)],
            ("subwords", "subwords"),
        ),
    ],
    ids=["sentences", "spelling", "sounds", "a word for a sentence", "no spaces"],
)
def test_auto_reads_lone_words_by_their_characters(tmp_path, rows, expected):
    read(write_parallel(tmp_path / "in", rows))
    rules = read_rules(tmp_path / "normalized")
    assert (rules.tokenizer, rules.of_target.tokenizer) == expected


@pytest.mark.parametrize(("case", "lowers"), [(str.lower, True), (str.title, False)])
def test_a_model_lowers_its_input_only_if_neither_side_has_a_capital(tmp_path, case, lowers):
    read(write_parallel(tmp_path / "in", [(a.lower(), case(b)) for a, b in ROWS]))
    assert read_rules(tmp_path / "normalized").lowercase == lowers
