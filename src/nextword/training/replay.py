"""Running a training step on a GPU with one launch, as a CUDA graph.

A step is hundreds of small kernels, and Python takes longer to launch them than a GPU does to run
them. A graph is a recording of those launches. It plays back no Python, so all that changes between
steps must be in tensors, and each set of shapes needs a recording of its own.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Step = Callable[..., tuple[Any, ...]]  # tensors, or None, in and out

PLAIN_RUNS = 3  # before shapes are recorded: libraries set themselves up, and rare shapes drop out
MOST_RECORDINGS = 256


class Replay:
    """Does what `step` does."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.runs: Counter[object] = Counter()
        self.recordings: dict[object, _Recording] = {}
        self.memory = torch.cuda.graph_pool_handle()  # they never run at once, so they share it

    def __call__(self, *inputs: Tensor | None) -> tuple[Any, ...]:
        shapes = tuple(None if each is None else each.shape for each in inputs)
        if shapes not in self.recordings:
            self.runs[shapes] += 1
            if self.runs[shapes] <= PLAIN_RUNS or len(self.recordings) == MOST_RECORDINGS:
                return self.step(*inputs)
            self.recordings[shapes] = _Recording(self.step, inputs, self.memory)
        return self.recordings[shapes].play(inputs)


class _Recording:
    def __init__(self, step: Step, inputs: tuple[Tensor | None, ...], memory: Any) -> None:
        self.inputs, self.graph = _copies(inputs), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, memory):  # nothing runs yet
            self.outputs = step(*self.inputs)

    def play(self, inputs: tuple[Tensor | None, ...]) -> tuple[Any, ...]:
        for held, given in zip(self.inputs, inputs, strict=True):
            if held is not None:
                held.copy_(given)
        self.graph.replay()
        return _copies(self.outputs)  # the next step writes over them


def _copies(tensors: tuple[Tensor | None, ...]) -> tuple[Any, ...]:
    return tuple(None if each is None else each.clone() for each in tensors)
