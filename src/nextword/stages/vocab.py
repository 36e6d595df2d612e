"""Choose the vocabulary, turn every split into word ids, and sketch the test split for git."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from nextword.corpus.sketch import Sketch
from nextword.project.files import write_json
from nextword.project.layout import NORMALIZED, TEST_SKETCH, TOKENS
from nextword.project.params import Params
from nextword.tokens.labelled_store import build_labelled_store
from nextword.tokens.pair_store import build_pair_store
from nextword.tokens.parents import inherited_vocabulary
from nextword.tokens.store import build_store

BUILDERS: dict[str, Callable[..., str]] = {
    "language": build_store,
    "classify": partial(build_labelled_store, "classify"),
    "tag": partial(build_labelled_store, "tag"),
    "translate": build_pair_store,
}


def main(params: Params) -> None:
    print(BUILDERS[params.task](NORMALIZED, TOKENS, params.vocab, inherited_vocabulary(params)))
    write_json(TEST_SKETCH, asdict(Sketch.of_test_split(NORMALIZED)))
