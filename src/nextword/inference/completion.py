"""The likeliest whole words, from a model of pieces: a beam search that stays within one word.

A word's probability is that of its pieces, times the chance that no letter comes after them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from nextword.corpus.text.letters import APOSTROPHES, is_in_word, is_letter, is_mark
from nextword.corpus.text.subwords import spell
from nextword.decoding.ensemble import Cursor, Ensemble
from nextword.tokens.score import Flags, Floats
from nextword.tokens.vocabulary import Vocabulary

NARROWEST_BEAM = 16
NEGLIGIBLE = 0.002  # of an even share among the completions asked for; below it lies nonsense
MOST_PIECES = 8  # after those that have been typed


@dataclass(frozen=True)
class Path:
    ids: tuple[int, ...]
    spelled: bytes
    probability: float


@dataclass(frozen=True)
class WordSearch:
    ensemble: Ensemble
    vocabulary: Vocabulary
    following: Callable[[Cursor], Floats]  # the next piece's probabilities, (rows, pieces)
    is_allowed: Callable[[str], bool]

    def run(self, cursor: Cursor, typed: str, top: int) -> tuple[dict[str, float], float]:
        """Words that begin as `typed`, with its space if it has one; and the chance of any such."""
        prefix, paths = typed.encode(), [Path((), b"", 1)]
        found: dict[str, float] = {}
        total = 0.0
        for _ in range(len(prefix) + MOST_PIECES):
            chances = self.following(cursor)
            self._note_words(paths, chances, prefix, found)
            ways = chances * np.array([self._may_follow(path, prefix) for path in paths])
            # In float64, as a long run of unlikely letters would underflow.
            so_far = np.array([path.probability for path in paths])
            behind = [row for row, path in enumerate(paths) if len(path.spelled) < len(prefix)]
            total += float(ways[behind].sum(1) @ so_far[behind])
            # A longer word is less likely than its beginning, so most ways can never make the list.
            floor = sorted(found.values())[-top] if len(found) >= top else 0
            floor = max(floor, NEGLIGIBLE * total / top) if typed.strip() else floor
            chosen = _best(ways, so_far, max(NARROWEST_BEAM, 2 * top), floor)
            for row in behind:  # however unlikely, what was typed has to be spelled out
                chosen += [(row, id) for id in self._short_of(prefix[len(paths[row].spelled) :])]
            longer = {way: self._extend(paths[way[0]], way[1], chances[way]) for way in chosen}
            kept = [way for way, path in longer.items() if self._is_usual(path)]
            if not kept:
                break
            rows, ids = np.array(kept).T
            paths, cursor = (
                [longer[way] for way in kept],
                self.ensemble.advance(ids[None], cursor[rows]),
            )
        return found, total

    def _note_words(
        self, paths: list[Path], chances: Floats, prefix: bytes, found: dict[str, float]
    ) -> None:
        going_on = chances @ self.vocabulary.pieces.joins.astype(chances.dtype)
        for path, goes_on in zip(paths, going_on.tolist(), strict=True):
            text = _text(path.spelled) if len(path.spelled) >= len(prefix) else None
            word = (text or "").strip()
            if (
                word
                and not is_mark(word[0])
                and not {word[0], word[-1]} & set(APOSTROPHES)
                and self.is_allowed(text or "")
            ):
                ends = max(0, 1 - goes_on) if is_letter(word[-1]) else 1
                found[word] = found.get(word, 0) + path.probability * ends

    def _may_follow(self, path: Path, prefix: bytes) -> Flags:
        pieces = self.vocabulary.pieces
        if len(path.spelled) < len(prefix):
            fits = np.zeros(len(pieces.joins), bool)
            fits[pieces.beginning_with(prefix[len(path.spelled) :])] = True
            return fits & pieces.wordlike
        if not path.spelled:
            return pieces.wordlike
        if path.spelled == b" ":
            return pieces.wordlike & ~pieces.spaced
        text = _text(path.spelled)
        goes_on = text is None or is_in_word(text[-1])
        return pieces.wordlike & pieces.joins if goes_on else np.zeros_like(pieces.joins)

    def _short_of(self, rest: bytes) -> list[int]:
        """The pieces that spell a part of `rest`."""
        by_spelling = self.vocabulary.pieces.by_spelling
        return [id for n in range(1, len(rest)) for id in by_spelling.get(rest[:n], ())]

    def _extend(self, path: Path, id: int, chance: float) -> Path:
        spelled = path.spelled + self.vocabulary.pieces.spellings[id]
        return Path((*path.ids, int(id)), spelled, path.probability * float(chance))

    def _is_usual(self, path: Path) -> bool:
        """Whether the tokeniser cuts it so. If not, nor does it cut any longer word so."""
        assert self.vocabulary.subwords
        whole = path.spelled.decode(errors="ignore")  # less a character that is half spelled
        usual = self.vocabulary.encode(self.vocabulary.subwords.of_word(whole))
        waiting = len(path.spelled) - len(whole.encode())
        return waiting < 4 and list(path.ids[: len(path.ids) - waiting]) == usual


def part_last_word(pieces: list[str], vocabulary: Vocabulary) -> tuple[list[str], str]:
    """The pieces before the last run of letters; and that run, with its space if it has one."""
    assert vocabulary.subwords
    text = b"".join(map(spell, pieces)).decode()
    word = "".join(takewhile(is_in_word, reversed(text)))[::-1].lstrip(APOSTROPHES)
    word = " " * text.removesuffix(word).endswith(" ") + word
    head = text.removesuffix(word).replace("\n ", "\n")
    before = vocabulary.subwords.split(head.removeprefix(" "), spaced=head[:1] == " ")
    return before[: -1 if head.endswith("\n") else None], word


def _text(spelled: bytes) -> str | None:
    """None in the middle of a character."""
    text = spelled.decode(errors="ignore")
    return text if len(text.encode()) == len(spelled) else None


def _best(ways: Floats, so_far: Floats, count: int, floor: float) -> list[tuple[int, int]]:
    """Rows and ids. A way's probability is its row's `so_far`, times its own."""
    least = (floor / so_far.clip(min=1e-300)).clip(max=1).astype(ways.dtype)
    rows, ids = np.divmod(np.flatnonzero(ways > least[:, None]), ways.shape[1])
    if len(rows) > count:
        best = np.argpartition(-ways[rows, ids] * so_far[rows], count)[:count]
        rows, ids = rows[best], ids[best]
    return list(zip(rows.tolist(), ids.tolist(), strict=True))
