"""The track stage with real MLflow, in this process, on the outputs of one tiny model."""

import getpass
import io
import json
import os
import runpy
import shutil
import sqlite3
import sys
import threading
import zipfile
from contextlib import chdir, closing, contextmanager
from pathlib import Path

import mlflow
import pyarrow as pa
import pytest
import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.store.db.utils import _initialize_tables
from werkzeug.serving import make_server

from nextword.commands.presets import render
from nextword.commands.review import serve_ui
from nextword.corpus.normalized import SplitWriter
from nextword.project.errors import NextwordError
from nextword.project.params import Params
from nextword.tracking import address, connection, database, model_package

from sandbox import TINY
from support import ROOT, sentences

STAGES = ["normalize", "vocab", "ngram"]
STAGES += [f"{stage} rnn" for stage in ("train", "evaluate", "generate", "analyze")] + ["report"]
SMALL = TINY | {
    "corpus": {"path": "corpus.txt"},
    "models": {"rnn": {"cell": "rnn"}},
    "analysis": {"targets": 20, "continuations": 10},
}
DATABASE = Path("mlflow.db")


def stage(command):
    name, *arguments = command.split()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / f"stages/{name}.py"), run_name="__main__")


def configure(**changes):
    Path("params.yaml").write_text(render(Params.model_validate(SMALL | changes)))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """With a store that has no runs yet, since one takes seconds to make."""
    with chdir(folder := tmp_path_factory.mktemp("trained")):
        Path("corpus.txt").write_text("\n".join(sentences(200)))
        configure()
        for command in STAGES:
            stage(command)
        connection.connect()
    return folder


@pytest.fixture(autouse=True)
def project(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "my project"))
    monkeypatch.setattr("os.execv", lambda *_: None)


def client():
    return MlflowClient(address.tracking_uri())


def runs(view=ViewType.ACTIVE_ONLY, experiment="1"):
    found = client().search_runs([experiment], run_view_type=view)
    assert len(found) == len({run.info.run_name for run in found})
    return {run.info.run_name: run for run in found}


def edit(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


def assert_loads(uri, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", address.tracking_uri())
        patch.setattr(sys, "path", list(sys.path))
        assert mlflow.pyfunc.load_model(uri).predict({"text": ["the old"]}).targets[0] == 3


@contextmanager
def interrupted_after(method):
    real = getattr(MlflowClient, method)

    def interrupt(*arguments, **options):
        real(*arguments, **options)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MlflowClient, method, interrupt)
        with pytest.raises(SystemExit, match="130"):
            yield


def test_a_run_has_its_training_time_a_dataset_a_logged_model_and_a_user(monkeypatch):
    edit("data/training/rnn.json", seconds=67.5)
    stage("track")
    run = runs()["rnn"]
    assert run.info.end_time - run.info.start_time == 67_500
    assert run.info.user_id == getpass.getuser()
    assert [each.dataset.name for each in run.inputs.dataset_inputs] == ["corpus.txt"]
    (output,) = run.outputs.model_outputs
    model = client().get_logged_model(output.model_id)
    figures = {metric.key: metric.value for metric in model.metrics}
    assert json.loads(Path("metrics/rnn.json").read_text()).items() <= figures.items()
    assert (model.status, model.params["units"]) == ("READY", "12")
    assert_loads(f"runs:/{run.info.run_id}/model", monkeypatch)


def test_a_metric_that_falls_shows_its_new_value_in_the_same_run():
    def tracked(test_text):
        with SplitWriter(Path("data/normalized"), "test") as writer:
            writer.write(pa.table({"text": [test_text]}))
        for command in ("vocab", "ngram", "evaluate rnn", "track"):
            stage(command)
        return runs()

    before, after = tracked("old the the a"), tracked("the old fox greets a tall judge")
    for name, run in after.items():
        assert run.info.run_id == before[name].info.run_id
        now = json.loads(Path(f"metrics/{name}.json").read_text())["test_perplexity"]
        assert run.data.metrics["test_perplexity"] == now
        assert run.data.metrics["test_seen_share"] == 0
        assert now < before[name].data.metrics["test_perplexity"]
        assert len(client().get_metric_history(run.info.run_id, "valid_perplexity")) == 1


def test_the_experiment_can_be_chosen_by_its_id(monkeypatch, capsys):
    stage("track")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", client().create_experiment("mine"))
    stage("track")
    assert set(runs(experiment="2")) == {"ngram", "rnn"}
    serve_ui(1)
    assert "#/experiments/2/runs" in capsys.readouterr().out
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "nextword")
    with pytest.raises(SystemExit, match="unset one"):
        stage("track")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "9")
    with pytest.raises(SystemExit, match="MLFLOW_EXPERIMENT_ID is 9, but there is no such"):
        stage("track")


