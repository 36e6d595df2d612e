import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import nextword
from nextword.model.folder import TrainedModel, save_model

from support import CELLS, NEXTWORD, make_store, random_network


def saved(folder, cell="lstm", **shape):
    vocabulary = make_store(folder, ["a b ab é"], ["a"], ["a"], strip_punctuation=False).vocabulary
    save_model(TrainedModel(random_network(cell, 8, **shape), vocabulary), folder / "model")
    return folder / "model"


@pytest.fixture
def run(tmp_path, monkeypatch, command):
    saved(tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, content=b"", status=0):
        (tmp_path / "in.txt").write_bytes(content)
        return command(*arguments, status=status)

    return run


@pytest.mark.parametrize("block", [1, 1000])
@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("a é\n\nb\u2028zz\n", "utf-8"),
        ("\ufeffa é\r\n\r\nb\u2028zz", "utf-8"),
        ("a é\r\rb\u2028zz\r", "utf-16"),
    ],
)
def test_score_gives_a_row_for_each_line_however_it_was_saved(
    run, monkeypatch, content, encoding, block
):
    monkeypatch.setattr("nextword.commands.lines.BLOCK_BYTES", block)
    output = run(
        "score",
        "model",
        "in.txt",
        "--words",
        "--encoding",
        encoding,
        content=content.encode(encoding),
    )
    rows = list(map(json.loads, output.splitlines()))
    assert [row["text"] for row in rows] == ["a é", "", "b\u2028zz"]
    expected = nextword.load("model").score("b zz")
    assert rows[2]["ranking_score"] == pytest.approx(expected.ranking_score, abs=1e-4)
    words = [(each["word"], each["unknown"]) for each in rows[2]["words"]]
    assert words == [("b", False), ("zz", True), ("<end>", False)]


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(run):
    content = b'=cmd()\t"a"\n\x1b[2J[bold]a :smile:\n'
    output = run("score", "model", "in.txt", "--format", "tsv", "--words", content=content)
    rows = list(csv.reader(io.StringIO(output), delimiter="\t"))
    assert [len(row) for row in rows] == [9, 9]
    assert rows[0][5] == '\'=cmd() "a"'
    assert rows[0][6].startswith("'=cmd()?:")
    table = run("score", "model", "in.txt", "--format", "table", content=content)
    assert "[bold]a? :smile:?" in table
    assert "\x1b[2j" not in table.lower()


def test_predict_and_generate_print_what_the_api_returns(run):
    model = nextword.load("model")
    rows = map(json.loads, run("predict", "model", "b a", "--complete").splitlines())
    assert list(rows) == [vars(each) for each in model.predict("b a", complete=True)]
    assert "%" in run("predict", "model", "b a", "--cache", "--format", "table")
    found = model.generate("zz a", nextword.Decoding(samples=3, top_k=4), seed=1).continuations
    output = run("generate", "model", "zz a", "--samples", "3", "--top-k", "4", "--seed", "1")
    assert output.splitlines() == [*(each.text for each in found), "not in the vocabulary: zz"]


@pytest.mark.parametrize(
    ("arguments", "content", "status", "message"),
    [
        ("predict nowhere", b"", 1, "there is no model at nowhere"),
        ("predict .", b"", 1, "no model's own folder; it holds model, tokens"),
        ("predict tokens", b"", 1, "tokens has the format 'nextword token store'"),
        ("generate model --temperature -1", b"", 2, "--temperature is -1.0, but should be greater"),
        ("generate model --top-p nan", b"", 2, "--top-p is nan"),
        ("predict model --top 0", b"", 2, "--top"),
        ("predict model --cache-fit in.txt", b"", 1, "not a file that the analyze stage wrote"),
        ("score model missing.txt", b"", 1, "there is no file missing.txt: name a file"),
        ("score model in.txt", b"a\ncaf\xe9\n", 1, "in.txt, line 2: not utf-8 text"),
        ("score model in.txt", "a\n".encode("utf-16-le"), 1, "NUL characters"),
        ("score model in.txt --encoding zip", b"", 2, "--encoding is 'zip', but"),
        pytest.param("score model in.txt", b"a\n" + b"a " * 600_000, 1, "line 2: over", id="huge"),
        ("export model in.txt", b"", 1, "ends in .onnx"),
        ("frobnicate", b"", 2, "No such command"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, content, status, message):
    (line,) = run(*arguments.split(), content=content, status=status).splitlines()
    assert line.startswith("error: ")
    assert message in line


def test_a_pipe_is_answered_line_by_line_and_may_be_closed(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [*NEXTWORD, "score", saved(tmp_path)], bufsize=0, env=environment, **pipes
    ) as process:
        process.stdin.write(b"a b\n")
        assert json.loads(process.stdout.readline())["text"] == "a b"
        process.stdout.close()
        process.stdin.write(b"b\n")
        assert process.wait(60) == 141
        assert process.stderr.read() == b"stopped: the output pipe was closed\n"


@pytest.mark.parametrize(
    ("cell", "connection"), list(zip(CELLS, ["residual", "highway", "dense"], strict=True))
)
def test_onnx_equals_torch_at_any_number_of_rows(run, tmp_path, cell, connection):
    saved(tmp_path, cell, layers=2, connection=connection, tied=cell != "gru")
    assert (
        run("export", "model")
        == "wrote model.onnx, and model.text.zip to turn text into ids and back\n"
    )
    assert sys.prefix.encode() not in (tmp_path / "model.onnx").read_bytes()
    session, model = onnxruntime.InferenceSession("model.onnx"), nextword.load("model")
    about = session.get_modelmeta().custom_metadata_map
    for texts in (["a b ab"], ["b b a", "é a a"]):
        ids = np.array(
            [[json.loads(about["words"]).index(w) for w in f"{t} <end>".split()] for t in texts]
        )
        layers, parts, _, units = session.get_inputs()[1].shape
        state = np.zeros((layers, parts, len(texts), units), np.float32)
        word, found = np.full(len(texts), int(about["opening"])), []
        for following in ids.T:
            log_probabilities, state = session.run(None, {"word": word, "state": state})
            found.append(-log_probabilities[range(len(texts)), word := following])
        expected = [each.surprisals for each in model.score_all(texts)]
        np.testing.assert_allclose(np.transpose(found), expected, atol=1e-5)
