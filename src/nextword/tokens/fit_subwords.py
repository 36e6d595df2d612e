"""Choosing the pieces, with SentencePiece's unigram model, from the training split alone."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from math import ceil

import pyarrow as pa
import pyarrow.compute as pc

from nextword.corpus.text.codec import SPECIAL_TOKENS
from nextword.corpus.text.rules import split_at_markers
from nextword.corpus.text.subwords import PLACEHOLDER_PIECES, SPACE, Subwords
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams

SAMPLE_CHARACTERS = 20_000_000
FEWEST_TOKENS = 300  # the 256 bytes, the special tokens and a few pieces
CHARACTERS_SHARE = 0.75  # the most of the pieces that may be single characters
RUN = re.compile(r" ?[^ ]{1,200}")  # the trainer skips a very long one

Reading = Callable[[], Iterator[pa.StringArray]]  # the training texts, in batches


def fit_subwords(read: Reading, rules: NormalizeParams, size: int) -> Subwords:
    """At most `size` tokens in all; a small corpus may not have so many."""
    from sentencepiece import SentencePieceTrainer

    if size < FEWEST_TOKENS:
        raise NextwordError(f"vocab.max_word is {size}, but subwords need {FEWEST_TOKENS} or more")
    size -= len(SPECIAL_TOKENS) - 1 + len(PLACEHOLDER_PIECES) * rules.placeholders
    words = _without_rare_characters(_sample_words(read, rules), size - 257)
    SentencePieceTrainer.train(
        sentence_iterator=_counted_lines(words),
        input_format="tsv",
        model_writer=(model := io.BytesIO()),
        vocab_size=size,
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=1,
        split_digits=True,
        # The text has been normalised, and Subwords sees to its spaces.
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        add_dummy_prefix=False,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,  # the sums depend on their number
        minloglevel=2,
    )
    return Subwords(model.getvalue(), rules.placeholders)


def _counted_lines(words: Counter[str]) -> Iterator[str]:
    """A piece is considered only if two different things follow it, so a word comes twice."""
    for word, count in sorted(words.items()):
        yield f"{word}\t{count - count // 2}"
        if count > 1:
            yield f"{word} \t{count // 2}"


def _sample_words(read: Reading, rules: NormalizeParams) -> Counter[str]:
    """Of texts from all through the split, each word with the space before it."""
    lengths = (pc.sum(pc.utf8_length(batch)).as_py() for batch in read())
    every, words = ceil(sum(lengths) / SAMPLE_CHARACTERS) or 1, Counter[str]()
    for batch in read():
        for text in batch[::every].to_pylist():
            for part in split_at_markers(" " + text.replace("\n", " "), rules)[::2]:
                words.update(RUN.findall(part, 0, SAMPLE_CHARACTERS))
    return words


def _without_rare_characters(words: Counter[str], room: int) -> Counter[str]:
    """Those are left to their bytes, or the characters of Chinese alone would fill the room."""
    seen = Counter[str]()
    for word, count in words.items():
        for character in word:
            seen[character] += count
    common = (each for each, count in seen.most_common(int(CHARACTERS_SHARE * room)) if count > 1)
    kept = "".join(each for each in common if each.isprintable() and each != SPACE)
    run, found = re.compile(f"[ {re.escape(kept)}]+"), Counter({" ": 1})
    for word, count in words.items():
        for part in run.findall(word):
            found[part] += count
    return found
