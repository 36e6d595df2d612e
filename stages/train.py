"""Train one entry of `models`."""

from nextword.project.layout import CHECKPOINTS, TOKENS, outputs_of, real_root
from nextword.project.params import Params
from nextword.project.stage import run_model_stage
from nextword.training.job import train_and_save


def main(params: Params, name: str) -> None:
    train_and_save(params.run(name), TOKENS, outputs_of(name), real_root() / CHECKPOINTS)


if __name__ == "__main__":
    run_model_stage(main)
