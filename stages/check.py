"""Check params.yaml and find the corpus before any long work, and note whether it has changed."""

from nextword.corpus.identity import corpus_digest
from nextword.project.files import write_text
from nextword.project.layout import CORPUS_DIGEST
from nextword.project.params import Params
from nextword.project.stage import run_stage


def main(params: Params) -> None:
    write_text(CORPUS_DIGEST, corpus_digest(params.corpus.path) + "\n")


if __name__ == "__main__":
    run_stage(main)
