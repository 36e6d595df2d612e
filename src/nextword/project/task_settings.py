"""Which settings each task has a use for. params.yaml shows only those."""

from typing import Any

LABELLING_DEFAULTS: dict[str, dict[str, Any]] = {
    "model": {"bidirectional": True},
    "vocab": {"min_count": 1},
}
_LANGUAGE_ALONE = """generate analysis ngram corpus.stanzas corpus.sentences model.tied
train.softmax normalize.tokenizer normalize.stream normalize.lowercase normalize.split_hyphens
normalize.strip_punctuation normalize.collapse_spaces normalize.drop_empty normalize.compose"""
# Whole sections, and single keys.
UNUSED = {
    "language": {"corpus.target", "model.bidirectional", "model.pooling"},
    "classify": {*_LANGUAGE_ALONE.split(), "corpus.pattern"},
    "tag": {
        *_LANGUAGE_ALONE.split(),
        *"corpus.header corpus.unit corpus.pattern normalize.strip_html model.pooling".split(),
    },
}
REASONS = {
    "bidirectional": "a language model that read backwards would see the very word that it is to "
    "predict: delete it, or use the preset classify or tag",
    "target": "a language model predicts its own text: use the preset classify or tag "
    "(PRESET= for make)",
}


def is_used(task: str, section: str, key: str) -> bool:
    return not {section, f"{section}.{key}"} & UNUSED[task]
