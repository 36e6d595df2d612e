"""A classifier or tagger in ONNX, at work. It needs only numpy, and a session of onnxruntime's."""

from typing import Any

import numpy as np

from nextword.corpus.text.codec import Codec
from nextword.corpus.text.passages import Passages
from nextword.corpus.text.spans import Array, Scheme
from nextword.corpus.text.words import offsets_of


class Exported:
    def __init__(self, session: Any) -> None:
        metadata = session.get_modelmeta().custom_metadata_map
        self.session, self.codec = session, Codec.from_metadata(metadata)
        self.task, self.seq_len = metadata["task"], int(metadata["seq_len"])
        self.scheme = Scheme(self.codec.labels)

    def classify(self, text: str) -> dict[str, float]:
        """Each class's probability, the likeliest first; none, if the text has no words."""
        words = self._split(text, self._check("classify"))
        chances = self._run("probabilities", words)[0].tolist() if words else []
        return dict(
            sorted(zip(self.codec.labels, chances, strict=False), key=lambda pair: -pair[1])
        )

    def tag(self, text: str) -> list[tuple[int, int, str]]:
        """Each word's start and end in the text, and its tag."""
        words = self._split(text, self.task)
        pairs = zip(offsets_of(words, text), self.tag_words(words), strict=True)
        return [(*place, tag) for place, tag in pairs]

    def tag_words(self, words: list[str]) -> list[str]:
        self._check("tag")
        if isinstance(words, str):
            raise TypeError("tag_words takes a list of words; for a text, use tag")
        if not words:
            return []
        scores, own = self._run("scores", words)
        best = self.scheme.best_tags(scores.transpose(1, 0, 2)[own.T], np.array([0, len(words)]))
        return [self.codec.labels[place] for place in best]

    def embed(self, text: str) -> Array:
        words = self._split(text, self.task)
        return self._run("vector", words or ["-"])[0] * bool(words)

    def _split(self, text: str, task: str) -> list[str]:
        if not isinstance(text, str):
            raise TypeError(f"give one text as a string, not {text!r:.60}; tag_words takes a list")
        return self.codec.words_to_label(text, task)

    def _run(self, output: str, words: list[str]) -> tuple[Array, Array]:
        inputs = rows_of(self.codec, words, self.seq_len)
        return self.session.run([output], inputs)[0], inputs["own"]

    def _check(self, task: str) -> str:
        if task != self.task:
            raise ValueError(f"this model is to {self.task}, not to {task}")
        return task


def rows_of(codec: Codec, words: list[str], seq_len: int) -> dict[str, Array]:
    """The graph's inputs for one text: a row for each of its passages."""
    passages = Passages.of(np.array([0, len(words)]), seq_len)
    places, own = passages.grid()
    features = codec.feature_ids(words).astype(np.int64)[places]
    return {"features": features, "lengths": passages.lengths, "own": own}
