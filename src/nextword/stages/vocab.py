"""Choose the vocabulary, turn every split into word ids, and sketch the test split for git."""

from dataclasses import asdict

from nextword.corpus.sketch import Sketch
from nextword.project.files import write_json
from nextword.project.layout import NORMALIZED, TEST_SKETCH, TOKENS
from nextword.project.params import Params
from nextword.tokens.labelled_store import build_labelled_store
from nextword.tokens.store import build_store


def main(params: Params) -> None:
    build = build_store if params.task == "language" else build_labelled_store
    print(build(NORMALIZED, TOKENS, params.vocab))
    write_json(TEST_SKETCH, asdict(Sketch.of_test_split(NORMALIZED)))
