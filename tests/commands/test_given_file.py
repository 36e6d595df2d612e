"""`score` on tables, and `evaluate`."""

import csv
import datetime
import gzip
import io
import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import nextword
from nextword.model.folder import TrainedModel, save_model

from support import NEXTWORD, make_store, random_network, records, sentences

ROWS = pd.DataFrame(
    {
        "id": [1, 2, 3],
        "review": ['The fox, "a" judge\nfollows', None, "=a quokka"],
        "targets": ["x", "-2", "=1+1"],
    }
)
WRITERS = {
    "a.csv": lambda path: ROWS.to_csv(path, index=False),
    "a.csv.gz": lambda path: ROWS.to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
    "a.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "a.json": ROWS.to_json,
    "b.json": lambda path: Path(path).write_text(json.dumps(ROWS.to_dict("list"))),
    "a.parquet": ROWS.to_parquet,
    "a.xlsx": lambda path: ROWS.replace("=", "", regex=True).to_excel(path, index=False),
}


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {
        "one": {},
        "two": {},
        "letters": {"tokenizer": "characters", "stream": True},
        "cased": {"lowercase": False},
    }
    for name, rules in settings.items():
        vocabulary = make_store(
            tmp_path, sentences(50), ["a"], ["a &amp;lt; b"], **rules
        ).vocabulary
        network = random_network("gru" if name == "two" else "lstm", len(vocabulary))
        save_model(TrainedModel(network, vocabulary), tmp_path / name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_tables_rows_come_back_with_their_other_columns(command, name):
    WRITERS[name](name)
    found = records(command("score", "one", name, "--column", "review"))
    expected = nextword.load("one").score_all(ROWS.review.fillna(""))
    assert [row["log_probability"] for row in found] == pytest.approx(
        [each.log_probability for each in expected], abs=1e-4
    )
    assert [str(row["id"]) for row in found] == ["1", "2", "3"]
    assert (found[0]["targets"], found[0]["input_targets"]) == (6, "x")
    assert type(found[0]["id"]) is (int if "json" in name or name == "a.parquet" else str)


def test_a_table_as_tsv_has_a_header_and_stays_text(command):
    WRITERS["a.csv"]("a.csv")
    output = command("score", "one", "a.csv", "--column", "2", "--format", "tsv")
    rows = list(csv.DictReader(io.StringIO(output), delimiter="\t"))[:3]
    assert [row["input_targets"] for row in rows] == ["x", "-2", "'=1+1"]


def test_a_nested_text_has_the_fields_round_it_and_a_date_is_text(command, tmp_path):
    chat = {"room": 7, "messages": [{"by": "x", "content": "a fox"}, {"by": "y", "content": "a"}]}
    (tmp_path / "a.json").write_text(json.dumps(chat))
    found = records(command("score", "one", "a.json", "--column", "messages.content"))
    assert [(r["text"], r["room"], r["messages.by"]) for r in found] == [
        ("a fox", 7, "x"),
        ("a", 7, "y"),
    ]
    pd.DataFrame(
        {"text": ["a"], "day": [datetime.date(2020, 1, 2)], "x": [float("nan")]}
    ).to_parquet("b.parquet")
    (row,) = records(command("score", "one", "b.parquet"))
    assert (row["day"], row["x"]) == ("2020-01-02", None)


def test_no_table_is_scored_as_raw_lines_unasked(command, tmp_path):
    WRITERS["a.csv"]("a.csv")
    assert "has several text columns, so set --column to one" in command(
        "score", "one", "a.csv", status=1
    )
    table = "id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(sentences(40)))
    (tmp_path / "b.txt").write_text(table)
    assert "looks like a table: name its text's --column" in command(
        "score", "one", "b.txt", status=1
    )
    assert len(records(command("score", "one", "b.txt", "--read-as", "text"))) == 41


@pytest.mark.slow
def test_a_table_can_be_piped_in():
    piped = [*NEXTWORD, "score", "one", "--column", "review"]
    output = subprocess.check_output(piped, input=ROWS.to_csv(index=False), text=True)
    assert [row["id"] for row in records(output)] == ["1", "2", "3"]


def test_own_words_add_up_to_the_total_and_the_end_can_be_left_out(command, tmp_path):
    text = "The old-fox — <b>greets</b> zz, 555 010 4477."
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(f"{text}\n\n".encode()))
    for model in ("one", "letters"):
        whole, empty = records(command("score", model, "a.txt.gz", "--by-spaces"))
        open_ended, nothing = records(
            command("score", model, "a.txt.gz", "--by-spaces", "--no-end")
        )
        assert [text[w["start"] : w["end"]] for w in open_ended["words"]] == text.split()
        assert open_ended["words"] == whole["words"][:-1]
        assert whole["log_probability"] == pytest.approx(
            nextword.load(model).score(text).log_probability, abs=1e-4
        )
        for row in (whole, open_ended):
            assert -sum(w["surprisal"] for w in row["words"]) == pytest.approx(
                row["log_probability"], abs=1e-3
            )
        assert (empty["targets"], nothing["targets"], nothing["perplexity"]) == (1, 0, None)