def test_the_uis_link_names_a_saved_view_of_metrics_that_the_runs_have(capsys):
    stage("track")
    serve_ui(1)
    key = capsys.readouterr().out.strip().partition("viewStateShareKey=")[2]
    view = json.loads(client().get_experiment("1").tags[f"mlflow.sharedViewState.{key}"])
    shown = {name.split("`")[1] for name in view["selectedColumns"] if name.startswith("metrics")}
    assert {"test_perplexity"} < shown <= set(runs()["ngram"].data.metrics)


def test_deleted_runs_stay_deleted_when_their_experiment_is_restored():
    stage("track")
    before = {run.info.run_id for run in runs().values()}
    client().delete_run(runs()["rnn"].info.run_id)
    client().delete_experiment("1")
    with interrupted_after("restore_experiment"):
        stage("track")
    stage("track")
    assert {run.info.run_id for run in runs(ViewType.DELETED_ONLY).values()} == before
    assert set(runs()) == {"ngram", "rnn"}


@pytest.mark.parametrize(
    "step", ["create_run", "create_logged_model", "log_model_artifacts", "log_outputs"]
)
def test_a_run_that_was_cut_short_is_completed(step, monkeypatch):
    with interrupted_after(step):
        stage("track")
    stage("track")
    assert {run.info.status for run in runs().values()} == {"FINISHED"}
    (model,) = client().search_logged_models(["1"])
    assert [each.model_id for each in runs()["rnn"].outputs.model_outputs] == [model.model_id]
    assert model.status == "READY"
    assert_loads(model.model_uri, monkeypatch)


def test_deleted_artifacts_come_back_even_if_that_is_cut_short(monkeypatch):
    stage("track")
    shutil.rmtree("mlartifacts")
    with interrupted_after("log_artifact"):
        stage("track")
    stage("track")
    assert len(list(Path("mlartifacts").rglob("curves.png"))) == 2
    assert_loads(f"runs:/{runs()['rnn'].info.run_id}/model", monkeypatch)


@contextmanager
def interrupted_in_a_migration():
    def interrupt(_connection, _cursor, statement, *_):
        if statement.strip().startswith("CREATE TABLE _alembic_tmp"):
            raise KeyboardInterrupt

    sqlalchemy.event.listen(sqlalchemy.Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises((KeyboardInterrupt, SystemExit)):
            yield
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "after_cursor_execute", interrupt)


def test_a_store_is_never_left_half_made_and_one_that_was_is_replaced():
    DATABASE.unlink()
    with interrupted_in_a_migration():
        stage("track")
    assert not DATABASE.exists()
    with interrupted_in_a_migration():  # in place, as release 0.1.0 did it
        _initialize_tables(sqlalchemy.create_engine("sqlite:///mlflow.db"))
    assert DATABASE.stat().st_size
    with pytest.raises(NextwordError, match="no runs yet"):
        serve_ui(1)
    stage("track")
    assert set(runs()) == {"ngram", "rnn"}


def test_a_database_that_holds_anything_is_not_taken_for_half_made():
    DATABASE.unlink()
    with closing(sqlite3.connect(DATABASE)) as theirs:
        theirs.executescript("create table notes (text); insert into notes values ('mine')")
    assert not database.is_blank(DATABASE)


@pytest.mark.parametrize("kept", [50, 100_000, -4096])
def test_a_cut_short_store_gets_its_cure_and_is_kept(kept):
    DATABASE.write_bytes(rest := DATABASE.read_bytes()[:kept])
    cure = "mlflow.db is damaged: put back a copy of it, or move it away"
    with pytest.raises(SystemExit, match=cure):
        stage("track")
    with pytest.raises(NextwordError, match=cure):
        serve_ui(1)
    assert DATABASE.read_bytes() == rest


