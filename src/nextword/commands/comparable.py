"""Whether two revisions' figures were measured on nearly the same test texts."""

from typing import Any

from nextword.commands.revision import Revision
from nextword.corpus.sketch import Sketch
from nextword.project.errors import listing
from nextword.project.layout import CORPUS_DIGEST, TEST_SKETCH
from nextword.project.params import NormalizeParams

LEAST_IN_COMMON = 0.75
# These decide how a model reads a text, and not which characters the text has.
HARMLESS_RULES = {"tokenizer", "target_tokenizer", "stream", "version"}


def data_difference(then: Revision, now: Revision) -> str | None:
    """Why their figures cannot be compared, if they cannot."""
    before, after = then.sketch(), now.sketch()
    if before and after:
        return _between_sketches(before, after)
    lacking = f"{(now if before else then).name} has no {TEST_SKETCH}"
    if not (then.normalize_stage() and now.normalize_stage()):
        return f"{lacking}, and no dvc.lock says what the data were"
    if _corpus(then) != _corpus(now):
        return f"the corpus or its settings changed, and as {lacking} there is no telling how much"
    return difference_of_rules(_rules(then), _rules(now))


def _between_sketches(before: Sketch, after: Sketch) -> str | None:
    share = before.share_in_common(after)
    if share == 1:  # whatever the rules are, they gave the same texts
        return None
    if reason := difference_of_rules(before.rules, after.rules):
        return reason
    if share < LEAST_IN_COMMON:
        return (
            f"the test splits have about {share:.0%} of their texts in common, and need "
            f"{LEAST_IN_COMMON:.0%} ({before.texts:,} texts then, {after.texts:,} now)"
        )
    return None


def difference_of_rules(before: dict[str, Any], after: dict[str, Any]) -> str | None:
    shared = (before.keys() & after.keys()) - HARMLESS_RULES
    if changed := sorted(rule for rule in shared if before[rule] != after[rule]):
        return f"the text is normalised by other rules ({listing(changed)})"
    return None


def _corpus(revision: Revision) -> tuple[list[str], dict[str, Any]]:
    """A hash of the corpus's files, and the settings by which they were read."""
    stage = revision.normalize_stage()
    hashes = [dep["md5"] for dep in stage["deps"] if dep["path"] == CORPUS_DIGEST.as_posix()]
    return hashes, _settings(revision, "corpus") | {"path": None}


def _rules(revision: Revision) -> dict[str, Any]:
    if sketch := revision.sketch():
        return sketch.rules
    # Release 0.1.0 wrote no sketch. It had no placeholders, and it deleted punctuation.
    rules = NormalizeParams(placeholders=False).model_dump() | _settings(revision, "normalize")
    return rules | {"strip_punctuation": rules["strip_punctuation"] and "delete"}


def _settings(revision: Revision, section: str) -> dict[str, Any]:
    return dict(revision.normalize_stage()["params"]["params.yaml"][section])
