"""Check params.yaml before any long work, and note whether the corpus or the code has changed."""

from nextword.corpus.identity import corpus_digest, locate
from nextword.project.code import write_digests
from nextword.project.errors import NextwordError, listing
from nextword.project.files import write_text
from nextword.project.git import keep_out_of_git
from nextword.project.layout import CORPUS_DIGEST, PARAMS, from_root
from nextword.project.params import Params


def main(params: Params) -> None:
    # DVC would notice a missing section only on reaching the stage that names it.
    given = {"task", *params.model_fields_set}
    if missing := [key for key in Params.model_fields if key not in given]:
        raise NextwordError(f"{PARAMS} lacks {listing(missing)}; an empty section is written {{}}")
    keep_out_of_git(locate(params.corpus.path))
    for parent in params.starts_from:
        keep_out_of_git(from_root(parent))
    write_text(CORPUS_DIGEST, corpus_digest(params.corpus.path) + "\n")
    write_digests(params)
