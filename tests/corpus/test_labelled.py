import json
from collections import Counter

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword import NextwordError
from nextword.corpus.text.words import FEATURES, features_of, offsets_of, split_words, words_to_tag
from nextword.project.params import VocabParams
from nextword.project.params_file import validate
from nextword.tokens.labelled_store import build_labelled_store
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

from labelled_corpora import prepared, reviews, tagged, write_conll, write_csv

REVIEWS, TAGGED = reviews(200), tagged(200)


def rows_of(splits):
    return [tuple(row.values()) for rows in splits.values() for row in rows]


def in_splits(folder, name, text):
    """The same file as every split, so that all of it is kept."""
    (folder / "corpus").mkdir()
    for split in ("train", "valid", "test"):
        (folder / "corpus" / f"{split}{name}").write_text(text)
    return folder / "corpus"


def test_every_table_format_gives_the_same_splits(tmp_path):
    expected = prepared(write_csv(tmp_path / "a.csv", REVIEWS))[1]
    nested = ({"body": text, "meta": {"Stars": label}} for text, label in REVIEWS)
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, nested)))
    names = sorted({label for _, label in REVIEWS})
    table = pa.table(
        {"text": [t for t, _ in REVIEWS], "label": [names.index(x) for _, x in REVIEWS]}
    )
    described = json.dumps({"info": {"features": {"label": {"names": names}}}})
    pq.write_table(
        table.replace_schema_metadata({"huggingface": described}), tmp_path / "a.parquet"
    )
    book = openpyxl.Workbook()
    for row in [("My reviews",), (), ("mood", "review"), *(each[::-1] for each in REVIEWS)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    write_csv(tmp_path / "bare.csv", REVIEWS, header=None)
    assert prepared(tmp_path / "a.jsonl", column="body", target="meta.stars")[1] == expected
    assert prepared(tmp_path / "a.parquet")[1] == expected
    assert prepared(tmp_path / "a.xlsx", target="Mood")[1] == expected
    assert prepared(tmp_path / "bare.csv", header=False, target=2)[1] == expected


@pytest.mark.parametrize("a_file_each", [True, False])
def test_a_folder_for_each_class(tmp_path, a_file_each):
    for number, (text, label) in enumerate(REVIEWS):
        (folder := tmp_path / "corpus" / ("train", "test")[number % 2] / label).mkdir(
            parents=True, exist_ok=True
        )
        with (folder / f"{number * a_file_each}.txt").open("a") as file:
            file.write(text.replace(" ", "\n", a_file_each) + "\n")
    assert set(rows_of(prepared(tmp_path / "corpus")[1])) == set(REVIEWS)


def test_a_file_sorted_by_label_has_the_same_splits(tmp_path):
    one, other = (
        prepared(write_csv(tmp_path / "a.csv", rows))[1]
        for rows in (REVIEWS, sorted(REVIEWS, key=lambda row: row[1]))
    )
    assert all(sorted(map(str, one[split])) == sorted(map(str, other[split])) for split in one)


def test_spellings_of_one_class_are_joined_and_rows_without_one_are_counted(tmp_path):
    spellings = ["1.0", "1.0e+00", " １", "Spam", "spam ", "Spam", "1.1", "1.10", "", "NaN"]
    rows = [(text, spellings[n % 10]) for n, (text, _) in enumerate(REVIEWS)]
    account, splits = prepared(write_csv(tmp_path / "a.csv", [*rows, ("", "1")]))
    assert Counter(label for _, label in rows_of(splits)) == {
        "1": 60,
        "Spam": 60,
        "1.1": 20,
        "1.10": 20,
    }
    assert "'1.0' as '1', '1.0e+00' as '1', '１' as '1', 'spam' as 'Spam'" in account
    assert "dropped 1 with no text, 40 with no label" in account


def test_copies_share_a_split_and_a_rare_class_is_trained_on(tmp_path):
    rare = [(f"odd one {n}", f"rare {n}") for n in range(40)]
    disputed = [(text.upper(), "other") for text, _ in REVIEWS] + [(REVIEWS[0][0], "other")]
    account, splits = prepared(write_csv(tmp_path / "a.csv", REVIEWS + rare + disputed))
    train, valid, test = ({row["text"].lower() for row in rows} for rows in splits.values())
    assert (train & valid, train & test, valid & test) == (set(), set(), set())
    assert {text for text, _ in rare} <= train
    assert "1 texts have more than one label" in account


def test_a_class_seen_only_in_the_test_split_is_kept_and_named(tmp_path):
    write_csv(tmp_path / "corpus/train.csv", REVIEWS)
    write_csv(tmp_path / "corpus/test.csv", [("so new", "novel"), ("a b", "kind")])
    account, splits = prepared(tmp_path / "corpus")
    assert len(splits["test"]) == 2
    assert "no model can give novel, which training never has: 1 test" in account


@pytest.mark.parametrize(
    ("header", "label", "settings", "cause"),
    [
        ("text,id", str, {}, "a different value in nearly every row"),
        ("text,label", lambda n: "x", {}, "every label to train on is x"),
        ("text,label", lambda n: "", {}, "too few texts with a label.*200 with no label"),
        ("text,label", str, {"target": "lable"}, "no column 'lable'; it has: text, label"),
        ("text,label", str, {"column": 1, "target": "text"}, "the text's own column"),
        ("label,id", str, {"target": "label"}, "has no text column"),
        ("text,a,b", str, {}, r"set corpus.target \(TARGET= for make\) to a column of a.csv: a, b"),
    ],
)
def test_a_target_that_is_no_class_gets_one_line(tmp_path, header, label, settings, cause):
    rows = [(text, label(n)) for n, (text, _) in enumerate(REVIEWS)]
    with pytest.raises(NextwordError, match=cause):
        prepared(write_csv(tmp_path / "a.csv", rows, header.split(",")), **settings)
    assert not (tmp_path / "normalized").exists()


CONLLU = """# sent_id = 1
# text = We can't go, 10 000
1\tWe\twe\tPRON\tPRP\t_\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tMD\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_
3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_
4\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_
5\t10 000\t10 000\tNUM\tCD\t_\t4\tobj\t_\t_
"""


@pytest.mark.parametrize(
    ("target", "tags"),
    [(None, "PRON AUX PART SYM NUM"), ("XPOS", "PRP MD RB NN CD"), (5, "PRP MD RB NN CD")],
)
def test_conllu_has_its_words_and_neither_ranges_nor_empty_nodes(tmp_path, target, tags):
    (row,) = prepared(in_splits(tmp_path, ".conllu", CONLLU), "tag", target=target)[1]["test"]
    assert (row["words"], row["tags"]) == (["We", "ca", "n't", "#", "10 000"], tags.split())


@pytest.mark.parametrize("gap", [" ", "\t"])
@pytest.mark.parametrize(
    "tags", ["I-X I-X B-X O I-Y", "B-X I-X B-X O B-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y"]
)
def test_every_scheme_gives_the_same_spans_and_no_token_is_lost(tmp_path, tags, gap):
    words = ["#", "#tag", "<b>", "a@b.org", "1"]
    rows = (gap.join(cells) for cells in zip(words, "abcde", tags.split(), strict=True))
    text = "\n".join(["-DOCSTART- -X- O", "", *rows, "\t", f"1{gap}CD{gap}O", ""])
    first, second = prepared(in_splits(tmp_path, ".txt", text), "tag")[1]["test"]
    assert (first["words"], first["tags"]) == (words, "B-X I-X B-X O B-Y".split())
    assert second["words"] == ["1"]


def test_lists_in_json_and_parquet_give_the_same_as_conll(tmp_path):
    expected = prepared(write_conll(tmp_path / "a.tsv", TAGGED, "\t"), "tag")[1]
    rows = [{"id": n, "tokens": words, "ner": tags} for n, (words, tags) in enumerate(TAGGED)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    names = sorted({tag for _, tags in TAGGED for tag in tags})
    table = pa.Table.from_pylist(
        [row | {"ner": list(map(names.index, row["ner"]))} for row in rows]
    )
    described = json.dumps({"info": {"features": {"ner": {"feature": {"names": names}}}}})
    pq.write_table(
        table.replace_schema_metadata({"huggingface": described}), tmp_path / "a.parquet"
    )
    assert prepared(tmp_path / "a.jsonl", "tag")[1] == expected
    assert prepared(tmp_path / "a.parquet", "tag", target="ner")[1] == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            ".jsonl",
            '{"tokens": ["a"], "tags": ["X"]}\n{"tokens": ["a", "b"], "tags": ["X"]}',
            "row 2: it has 2 tokens, but 1 tags",
        ),
        (
            ".conll",
            "a X\nb Y\n\nc X\nd\ne X\n",
            "line 5: this word has no tag",
        ),
        (
            ".conll",
            "a X\nNew York Y\nb Y\n",
            "line 2: this row has 3 columns, and the others have 2",
        ),
        (".conll", "a B-X\nb I-X\nc 0\n", "most tags mark spans, but not '0'"),
        (".csv", "text,label\na b,c\n", "is a table, but tags come in CoNLL-U"),
    ],
)
def test_a_row_whose_lengths_differ_is_named(tmp_path, name, text, cause):
    with pytest.raises(NextwordError, match=cause):
        prepared(in_splits(tmp_path, name, text), "tag")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"model": {"bidirectional": True}}, "would see the very word that it is to predict"),
        (
            {"models": {"a": {"cell": "gru", "bidirectional": True}}},
            "models.a.bidirectional is set",
        ),
        ({"corpus": {"target": "stars"}}, "use the preset classify, tag"),
        ({"task": "tag", "normalize": {"stream": True}}, "the task tag has no use for it"),
        ({"normalize": {"tokenizer": "auto"}}, "only a translator chooses its own"),
        ({"task": "fax"}, "should be 'language', 'classify', 'tag' or"),
    ],
)
def test_a_setting_that_the_task_cannot_heed_is_refused(values, cause):
    with pytest.raises(NextwordError, match=cause):
        validate(values, "params.yaml")


