"""Choosing the tokens that continue a prompt."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END
from nextword.decoding.choosing import choose
from nextword.decoding.constraints import Constraints, Verdict
from nextword.decoding.ensemble import Cursor
from nextword.project.errors import NextwordError
from nextword.project.params import Decoding
from nextword.tokens.texts import Integers

BATCH_LOGITS = 2_000_000  # rows times words: enough to be quick, few enough to stay in cache
IN_DOUBT = Verdict.MUST_GO_ON, Verdict.AT_RISK
MOST_WORDS = 10_000_000
MOST_PIECES = 12  # a word, on average; so that a model which never writes a space still stops


@dataclass(frozen=True)
class Written:
    ids: tuple[int, ...]  # less the prompt and the end token
    ended: bool


class Writer(Protocol):
    """What a decoder asks of a model. A cursor has some rows, and can be indexed by them."""

    def advance(self, inputs: Integers, cursor: Any) -> Any: ...

    def logits(self, cursor: Any) -> Tensor: ...


@dataclass(frozen=True)
class Decoder:
    writer: Writer
    decoding: Decoding
    constraints: Constraints

    @property
    def most_steps(self) -> int:
        return self.decoding.max_words * (
            MOST_PIECES if self.constraints.vocabulary.subwords else 1
        )

    @torch.inference_mode()
    def sample(self, prompts: Integers, random: np.random.Generator) -> list[Written]:
        """`decoding.samples` continuations of each row of `prompts` (rows, steps)."""
        if self.decoding.samples * self.decoding.max_words > MOST_WORDS:
            raise NextwordError(f"samples times max_words is over {MOST_WORDS:,}: lower one")
        cursor = self.writer.advance(prompts.T, None)
        rows = np.repeat(np.arange(len(prompts)), self.decoding.samples)
        at_once = max(32, BATCH_LOGITS // len(self.constraints.vocabulary))
        batches = np.split(rows, range(at_once, len(rows), at_once))
        return [each for b in batches for each in self._sample_rows(prompts[b], cursor[b], random)]

    def _sample_rows(
        self, texts: Integers, cursor: Cursor, random: np.random.Generator
    ) -> list[Written]:
        given, written = texts.shape[1], {}
        unfinished: Integers = np.arange(len(texts))
        words: Integers = np.zeros(len(texts), int)
        plans: list[list[int]] = [[] for _ in texts]  # the rest of a word that passed its trial
        for _ in range(self.most_steps):
            logits = self.constraints.forbid(self.writer.logits(cursor), texts, given)
            tokens = self._choose_allowed(logits, texts, given, cursor, random, plans)
            words += self.constraints.vocabulary.begin_units(texts[:, -1], tokens)
            going = (tokens != END) & (words <= self.decoding.max_words)
            if not going.all():  # a row that has ended costs nothing more
                for row in np.flatnonzero(~going):
                    ids = tuple(texts[row, given:].tolist())
                    written[unfinished[row]] = Written(ids, bool(tokens[row] == END))
                unfinished, texts, tokens, words = (
                    a[going] for a in (unfinished, texts, tokens, words)
                )
                cursor, plans = cursor[going], list(compress(plans, going))
            if not len(tokens):
                break
            texts = np.column_stack([texts, tokens])
            cursor = self.writer.advance(tokens[None], cursor)
        for row, text in zip(unfinished, texts, strict=True):
            written[row] = Written(tuple(text[given:].tolist()), False)
        return [written[row] for row in sorted(written)]

    def _choose_allowed(
        self,
        logits: Tensor,
        texts: Integers,
        given: int,
        cursor: Cursor,
        random: np.random.Generator,
        plans: list[list[int]],
    ) -> Integers:
        """Draw again wherever the token is barred."""
        if not self.constraints.judges:
            return choose(logits, self.decoding, random)
        tokens = choose(logits.clone(), self.decoding, random)
        trial = partial(choose, decoding=self.decoding, random=random)
        for row, plan in enumerate(plans):
            if plan and logits[row, plan[0]].isfinite():
                tokens[row] = plan.pop(0)
                continue
            text = texts[row].tolist()
            while (rest := self.try_out([*text, tokens[row]], given, cursor, row, trial)) is None:
                logits[row, tokens[row]] = -torch.inf
                self.constraints.end_word(logits[row], tokens[row])
                (tokens[row],) = choose(logits[[row]], self.decoding, random)
            plan[:] = rest
        return tokens

    def try_out(
        self,
        ids: list[int],
        given: int,
        cursor: Cursor,
        row: int,
        trial: Callable[[Tensor], Integers],
    ) -> list[int] | None:
        """None if the last id is barred. In doubt, the model writes on, and this is what it wrote.

        So `darn` is passed through as often as the model means `darning`, and it does not set out
        on a banned word, only to be forced into nonsense at the last piece.
        """
        rest: list[int] = []
        while (verdict := self.constraints.judge(ids + rest)) in IN_DOUBT:
            if len(ids + rest) >= given + self.most_steps:
                break
            cursor, row = self.writer.advance(np.array([(ids + rest)[-1:]]), cursor[[row]]), 0
            (following,) = trial(self.writer.logits(cursor))
            pieces = self.constraints.vocabulary.pieces
            if not (pieces.joins if verdict is Verdict.AT_RISK else pieces.lettered)[following]:
                break
            rest.append(following)
        return rest if verdict in (Verdict.ALLOWED, Verdict.AT_RISK) else None
