"""Fail if any model's perplexity is over 3% worse than the one committed at HEAD."""

import json
import subprocess
import sys

TOLERANCE = 1.03

diff = subprocess.check_output([sys.executable, "-m", "dvc", "metrics", "diff", "--all", "--json"])
verdicts = []
for path, metrics in json.loads(diff).items():
    for name in ("valid_perplexity", "test_perplexity"):
        old, new = metrics[name].get("old"), metrics[name].get("new")
        verdicts.append(old is not None and new is not None and new <= old * TOLERANCE)
        print(f"{'ok' if verdicts[-1] else 'FAILED':<7}{path} {name}: committed {old}, now {new}")
if not verdicts or not all(verdicts):
    sys.exit("a perplexity is missing, or over 3% worse than the committed one")
