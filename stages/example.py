"""Unpack the default corpus."""

from nextword.corpus.example import write_example
from nextword.project.layout import EXAMPLE
from nextword.project.params import Params
from nextword.project.stage import run_stage


def main(params: Params) -> None:
    print(f"wrote {write_example(EXAMPLE):,} paragraphs to {EXAMPLE}")


if __name__ == "__main__":
    run_stage(main)
