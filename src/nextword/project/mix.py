"""What may be mixed with a network's own prediction, and how much of each."""

from pydantic import Field

from nextword.project.params import Section


class Cache(Section):
    """A recent word's vote is exp(sharpness × (similarity − 1) + bias) / distance^decay."""

    words: int = Field(default=2000, ge=1, le=10_000)
    sharpness: float = 9.0
    bias: float = -0.5
    decay: float = 0.3

    @property
    def settings(self) -> tuple[float, float, float]:
        return self.sharpness, self.bias, self.decay


class Adaptation(Section):
    """How fast a model learns from the text that it scores, and forgets it again."""

    rate: float = Field(default=4.0, ge=0)  # nats by which a missed rare word is raised
    half_life: float = Field(default=5000, ge=1, le=1e6)  # in targets


class Mix(Section):
    """What the analyze stage fits to validation data."""

    ngram_weight: float  # where the network's own is 1
    cache: Cache | None  # only a stream has one
    adaptation: Adaptation | None = None