@pytest.mark.parametrize("experiment", ["nextword", "theirs"])
def test_a_moved_projects_logged_and_registered_models_load(experiment, tmp_path, monkeypatch):
    if experiment == "theirs":  # with its artifacts where MLflow itself puts them
        client().create_experiment(experiment, str(Path("mlruns/1").resolve()))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", experiment)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address.tracking_uri())
    stage("track")
    uri = f"runs:/{runs()['rnn'].info.run_id}/model"
    mlflow.register_model(uri, "mine")
    elsewhere = (tmp_path / "other/mlartifacts/1/model").as_uri()
    client().create_model_version("mine", elsewhere)
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "moved"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    stage("track")
    assert_loads(uri, monkeypatch)
    assert_loads("models:/mine/1", monkeypatch)
    assert client().get_model_version("mine", "2").source == elsewhere


@pytest.fixture
def server(tmp_path, monkeypatch):
    """MLflow's own server, behind a password. Gives each request's address and body."""
    from mlflow.server import app, handlers

    store = address.sqlite_uri(Path(shutil.copy(DATABASE, tmp_path / "server.db")))
    monkeypatch.setenv("_MLFLOW_SERVER_FILE_STORE", store)
    monkeypatch.setenv("_MLFLOW_SERVER_ARTIFACT_ROOT", "mlflow-artifacts:/")
    monkeypatch.setenv("_MLFLOW_SERVER_ARTIFACT_DESTINATION", str(tmp_path / "uploads"))
    monkeypatch.setenv("_MLFLOW_SERVER_SERVE_ARTIFACTS", "true")
    for cached in ("_tracking_store", "_artifact_repo"):
        monkeypatch.setattr(handlers, cached, None)
    handlers._get_tracking_store()
    mlflow.set_tracking_uri(None)  # that made the server's store this whole process's
    received = []

    def recording(request, respond):
        assert request["HTTP_AUTHORIZATION"] == "Basic bWU6aHVudGVyLzI="  # me:hunter/2
        body = request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
        received.append((request["REQUEST_URI"], body))
        return app(request | {"wsgi.input": io.BytesIO(body)}, respond)

    listener = make_server("127.0.0.1", 0, recording, threaded=True)
    threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter%2F2@127.0.0.1:{listener.port}")
    yield received
    listener.shutdown()


def test_a_server_gets_no_private_path_and_its_password_is_not_shown(
    server, tmp_path, monkeypatch, capfd
):
    configure(corpus={"path": str(tmp_path / "diary.txt")})
    stage("report")
    package = shutil.copytree(model_package.PACKAGE, tmp_path / "nextword")
    monkeypatch.setattr(model_package, "PACKAGE", package)
    for stray in (package / ".cli.py.swp", package / "cli.py~", "uv.lock", "pyproject.toml"):
        Path(stray).write_text(f"# {tmp_path}")
    stage("track")
    sent = [uri.encode() + body for uri, body in server]
    with zipfile.ZipFile(next(tmp_path.glob("uploads/**/*.zip"))) as code:
        sent += map(code.read, code.namelist())
    for private in (tmp_path.parent, ROOT, sys.prefix):
        assert [each[:200] for each in sent if os.fsencode(private) in each] == []
    assert runs()["rnn"].data.params["corpus.path"] == "diary.txt"
    shown = "".join(capfd.readouterr())
    assert "The runs are at http://127.0.0.1:" in shown
    assert "hunter" not in shown


def test_a_model_takes_few_requests_and_its_weights_may_take_minutes(server, monkeypatch):
    limits, send = {}, requests.Session.send

    def noting_limit(session, request, **options):
        limits[request.url.rpartition("/")[2]] = options["timeout"]
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", noting_limit)
    stage("track")
    assert limits["weights.safetensors"] >= 120
    created = [index for index, (uri, _) in enumerate(server) if uri.endswith("runs/create")]
    assert len(server) - created[-1] < 40
    assert_loads(f"runs:/{runs()['rnn'].info.run_id}/model", monkeypatch)


def test_a_server_without_logged_models_gets_the_model_in_the_run(server, monkeypatch):
    from mlflow.server import app

    for rule in app.url_map.iter_rules():
        if "logged-models" in rule.rule:
            monkeypatch.setitem(app.view_functions, rule.endpoint, lambda **_: ("Not Found", 404))
    stage("track")
    assert_loads(f"runs:/{runs()['rnn'].info.run_id}/model", monkeypatch)


def test_an_experiments_runs_get_their_plain_names_once_it_is_applied(monkeypatch):
    with monkeypatch.context() as experiment:
        experiment.setenv("DVC_EXP_BASELINE_REV", "0")
        experiment.setenv("DVC_EXP_NAME", "wide")
        stage("track")
    assert set(runs()) == {"ngram (wide)", "rnn (wide)"}
    stage("track")
    assert set(runs()) == {"ngram", "rnn"}
