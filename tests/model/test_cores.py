import os
import subprocess
import sys

import pytest

from support import ROOT

# Two threads, told that they are crowded or that they are not.
SCRIPT = """
import itertools, sys, threading, time, torch
from nextword.model import cores
cores._times_preempted = itertools.count(step=int(sys.argv[1])).__next__
torch.manual_seed(0)
with cores.yielding_to_other_work():
    time.sleep(2 * cores.LOOK_SECONDS)
    print(threading.active_count(), torch.get_num_threads(), torch.rand(10**6).sum().item())
print(threading.active_count())
"""


@pytest.mark.skipif(os.cpu_count() < 2, reason="one thread never waits for another")
@pytest.mark.slow
def test_a_crowded_process_parks_spare_teams_and_computes_the_same():
    def run(preemptions):
        command, env = [sys.executable, "-c", SCRIPT, preemptions], {"OMP_NUM_THREADS": "2"}
        return subprocess.check_output(command, cwd=ROOT / "src", env=env, text=True).split()

    (alone, *result, after), (crowded, *its_result, its_after) = run("1"), run("100")
    assert int(crowded) == int(alone) + os.cpu_count()
    assert its_result == result
    assert after == its_after == "1"