def test_words_are_parted_as_treebanks_do_unless_the_corpus_keeps_them_whole():
    text = "Mr. Ng didn't pay $1,000.50 (see a.com/x)... नमस्ते 你好 it's no."
    words = words_to_tag(text, {"mr.", "no."})
    assert (
        "|".join(words) == "Mr.|Ng|did|n't|pay|$|1,000.50|(|see|a.com/x|)|...|नमस्ते|你|好|it|'s|no|."
    )


@given(st.text() | st.text("an't’.,1 -é😀"))
def test_no_visible_character_is_lost_and_every_word_has_room_for_its_features(text):
    visible = "".join(text.split())
    assert "".join(split_words(text)) == visible
    assert "".join(text[a:b] for a, b in offsets_of(words_to_tag(text, {"a."}), text)) == visible
    assert all(len(features_of(word, True)) <= FEATURES for word in (visible, visible * 9))


def test_a_sample_has_every_class_though_the_labels_take_turns():
    sample = Worded.of([["a"]] * 1000, ["x", "y"] * 500).sample(500)
    assert len(sample) == 500
    assert 0.4 < sample.labels.mean() < 0.6


def test_a_rare_mark_for_no_label_is_none_and_a_common_one_is_a_class(tmp_path):
    marks = ["?", "#REF!", "None", *["NA"] * 50]
    rows = [
        (text, marks[n] if n < len(marks) else label) for n, (text, label) in enumerate(REVIEWS)
    ]
    account, splits = prepared(write_csv(tmp_path / "a.csv", rows))
    assert {label for _, label in rows_of(splits)} == {"NA", "kind", "cold", "near"}
    assert "took '?', 'None' for no label\ntook 'NA' for a class" in account
    assert "dropped 3 with no label" in account


def test_a_split_with_no_labels_is_named(tmp_path):
    write_csv(tmp_path / "corpus/train.csv", REVIEWS)
    write_csv(tmp_path / "corpus/test.csv", [("so new", "")])
    with pytest.raises(NextwordError, match=r"test\.csv has no text with a label"):
        prepared(tmp_path / "corpus")


def test_raw_text_is_parted_as_the_corpus_is(tmp_path):
    text = "@ann B-Person\n@bo I-person\nwell O\n- O\nmet O\n#x B-Person\n\nMr. O\nMr. O\n"
    rows = prepared(in_splits(tmp_path, ".conll", text), "tag")[1]["train"]
    assert rows[0]["tags"][:2] == ["B-Person", "I-Person"]
    build_labelled_store("tag", tmp_path / "normalized", tmp_path / "tokens", VocabParams())
    found = Vocabulary.load(tmp_path / "tokens").words_to_label("(@cy, Mr. Far-off #new).", "tag")
    assert "|".join(found) == "(|@cy|,|Mr.|Far|-|off|#new|)|."
