"""What users stored with commit 62cac96 opens with the present code. `pin.py` made the archive."""

import json

import pyarrow.parquet as pq
import pytest

import nextword
from nextword.project.params_file import load_params
from nextword.tokens.store import load_store

from sandbox import Project

MODELS = ["models/rnn", "models/gru", "models/lstm", "kept/nltk", "kept/characters"]
SERVE = """
import json, sys, mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
for uri in sys.argv[2:]:
    served = mlflow.pyfunc.load_model(uri)
    print(json.dumps(served.predict({"text": json.loads(sys.argv[1])}).ranking_score.tolist()))
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.released(tmp_path_factory.mktemp("released"), "62cac96")


def scores(project, model):
    return json.loads((project.root / "data/scores.json").read_text())[f"data/{model}"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_scores_as_it_did(project, name):
    model = nextword.load(project.root / "data" / name)
    for then in scores(project, name):
        now = model.score(then["text"])
        assert [*now.words, "<end>"] == [each["word"] for each in then["words"]]
        surprisals = [each["surprisal"] for each in then["words"]]
        assert now.surprisals == pytest.approx(surprisals, abs=1e-4)
        assert now.ranking_score == pytest.approx(then["ranking_score"], abs=1e-3)


def test_the_token_store_opens_whole(project):
    store = load_store(project.root / "data/tokens")
    texts = pq.read_table(project.root / "data/normalized/train.parquet")["text"].to_pylist()
    words = [word for text in texts for word in (*text.split(), "<end>")]
    assert store.vocabulary.decode(store.train.ids[1:].tolist()) == words
    assert store.vocabulary.split("yes,no $3.50") == ["yesno", "350"]


def test_the_params_open(project):
    params = load_params(project.root / "params.yaml")
    assert (params.corpus.path, params.entry("gru").units) == ("data/raw/corpus.txt", 8)


@pytest.mark.slow
def test_the_models_load_in_mlflow_after_the_project_has_moved(project):
    project.run("python", "-c", "from nextword.tracking.database import *; follow_move()")
    ((run_id,),) = project.query("select run_uuid from runs where name = 'lstm'")
    then = scores(project, "models/lstm")
    texts = json.dumps([each["text"] for each in then])
    output = project.run(
        "python", "-c", SERVE, texts, f"runs:/{run_id}/model", "models:/my-model/1"
    )
    expected = pytest.approx([each["ranking_score"] for each in then], abs=1e-3)
    assert [json.loads(line) for line in output.splitlines() if line[:1] == "["] == [expected] * 2
