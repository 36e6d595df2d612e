"""Bring what lies outside DVC up to date: git refs, checkpoints and MLflow."""

from nextword.project.layout import CHECKPOINTS, in_experiment, real_root
from nextword.project.params import Params
from nextword.project.stage import run_stage
from nextword.reporting.receipt import receipt_holds
from nextword.reporting.refs import refresh_refs
from nextword.training.cleanup import discard_finished_checkpoints


def main(params: Params) -> None:
    if not in_experiment():
        refresh_refs(params.compared)
    discard_finished_checkpoints(real_root() / CHECKPOINTS)
    if receipt_holds(params):
        print("MLflow is up to date")
        return
    from nextword.reporting.tracking import track

    track(params)


if __name__ == "__main__":
    run_stage(main)
