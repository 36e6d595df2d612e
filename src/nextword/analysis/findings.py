"""What the analysis of one model leaves for the report."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from nextword.project.errors import NextwordError
from nextword.project.mix import Cache, Mix


class Memory(BaseModel):
    targets: int
    perplexity: dict[int, float]  # by how many of the last words the model may see
    gradient: list[float]  # the median size of the loss's gradient, 1, 2, 3... words back


class Mixture(Mix):
    valid_perplexity: float
    test_perplexity: float


class Adapted(Mixture):
    unmixed_test_perplexity: float


class Quality(BaseModel):
    """Each figure is a share, from 0 to 1; None if the continuations are too short to have it."""

    texts: int
    bleu: float
    rouge_l: float
    distinct_1: float | None
    distinct_2: float | None
    copied: float | None


class Analysis(BaseModel):
    memory: Memory
    mixture: Mixture
    adapted: Adapted | None = None  # only if analysis.adapt asks for it
    quality: Quality | None  # None if no held-out text is long enough to continue
    real_text: Quality | None  # the same figures for the true continuations


class AttentionMap(BaseModel):
    """Of one translation. A model without attention has no weights."""

    source: list[str]
    written: list[str]
    weights: list[list[float]]  # (written tokens, source tokens)


def fitted_cache(path: Path) -> Cache:
    try:
        cache = Analysis.model_validate_json(path.read_bytes()).mixture.cache
    except ValidationError as error:
        raise NextwordError(f"{path} is not a file that the analyze stage wrote") from error
    if cache is None:
        raise NextwordError(f"{path} has no fitted cache, as only a stream gets one: use --cache")
    return cache
