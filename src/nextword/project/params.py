"""Every setting in params.yaml: its default, what is allowed and what it is for."""

import codecs
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from nextword.project.layout import NGRAM, as_shown
from nextword.project.task_settings import DEFAULTS

BEAMS, MOST_BEAMS = 5, 100  # of a translator

Auto = Literal["auto"]
Cell = Literal["rnn", "gru", "lstm"]
Connection = Literal["plain", "residual", "highway", "dense"]
Pooling = Literal["last", "mean", "max"]
TaskName = Literal["language", "classify", "tag", "translate"]
Tokenizer = Literal["whitespace", "nltk", "subwords", "characters"]
Device = Literal["auto", "cpu", "cuda"]
FileFormat = Literal[
    "auto",
    "text",
    "table",
    "json",
    "parquet",
    "arrow",
    "xlsx",
    "html",
    "markdown",
    "mail",
    "subtitles",
    "conll",
]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Count = Annotated[int, Field(ge=1)]
Width = Annotated[int, Field(ge=2, le=10**6)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )


def setting(default: Any, comment: str, **limits: Any) -> Any:
    return Field(default, description=comment, **limits)


class CorpusParams(Section):
    path: str = setting("data/example", "a file or folder; keep yours in data/raw/", min_length=1)
    format: FileFormat = setting("auto", "overrules the ending: text, table, json, ...")
    column: str | int | None = setting(None, "a name, a number from 1, or a path: messages.text")
    target: str | int | None = setting(None, "the column, or the files' ending, to predict")
    condition: str | int | None = setting(
        None, "a column of labels, to write in the manner of each"
    )
    header: bool = setting(True, "false for a table with no row of column names")
    encoding: str = setting("utf-8", "such as cp1252 or utf-16")
    unit: Literal["auto", "line", "paragraph", "file"] = setting(
        "auto", "one text of a plain-text file: auto, line, paragraph or file"
    )
    stanzas: bool = setting(False, "verse: a text is a stanza, with its line breaks")
    pattern: str | None = setting(None, "a regular expression whose (group) is the text")
    sentences: bool = setting(False, "split each text into sentences")

    @property
    def beside_text(self) -> tuple[str, str | int | None]:
        """The setting that names a second column, and its value."""
        return ("target", self.target) if self.condition is None else ("condition", self.condition)

    @property
    def shown_path(self) -> str:
        return as_shown(self.path)

    @field_validator("pattern")
    @classmethod
    def _one_group(cls, pattern: str | None) -> str | None:
        try:
            groups = re.compile(pattern).groups if pattern is not None else 1
        except re.error as error:
            raise ValueError(f"should be a regular expression ({error})") from None
        if groups != 1:
            raise ValueError("should have one (group), round the text; write others as (?:...)")
        return pattern

    @field_validator("column", "target", "condition", mode="before")
    @classmethod
    def _name_or_number(cls, column: object) -> object:
        if column is None or isinstance(column, str) or (type(column) is int and column >= 1):
            return column
        raise ValueError("should be a name, a number from 1, or null")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError("should be an encoding such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(encoding).name


class NormalizeParams(Section):
    tokenizer: Literal["auto", Tokenizer] = setting(
        "whitespace", "whitespace, nltk, subwords or characters"
    )
    target_tokenizer: Literal["same", Tokenizer] = setting("same", "or another for the target")
    stream: bool = setting(False, "carry the model's state from one text to the next")
    strip_html: bool = setting(True, "remove known HTML tags and decode entities")
    compose: bool = setting(True, "Unicode normal form NFC")
    placeholders: bool = setting(True, "<email>, <url> and <number> stand for private details")
    lowercase: bool = setting(True, "lower case")
    split_hyphens: bool = setting(True, "hyphens and dashes become spaces")
    strip_punctuation: bool | Literal["delete"] = setting(
        True, "keep only words and numbers; `delete` also fuses them"
    )
    collapse_spaces: bool | Literal["lines"] = setting(
        True, "a run of white space becomes one space; `lines` keeps line breaks"
    )
    drop_empty: bool = setting(True, "drop texts with nothing left")
    # Not in params.yaml: a model is stored with it, and so keeps the rules that it learnt by.
    version: Literal[1, 2] = 2

    @property
    def of_target(self) -> NormalizeParams:
        if self.target_tokenizer == "same":
            return self
        own = {"tokenizer": self.target_tokenizer, "target_tokenizer": "same"}
        return self.model_copy(update=own)

    @field_validator("strip_punctuation", "collapse_spaces", mode="before")
    @classmethod
    def _switch_or_third_way(cls, value: object, about: ValidationInfo) -> object:
        third = "delete" if about.field_name == "strip_punctuation" else "lines"
        if isinstance(value, bool) or value == third:
            return value
        raise ValueError(f"should be true, false or {third}")


class VocabParams(Section):
    max_word: int = setting(50000, "most words, or subwords, counting 4 special tokens", ge=5)
    min_count: int = setting(2, "rarer words become <unk>; subwords have none", ge=1)


class ModelParams(Section):
    embedding: Width | Auto = setting("auto", "width of a word's vector; auto suits the corpus")
    units: Width | Auto = setting("auto", "width of each recurrent layer")
    layers: int = setting(1, "recurrent layers", ge=1, le=64)
    connection: Connection = setting("plain", "between layers: plain, residual, highway or dense")
    bidirectional: bool = setting(False, "read each text backwards too")
    pooling: Pooling = setting("max", "from a text's words to one vector: last, mean or max")
    attention: bool = setting(True, "false: the encoder gives only the decoder's first state")
    tied: bool = setting(True, "the output layer shares the embedding's weights")
    dropout: Share | Auto = setting("auto", "more epochs need more of it")


class TrainParams(Section):
    effort: float = setting(1.0, "10 gives a better model in 10 times as long", ge=0.001, le=10_000)
    epochs: Positive | Count | Auto = setting("auto", "passes over the training split")
    seq_len: Count | Auto = setting("auto", "most steps that a gradient flows back")
    batch_tokens: Count | Auto = setting("auto", "most words a step; a small corpus gets fewer")
    learning_rate: Positive | Auto = setting("auto", "the peak rate")
    weight_decay: NotNegative | Auto = setting("auto", "more epochs need more of it")
    clip: float = setting(1.0, "largest gradient norm", gt=0)
    softmax: Literal["sampled", "full"] = setting(
        "sampled", "sampled or full; evaluation always uses full"
    )
    patience: Count | None = setting(None, "stop after this many epochs with no better validation")
    max_minutes: float | None = setting(None, "a time budget; such runs do not repeat", gt=0)
    start_from: str | None = setting(None, "a model's folder, to train further", min_length=1)
    device: Device = setting("auto", "auto, cpu or cuda")
    mixed_precision: bool = setting(True, "16-bit products where the hardware has them")
    processes: int = setting(1, "GPUs (or CPU processes) that share each step", ge=1)


class Decoding(Section):
    """How a model chooses the words that it writes."""

    samples: int = setting(1, "continuations to write", ge=1, le=100_000)
    max_words: int = setting(40, "longest continuation", ge=1, le=100_000)
    temperature: float = setting(0.8, "lower is safer, higher is wilder; 0 is greedy", ge=0, le=100)
    top_k: int = setting(0, "sample from only this many likeliest words; 0 is all", ge=0)
    top_p: float = setting(1.0, "sample from the likeliest words that add up to this", gt=0, le=1)
    beams: int = setting(0, "the width of a beam search; 0 is none", ge=0, le=1000)
    no_repeat: int = setting(0, "never repeat a run of this many words; 0 is off", ge=0)
    allow_unknown: bool = setting(False, "let the model write <unk>")
    allow_placeholders: bool = setting(False, "let it write <email>, <url> and <number>")
    banned: Sequence[str] = setting([], "words and phrases never to write")


class GenerateParams(Decoding):
    prompts: list[str] | Auto = setting("auto", "openings to continue; auto takes the corpus's")
    samples: int = setting(2, "sampled continuations of each, beside the greedy one", ge=0, le=1000)


class NgramParams(Section):
    order: int = setting(5, "of the Kneser-Ney baseline", ge=1, le=10)
    max_tokens: int = setting(8_000_000, "a larger corpus is sampled, to bound memory", ge=1000)


class AnalysisParams(Section):
    targets: int = setting(1000, "validation words on which memory is measured", ge=1, le=100_000)
    continuations: int = setting(200, "validation texts continued, for BLEU", ge=1, le=10_000)
    cache_words: int = setting(2000, "recent words in a stream's neural cache", ge=1, le=10_000)
    adapt: bool = setting(False, "also fit and measure `--adapt`, which is slow")


class Entry(ModelParams, TrainParams):
    """All that decides how one entry of `models` is built and trained."""

    cell: Cell = Field(description="rnn, gru or lstm")
    seed: Seed = 0

    @property
    def left_to_auto(self) -> list[str]:
        return [key for key, value in self if value == "auto" and key != "device"]


class Run(Entry):
    """An entry with a number for each `auto`."""

    embedding: int
    units: int
    dropout: float
    epochs: int | float
    seq_len: int
    batch_tokens: int
    learning_rate: float
    weight_decay: float

    @field_validator("epochs")
    @classmethod
    def _whole_if_it_can_be(cls, epochs: float) -> float:
        """So that 4 and 4.0 are one run."""
        return int(epochs) if epochs == int(epochs) else epochs


class Params(Section):
    seed: Seed = setting(0, "the same params on the same machine give the same bytes")
    task: TaskName = setting("language", "language, classify, tag or translate; see presets/")
    corpus: CorpusParams = CorpusParams()
    normalize: NormalizeParams = NormalizeParams()
    vocab: VocabParams = VocabParams()
    model: ModelParams = ModelParams()
    train: TrainParams = TrainParams()
    generate: GenerateParams = GenerateParams()
    ngram: NgramParams = NgramParams()
    analysis: AnalysisParams = AnalysisParams()
    models: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")], Entry] = setting(
        {"rnn": Entry(cell="rnn"), "gru": Entry(cell="gru"), "lstm": Entry(cell="lstm")},
        "an entry may override the seed and any value of model or train",
        min_length=1,
    )

    @model_validator(mode="before")
    @classmethod
    def _with_the_tasks_defaults(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for section, defaults in DEFAULTS.get(str(values.get("task")), {}).items():
                if isinstance(given := values.get(section, {}), dict):
                    values = values | {section: defaults | given}
        return values

    @field_validator("models")
    @classmethod
    def _not_the_baselines_name(cls, models: dict[str, Entry]) -> dict[str, Entry]:
        if NGRAM in map(str.lower, models):
            raise ValueError(f"no entry may be called {NGRAM}, which is the baseline's name")
        return models

    @property
    def compared(self) -> list[str]:
        return [NGRAM, *self.models]

    @property
    def starts_from(self) -> list[str]:
        """The entries' parents."""
        return sorted({path for name in self.models if (path := self.entry(name).start_from)})

    def entry(self, name: str) -> Entry:
        """The shared settings, overridden by those that the entry gives itself."""
        shared = {"seed": self.seed, **self.model.model_dump(), **self.train.model_dump()}
        return Entry(**shared | self.models[name].model_dump(exclude_unset=True))
