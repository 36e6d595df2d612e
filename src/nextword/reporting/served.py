"""A model as MLflow's pyfunc: one signature for all that the model can be asked.

Stored runs name this module, so it stays where it is.
"""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from pydantic import ValidationError

import nextword
from nextword.corpus.conditions import find_condition
from nextword.corpus.labels import as_label
from nextword.project.errors import NextwordError
from nextword.project.mix import Cache
from nextword.project.params import BEAMS, Decoding
from nextword.project.params_file import not_allowed

# What a model of each task can be asked; the first is the default.
TASKS = {
    "language": ("score", "predict", "generate", "embed"),
    "classify": ("classify", "embed"),
    "tag": ("tag", "embed"),
    "translate": ("translate", "embed"),
}
OPTIONS = {
    "task": "score",
    "words": False,
    "by_spaces": False,
    "end": True,
    "fast": False,
    "carry": False,
    "cache": False,
    "adapt": False,
    "top": 10,
    "complete": False,
    "seed": -1,  # none
    "condition": "",  # none
    **Decoding().model_dump(),
}
MOST_WORDS = 1_000_000  # that one request may ask to have written or predicted


def options_for(task: str) -> dict[str, Any]:
    own = {"language": OPTIONS, "translate": {"task": task, "beams": BEAMS}}
    return own.get(task, {"task": task})


class Served:
    def __init__(self, model: Any) -> None:
        self.model = model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """A row out for each row in."""
        given_words = self.model.task == "tag" and "words" in model_input
        if not given_words and "text" not in model_input:
            raise MlflowException.invalid_parameter_value("give a column text, or words")
        texts = model_input["words" if given_words else "text"]
        if not given_words and len(texts) == 1 and pd.api.types.is_list_like(texts.iloc[0]):
            texts = pd.Series(texts.iloc[0])  # how MLflow passes on {"text": [...]}
        try:
            if not given_words and any(map(pd.api.types.is_list_like, texts)):
                raise NextwordError("a text should be a string; a tagger takes a list as `words`")
            options = options_for(self.model.task) | (params or {})
            rows = self._answer(texts.tolist(), options, _labels(model_input, len(texts)))
            return pd.DataFrame(rows, index=texts.index)
        except NextwordError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        except ValidationError as error:
            problem = error.errors()[0]
            message = not_allowed(str(problem["loc"][0]), problem)
            raise MlflowException.invalid_parameter_value(message) from error

    def _answer(
        self, texts: list[Any], options: dict[str, Any], labels: list[Any]
    ) -> list[dict[str, Any]]:
        if options["task"] not in (tasks := TASKS[self.model.task]):
            raise NextwordError(f"task is {options['task']!r:.60}, but should be one of {tasks}")
        if options["task"] == "embed":
            return [{"vector": vector.tolist()} for vector in self.model.embed_all(texts)]
        if options["task"] == "classify":
            return [each.record() for each in self.model.classify_all(texts)]
        if options["task"] == "tag":
            return [each.record() for each in self.model.tag_all(texts)]
        if options["task"] == "translate":
            _check_size(sum(len(str(text).split()) for text in texts) * options["beams"])
            return [
                each.record() for each in self.model.translate_all(texts, int(options["beams"]))
            ]
        if options["task"] == "predict":
            _check_size(len(texts) * options["top"])
        if options["task"] == "generate":
            each_text = max(options["samples"], options["beams"]) * options["max_words"]
            _check_size(len(texts) * each_text)
        places = defaultdict(list)  # each label's texts go in one batch, wherever they stand
        for place, label in enumerate(labels):
            places[label].append(place)
        rows: dict[int, dict[str, Any]] = {}
        for label, its in places.items():
            name = label and find_condition(label, self.model.conditions, by_word=False)
            model = self.model.given(name or options["condition"] or None)
            answers = _of_language(model, [texts[n] for n in its], options)
            rows.update(zip(its, answers, strict=True))
        return [rows[place] for place in range(len(texts))]


def _of_language(model: Any, texts: list[Any], options: dict[str, Any]) -> list[dict[str, Any]]:
    options["banned"] = list(options["banned"])  # MLflow gives an array
    cache = Cache() if options["cache"] else None
    if options["task"] == "score":
        found = model.score_all(
            texts, options["carry"], cache, options["end"], options["fast"], options["adapt"]
        )
        if options["by_spaces"]:
            return [scored.by_spaces().record(words=True) for scored in found]
        return [scored.record(options["words"]) for scored in found]
    if options["task"] == "predict":
        each = (
            model.predict(t, options["top"], options["complete"], cache, options["banned"])
            for t in texts
        )
        return [{"next_words": list(map(asdict, predictions))} for predictions in each]
    decoding = Decoding(**{name: options[name] for name in Decoding.model_fields})
    seed = None if options["seed"] == OPTIONS["seed"] else options["seed"]
    return [
        {
            "continuations": [continuation.text for continuation in generation.continuations],
            "unknown_prompt_words": generation.unknown_words,
        }
        for generation in (model.generate(text, decoding, seed) for text in texts)
    ]


def _labels(model_input: pd.DataFrame, texts: int) -> list[Any]:
    """Each text's condition, or nothing. One is for them all."""
    given: list[Any] = model_input["condition"].tolist() if "condition" in model_input else [None]
    labels = list(given[0]) if len(given) == 1 and pd.api.types.is_list_like(given[0]) else given
    if len(labels) not in (1, texts):
        raise NextwordError(f"there are {texts} texts, but {len(labels)} conditions")
    return list(map(as_label, labels * texts if len(labels) == 1 else labels))


def _check_size(words: int) -> None:
    if words > MOST_WORDS:
        raise NextwordError(f"a request may ask for {MOST_WORDS:,} words at most, not {words:,}")


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name, so nothing is pickled."""
    return Served(nextword.load(path))
