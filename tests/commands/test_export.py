import json
import subprocess
import sys

import onnx
import pytest

from nextword.commands.export import export_onnx
from nextword.project.errors import NextwordError

from support import PROSE, prose, random_model


def onnx_file(producer, *keys):
    made = onnx.helper.make_model(onnx.helper.make_graph([], "graph", [], []))
    made.producer_name = producer
    onnx.helper.set_model_props(made, dict.fromkeys(keys, "0"))
    return made.SerializeToString()


def words_in(path):
    return json.loads({each.key: each.value for each in onnx.load(path).metadata_props}["words"])


@pytest.mark.parametrize(
    "content",
    [b"", b"my notes", onnx_file("pytorch"), onnx_file("quantize", "words", "opening", "rules")],
    ids=["empty", "text", "another model", "quantised"],
)
def test_a_file_that_is_not_an_export_is_kept(tmp_path, content):
    (path := tmp_path / "mine.onnx").write_bytes(content)
    with pytest.raises(NextwordError, match=r"mine.onnx exists and is not an earlier.*--force"):
        export_onnx(random_model(tmp_path), path)
    assert path.read_bytes() == content


def test_force_replaces_any_file_and_an_earlier_export_needs_none(tmp_path):
    (path := tmp_path / "mine.onnx").write_text("my notes")
    export_onnx(random_model(tmp_path, "rnn", words="first"), path, force=True)
    assert words_in(path)[-1] == "first"
    export_onnx(random_model(tmp_path, "rnn", words="second"), path)
    assert words_in(path)[-1] == "second"


ALONE = """
import json, sys
sys.path.insert(0, "m.text.zip")
import onnxruntime
from nextword_text import Codec

session = onnxruntime.InferenceSession("m.onnx")
codec = Codec.from_metadata(session.get_modelmeta().custom_metadata_map)
print(json.dumps([[ids, codec.to_text(ids)] for ids in map(codec.to_ids, json.load(sys.stdin))]))
assert not {"nextword", "torch", "pydantic"} & set(sys.modules)
"""


@pytest.mark.parametrize("rules", [{}, {"tokenizer": "nltk"}, PROSE])
def test_the_export_turns_text_into_ids_and_back_without_nextword(tmp_path, rules):
    model = random_model(tmp_path, "rnn", words=" ".join(prose(20)), **rules)
    export_onnx(model, tmp_path / "m.onnx")
    texts = [*prose(20, 1), "<b>Mail</b> a@b.org &amp; call 555-010-4477 ▁ e\u0301"]
    output = subprocess.check_output(
        [sys.executable, "-c", ALONE], cwd=tmp_path, input=json.dumps(texts), text=True
    )
    ids = map(model.vocabulary.to_ids, texts)
    assert json.loads(output) == [[each, model.vocabulary.to_text(each)] for each in ids]
    assert [each.version for each in onnx.load(tmp_path / "m.onnx").opset_import] == [18]


def test_a_zip_that_is_not_an_exports_is_kept(tmp_path):
    (tmp_path / "m.text.zip").write_text("mine")
    with pytest.raises(NextwordError, match=r"m.text.zip exists and is not an earlier"):
        export_onnx(random_model(tmp_path), tmp_path / "m.onnx")
