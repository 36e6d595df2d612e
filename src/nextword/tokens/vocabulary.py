"""The words a model knows, with all else that it needs to turn a text into ids."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nextword.corpus.labels import class_of
from nextword.corpus.normalized import RULES, read_rules, write_rules
from nextword.corpus.text.codec import END, SPECIAL_TOKENS, UNKNOWN, Codec
from nextword.corpus.text.letters import UNSPACED
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.corpus.text.subwords import Subwords
from nextword.corpus.text.tokenizers import part_as_pieces, tokenize_part
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.pieces import Pieces, with_prefix
from nextword.tokens.spelling import Spelling
from nextword.tokens.texts import Integers, Texts

LONGEST_TEXT = 1_000_000  # characters in one text that a language model is given
LONGEST_READ_WHOLE = 20_000_000  # and in one to classify or tag
LABELS_FILE = "labels.json"
SUBWORDS_FILE = "sentencepiece.model"
SEEN_FILE = "seen.bin"
SOURCE = "source."  # before the names of that side's files
CHARACTERS_A_WORD = 5


@dataclass(frozen=True)
class Vocabulary(Codec):
    counts: NDArray[np.int64]  # how often each id is a target in the training split
    spelling: Spelling
    source: Vocabulary | None = None  # what a translator reads; its own words are those it writes
    inherited: NDArray[np.int64] | int = 0  # how often each id was a target for the ancestors
    seen: bytes = b""  # a filter of the training texts: see ancestry.py

    @property
    def all_counts(self) -> NDArray[np.int64]:
        return self.counts + self.inherited

    @property
    def predicted_words(self) -> int:
        """All but padding and `<start>`, which are never targets."""
        return len(self) - END

    @property
    def training_tokens(self) -> int:
        return int(self.counts.sum())

    @property
    def token_name(self) -> str:
        return {"characters": "character", "subwords": "piece"}.get(self.rules.tokenizer, "word")

    @property
    def unit(self) -> str:
        """What a perplexity is a mean over."""
        return "word" if self.subwords else self.token_name

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.words)

    @property
    def pieces_a_word(self) -> float:
        """In the training split; 1 without subwords."""
        return (
            float(self.counts.sum() / self.counts[self.pieces.starts].sum()) if self.subwords else 1
        )

    @property
    def tokens_a_word(self) -> float:
        return CHARACTERS_A_WORD if self.rules.tokenizer == "characters" else self.pieces_a_word

    @property
    def words_a_text(self) -> float:
        """In the training split. In a script without spaces, a token counts as a word."""
        if self.token_name == "character":
            opens = np.array([word == " " or bool(UNSPACED.match(word)) for word in self.words])
            return float(self.counts[opens].sum() / self.counts[END]) + 1
        return float(self.training_tokens / self.pieces_a_word / self.counts[END]) - 1

    def begin_units(self, before: Integers, ids: Integers) -> NDArray[np.bool_]:
        """Whether each of `ids` is the first token of a unit, given the token before it."""
        return self.pieces.begin_words(before, ids) if self.subwords else np.ones(len(ids), bool)

    def first_tokens(self, texts: Texts) -> Integers:
        """The targets at which a unit begins. The end of a text is one too."""
        return np.flatnonzero(self.begin_units(texts.ids[:-1], texts.ids[1:]))

    def units(self, ids: list[int]) -> list[str]:
        """The words, or characters, that some ids spell."""
        if not self.subwords:
            return self.decode(ids)
        texts = Texts(np.array([END, *ids]), stream=False)
        return list(filter(None, self.pieces.words(texts.ids[1:], self.first_tokens(texts))))

    def split_part(self, text: str, before: str = "") -> list[str]:
        """For a part of a text, such as a prompt, whose end is not the text's."""
        if self.subwords:
            return part_as_pieces(check_text(text), self.rules, self.subwords, before)
        return tokenize_part(check_text(text), self.rules)

    def without_half_word(self, tokens: list[str]) -> tuple[list[str], str]:
        """In a script without spaces, the last piece may be the start of a longer one."""
        if not (self.subwords and tokens and UNSPACED.match(tokens[-1][-1])):
            return tokens, ""
        count = 2 if tokens[-2:-1] == [" "] else 1
        return tokens[:-count], "".join(tokens[-count:])

    def condition_ids(self, labels: pa.DictionaryArray | None) -> Integers | None:
        """From 1. A text with no label, or with one that training never had, gets 0."""
        if labels is None or not self.labels:
            return None
        known = {class_of(name): id for id, name in enumerate(self.labels, 1)}
        ids = [known.get(class_of(label), 0) for label in labels.dictionary.to_pylist()]
        return np.array([*ids, 0], np.int16).take(np.asarray(labels.indices.fill_null(len(ids))))

    def unknown(self, words: list[str]) -> list[str]:
        return [word for word, id in zip(words, self.encode(words), strict=True) if id == UNKNOWN]

    def starting_with(self, prefix: str) -> NDArray[np.int64]:
        """The words that begin so, less markers. With no prefix, the end token is one of them."""
        if not prefix:
            return np.delete(np.arange(len(self)), self.never_offered)
        return self._alphabetical[with_prefix(prefix, self._alphabetical, self.words)]

    @cached_property
    def _alphabetical(self) -> NDArray[np.int64]:
        return np.array(
            sorted(self.starting_with("")[1:].tolist(), key=self.words.__getitem__), int
        )

    @classmethod
    def choose(
        cls,
        counts: Counter[str],
        texts: int,
        limits: VocabParams,
        rules: NormalizeParams,
        subwords: Subwords | None = None,
    ) -> Vocabulary:
        """Keep the commonest words, breaking ties by spelling. Of subwords, keep all."""
        frequent = sorted(
            subwords.pieces
            if subwords
            else (word for word, count in counts.items() if count >= limits.min_count)
        )
        frequent.sort(key=counts.__getitem__, reverse=True)
        kept = [word for word in frequent if word != UNKNOWN_WORD]
        kept = kept if subwords else kept[: limits.max_word - len(SPECIAL_TOKENS)]
        kept_counts = [counts[word] for word in kept]
        all_counts = np.array([0, 0, texts, counts.total() - sum(kept_counts), *kept_counts])
        spelling = Spelling.fit(word for word in counts if word != UNKNOWN_WORD)
        return cls([*SPECIAL_TOKENS, *kept], rules, subwords, all_counts, spelling)

    def with_inherited(self, theirs: Mapping[str, int], ours: Counter[str]) -> Vocabulary:
        """With a parent's words too. Both give each word's count."""
        added = [word for word in theirs if word not in self.ids]
        counts = np.append(self.counts, [ours[word] for word in added]).astype(np.int64)
        counts[UNKNOWN] -= counts[len(self) :].sum()
        words = self.words + added
        inherited = [0] * UNKNOWN + [theirs.get(word, 0) for word in words[UNKNOWN:]]
        return replace(self, words=words, counts=counts, inherited=np.array(inherited))

    @property
    def bequest(self) -> dict[str, int]:
        """What a model that starts from this one inherits."""
        return dict(zip(self.words[UNKNOWN:], self.all_counts[UNKNOWN:].tolist(), strict=True))

    def save(self, folder: Path, side: str = "") -> None:
        more = {"inherited": self.inherited} if np.any(self.inherited) else {}
        words = pa.table({"word": self.words, "count": self.counts} | more)
        spelling = pa.table({"count": self.spelling.counts.ravel()})
        pq.write_table(words, folder / f"{side}vocab.parquet")
        pq.write_table(spelling, folder / f"{side}spelling.parquet")
        write_rules(folder, self.rules, side)
        if self.subwords:
            (folder / f"{side}{SUBWORDS_FILE}").write_bytes(self.subwords.model)
        if self.seen:
            (folder / SEEN_FILE).write_bytes(self.seen)
        if self.source:
            self.source.save(folder, SOURCE)
        if self.labels:
            (folder / LABELS_FILE).write_text(
                json.dumps({"labels": self.labels, "kept_whole": sorted(self.kept_whole)})
            )

    @classmethod
    def load(cls, folder: Path, side: str = "") -> Vocabulary:
        words, spelling = (
            pq.ParquetFile(folder / f"{side}{name}").read().to_pydict()
            for name in ("vocab.parquet", "spelling.parquet")
        )
        bigrams = np.array(spelling["count"]).reshape(256, 256)
        rules, subwords = read_rules(folder, side), None
        if rules.tokenizer == "subwords":
            subwords = Subwords(
                (folder / f"{side}{SUBWORDS_FILE}").read_bytes(), rules.placeholders
            )
        found = cls(words["word"], rules, subwords, np.array(words["count"]), Spelling(bigrams))
        if "inherited" in words:
            found = replace(found, inherited=np.array(words["inherited"]))
        if side:
            return found
        if (folder / SEEN_FILE).exists():
            found = replace(found, seen=(folder / SEEN_FILE).read_bytes())
        if (folder / f"{SOURCE}{RULES}").exists():
            return replace(found, source=cls.load(folder, SOURCE))
        if not (folder / LABELS_FILE).exists():
            return found
        more = json.loads((folder / LABELS_FILE).read_bytes())
        return replace(
            found, labels=tuple(more["labels"]), kept_whole=frozenset(more["kept_whole"])
        )


def cure_for_unknown_words(rules: NormalizeParams) -> str:
    if rules.tokenizer == "characters":
        return "add text, or loosen the limits under vocab"
    return (
        "for names, codes and other words that seldom recur, set normalize.tokenizer to "
        "characters or subwords; otherwise add text, or loosen the limits under vocab"
    )


def check_text(text: str, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(text, str):
        raise NextwordError(f"a text should be a string, not {text!r:.60}")
    if len(text) > longest:
        raise NextwordError(f"a text is over {longest:,} characters: split it into lines")
    try:
        text.encode()
    except UnicodeEncodeError as error:  # how Python passes on an argument in another encoding
        raise NextwordError(f"a text is not valid Unicode: {text!a:.60}") from error
    return text
