"""A text as SentencePiece's pieces, and back again exactly.

A piece that opens a word has the word's space, as in " the". A character that no piece has is
spelled by its bytes, as in "<0xE2>".
"""

import re
from functools import lru_cache
from itertools import chain

from nextword.corpus.text.placeholders import PLACEHOLDERS
from nextword.corpus.text.rules import UNKNOWN_WORD

SPACE = "\u2581"  # how SentencePiece writes one, so a text's own must go round it
BYTES = {f"<0x{byte:02X}>": bytes([byte]) for byte in range(256)}
LINE_BREAK = "<0x0A>"
PLACEHOLDER_PIECES = [space + each for each in PLACEHOLDERS for space in ("", " ")]
KEPT_WHOLE = re.compile(f"({SPACE}|{'|'.join(PLACEHOLDER_PIECES)})")
SPELLED_APART = re.compile(f"({SPACE})")


class Subwords:
    def __init__(self, model: bytes, placeholders: bool) -> None:
        from sentencepiece import SentencePieceProcessor

        self.model, self.placeholders = model, placeholders
        self._processor = SentencePieceProcessor(model_proto=model)
        ids = range(len(self._processor))
        self._by_id = [self._processor.id_to_piece(id).replace(SPACE, " ") for id in ids]
        # No piece spans a space, so a word is cut once, however often it comes.
        self.of_word = lru_cache(1 << 16)(self._cut)

    def __reduce__(self) -> tuple[object, ...]:
        return Subwords, (self.model, self.placeholders)

    @property
    def pieces(self) -> list[str]:
        """All that a text can give. The first is SentencePiece's unknown, which none does."""
        return self._by_id[1:] + PLACEHOLDER_PIECES * self.placeholders

    def split(self, text: str, spaced: bool = True) -> list[str]:
        """A space is put before each line, so that its first word is cut like any other."""
        if not text:
            return []
        first, *others = text.replace("\n", "\n ").split(" ")
        words = [" " * spaced + first, *map(" ".__add__, others)]
        return list(chain.from_iterable(map(self.of_word, words)))

    def _cut(self, word: str) -> tuple[str, ...]:
        if word == f" {UNKNOWN_WORD}":
            return (UNKNOWN_WORD,)
        pieces: list[str] = []
        parts = (KEPT_WHOLE if self.placeholders else SPELLED_APART).split(word)
        for place, part in enumerate(parts):
            if part == SPACE:
                pieces += [f"<0x{byte:02X}>" for byte in part.encode()]
            elif place % 2:
                pieces.append(part)
            else:
                pieces += [self._by_id[id] for id in self._processor.encode(part)]
        return tuple(pieces)


def spell(piece: str) -> bytes:
    return BYTES.get(piece) or (f" {piece}" if piece == UNKNOWN_WORD else piece).encode()


def join(pieces: list[str]) -> str:
    """Bytes that make no character, as a model may write, are left out."""
    text = b"".join(map(spell, pieces)).decode(errors="ignore")
    return text.replace("\n ", "\n").removeprefix(" ")
