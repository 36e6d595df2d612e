"""Read the corpus, normalise it and split it into train, valid and test."""

from nextword.corpus.identity import locate
from nextword.corpus.labelled_splits import prepare_labelled
from nextword.corpus.prepare import prepare_corpus
from nextword.project.layout import NORMALIZED
from nextword.project.params import Params


def main(params: Params) -> None:
    path = locate(params.corpus.path)
    if params.task == "language":
        print(prepare_corpus(path, params.corpus, params.normalize, NORMALIZED))
    else:
        print(prepare_labelled(path, params, NORMALIZED))
