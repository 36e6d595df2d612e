import os
import signal
import tempfile

# A background job ignores Ctrl-C, and the stages that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Tests run two at a time, and two threads each would fight over the cores.
os.environ["OMP_NUM_THREADS"] = "1"
CACHE = tempfile.TemporaryDirectory()  # not the user's own
os.environ["XDG_CACHE_HOME"] = CACHE.name
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
for name in [
    name for name in os.environ if name.startswith(("DVC_", "MLFLOW_TRACKING", "MLFLOW_EXP"))
]:
    del os.environ[name]

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from nextword.cli import main  # noqa: E402

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `nextword` in this process. Gives its error, or else all that it printed."""

    def command(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["nextword", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        out, error = capsys.readouterr()
        if isinstance(ended.value.code, str):
            error, ended.value.code = error + ended.value.code + "\n", 1
        assert (ended.value.code or 0) == status, error
        return error if status else out + error

    return command


def pytest_collection_modifyitems(items):
    """The slowest files first, so that the two workers finish together."""
    slow = "workflow installed faults old_project edits labelled_project loop labelling tracking"
    order = [f"test_{name}.py" for name in slow.split()]
    items.sort(key=lambda item: [*order, item.path.name].index(item.path.name))
