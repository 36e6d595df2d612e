"""Which settings each task has a use for. params.yaml shows only those."""

from typing import Any

_LABELLING = {"model": {"bidirectional": True}, "vocab": {"min_count": 1}}
_AS_WRITTEN = dict.fromkeys(("lowercase", "split_hyphens", "strip_punctuation"), False)
# Where a task's defaults are not a language model's.
DEFAULTS: dict[str, dict[str, Any]] = {
    "classify": _LABELLING,
    "tag": _LABELLING,
    "translate": {
        "normalize": {"tokenizer": "auto", **_AS_WRITTEN},
        "vocab": {"max_word": 8000},
        "model": {"bidirectional": True},
    },
}
_LANGUAGE_ALONE = """generate analysis ngram corpus.condition corpus.stanzas corpus.sentences
corpus.pattern model.tied normalize.stream normalize.drop_empty"""
_TRANSLATE_ALONE = "normalize.target_tokenizer model.attention"
_NOT_LABELLING = f"""{_LANGUAGE_ALONE} {_TRANSLATE_ALONE} train.softmax normalize.tokenizer
normalize.lowercase normalize.split_hyphens normalize.strip_punctuation normalize.collapse_spaces
normalize.compose"""
# Whole sections, and single keys.
UNUSED = {
    "language": f"{_TRANSLATE_ALONE} corpus.target model.bidirectional model.pooling",
    "classify": _NOT_LABELLING,
    "tag": f"{_NOT_LABELLING} corpus.header corpus.unit normalize.strip_html model.pooling",
    "translate": f"{_LANGUAGE_ALONE} corpus.unit model.pooling train.seq_len",
}
REASONS = {
    "bidirectional": "a language model that read backwards would see the very word that it is to "
    "predict: delete it, or use the preset classify or tag",
    "target": "a language model predicts its own text: use the preset classify, tag or translate "
    "(PRESET= for make), or give it a label as corpus.condition",
}


def is_used(task: str, section: str, key: str) -> bool:
    return not {section, f"{section}.{key}"} & set(UNUSED[task].split())
