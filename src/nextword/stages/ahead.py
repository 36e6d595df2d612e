"""Train an entry before DVC comes to it: see training/side_by_side.py."""

import gc
import sys

import psutil

from nextword.model.cores import yielding_to_other_work
from nextword.model.devices import choose_device
from nextword.stages import params_in_force
from nextword.training.checkpoint import Checkpoint
from nextword.training.claim import Claim
from nextword.training.job import Job
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display
from nextword.training.side_by_side import take_share_of_cores


def main(name: str, dvc: psutil.Process) -> None:
    def is_wanted() -> bool:
        if dvc.status() == psutil.STATUS_ZOMBIE:  # if it is gone, this raises
            sys.exit()
        return claim.is_wanted()

    params = params_in_force()
    job = Job.load(params, ProcessGroup(choose_device(params.entry(name).device)))
    if job.group.device.type != "cpu":
        return
    take_share_of_cores(job, name)
    claim = Claim(job.checkpoint_path(name))
    with claim.borrowed(), yielding_to_other_work():
        checkpoint = Checkpoint(claim.path, is_wanted=is_wanted)
        job.train_and_save(name, Display(name, quiet=True), checkpoint, claim.model, claim.record)


if __name__ == "__main__":
    gc.freeze()
    main(sys.argv[1], psutil.Process(int(sys.argv[2])))
