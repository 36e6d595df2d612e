"""Train one entry of `models`: from a token store on disk to a model on disk."""

import os
import shutil
from contextlib import nullcontext

from nextword.model.cores import yielding_to_other_work
from nextword.project.code import write_digests
from nextword.project.files import atomic, write_json
from nextword.project.formats import read_record
from nextword.project.layout import outputs_of
from nextword.project.params import Params
from nextword.tracking.live import LiveCurves
from nextword.training.capacity import explaining_full_gpu
from nextword.training.checkpoint import Checkpoint
from nextword.training.claim import Claim
from nextword.training.job import Job
from nextword.training.process_group import join_group, launch, needs_launch
from nextword.training.progress import Display
from nextword.training.record import TrainingRecord
from nextword.training.side_by_side import start_the_next, take_share_of_cores


def main(params: Params, name: str) -> None:
    entry = params.entry(name)
    if needs_launch(entry):
        launch(entry)
        return
    with (
        join_group(entry.device) as group,
        explaining_full_gpu(),
        Display(name, quiet=not group.is_main) as display,
    ):
        job = Job.load(params, group)
        job.check_agreement(name)
        display.begin(job.batches(name), job.device(name), job.left_to_auto(name), job.run(name))
        take_share_of_cores(job, name)
        if ahead := start_the_next(job, name):
            display.say(f"the other cores go ahead with {', '.join(ahead)}")
        claim = Claim(job.checkpoint_path(name))
        with claim.held() if group.is_main else nullcontext():
            if claim.record.exists() and group.size == 1:
                _collect(job, name, claim, display)
            else:
                _train(job, name, claim, display)
    if group.is_main and "DVC_STAGE" not in os.environ:  # by hand: `dvc commit` must see this code
        write_digests(params)


def _train(job: Job, name: str, claim: Claim, display: Display) -> None:
    live, outputs = LiveCurves(name, claim.path), outputs_of(name)
    checkpoint = Checkpoint(claim.path, after_save=live.publish)
    with yielding_to_other_work():
        history = job.train_and_save(name, display, checkpoint, outputs.model, outputs.training)
    live.finish(history)
    display.say(f"saved epoch {history.best_epoch} in {outputs.model}")


def _collect(job: Job, name: str, claim: Claim, display: Display) -> None:
    """Put a model that was trained ahead in its place."""
    record, outputs = read_record(claim.record, TrainingRecord), outputs_of(name)
    with atomic(outputs.model) as scratch:
        shutil.copytree(claim.model, scratch)
    record.left_to_auto = job.left_to_auto(name)  # params.yaml may have changed since
    write_json(outputs.training, record.model_dump())
    display.say(f"it was trained ahead, in {record.seconds:.0f} s; saved it in {outputs.model}")