def test_evaluate_pairs_by_perplexity_only_where_the_vocabularies_agree(command):
    pd.DataFrame({"text": [each.title() for each in sentences(300, 1)]}).to_csv("a.csv")
    one, two, pair = records(command("evaluate", "one", "two", "a.csv"))
    alone = nextword.load("one").evaluate(sentences(300, 1))["perplexity"]
    assert [one[f"perplexity{part}"] for part in ("", "_low", "_high")] == pytest.approx(
        [alone.value, alone.low, alone.high], abs=1e-3
    )
    better, worse = sorted(each["perplexity"] for each in (one, two))
    assert (pair["metric"], pair["gain"]) == (
        "perplexity",
        pytest.approx(1 - better / worse, abs=1e-4),
    )
    assert pair["gain_low"] < pair["gain"] < pair["gain_high"]
    assert "Lower bits/char by" in command(
        "evaluate", "one", "letters", "a.csv", "--format", "table"
    )
    assert "other rules (lowercase)" in command("evaluate", "one", "cased", "a.csv", status=1)


def test_evaluate_does_not_normalise_the_pipelines_own_split_again(command):
    (row,) = records(command("evaluate", "cased", "normalized/test.parquet"))
    assert (row["targets"], row["perplexity_low"]) == (4, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "there is no file a.txt"), ("?!", "there is no text to evaluate")],
)
def test_evaluate_names_what_is_missing(command, tmp_path, content, message):
    if content:
        (tmp_path / "a.txt").write_text(content)
    assert message in command("evaluate", "one", "a.txt", status=1)


def test_a_ban_file_may_be_saved_by_windows(command, tmp_path):
    best = [row["word"] for row in records(command("predict", "one", "the", "--top", "4"))]
    (tmp_path / "ban.txt").write_text(f"{best[0].upper()} \r\n\r\n{best[1]}", "utf-8-sig")
    found = command(
        "predict", "one", "the", "--top", "1", "--ban-file", "ban.txt", "--ban", best[2]
    )
    assert records(found)[0]["word"] == best[3]


def test_even_two_rows_are_seen_to_be_a_table(command):
    Path("a.txt").write_text("item,sentence\n1,The fox, they say\n")
    assert "looks like a table" in command("score", "one", "a.txt", status=1)


def test_score_can_take_a_stanza_as_a_text(command):
    Path("a.txt").write_text("The fox\ngreets\n\nA judge\nfollows\n")
    found = records(command("score", "one", "a.txt", "--unit", "auto"))
    assert [row["text"] for row in found] == ["The fox\ngreets", "A judge\nfollows"]


def test_evaluate_says_that_it_takes_one_file_last(command):
    Path("a.txt").write_text("a fox")
    assert "and then one file" in command("evaluate", "one", "a.txt", "a.txt", status=2)
