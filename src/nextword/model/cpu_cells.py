"""torch's RNN and GRU, with a faster pass over time on the CPU.

torch fuses only the LSTM there. For the others, autograd records every small operation and adds up
the weights' gradient a step at a time. Here each step does only what needs the step before; the
rest is one large product afterwards. The weights and the results are torch's own.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function


class _Tanh(Function):
    """h' = tanh(x + W h + b), where `projected` holds each step's x."""

    @staticmethod
    def forward(ctx: Any, projected: Tensor, first: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        states = projected.new_empty(len(projected) + 1, *first.shape)
        states[0] = first
        torch.add(projected, bias, out=states[1:])
        steps, transposed = states.unbind(), _transposed(weight, projected)
        for before, after in pairwise(steps):
            after.addmm_(before, transposed).tanh_()
        ctx.save_for_backward(states, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, from_above: Tensor) -> tuple[Tensor, ...]:
        states, weight = ctx.saved_tensors
        d_sum = states[1:].square().neg_().add_(1)
        d_states = _with_first_step(from_above)
        d_state, d_step = d_states.unbind(), d_sum.unbind()
        for step in reversed(range(len(d_step))):
            d_state[step].addmm_(d_step[step].mul_(d_state[step + 1]), weight)
        return d_sum, d_state[0], *_weight_gradients(d_sum, states)


class _Gated(Function):
    """r, z = sigmoid(x + W h + b); n = tanh(x + r (W h + b)); h' = (1 - z) n + z h."""

    @staticmethod
    def forward(ctx: Any, projected: Tensor, first: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        units = first.shape[1]
        states = projected.new_empty(len(projected) + 1, *first.shape)
        states[0] = first
        # One buffer becomes r, z and the recurrent part of n; `new` becomes n.
        gates = torch.empty_like(projected)
        torch.add(projected[..., :-units], bias[:-units], out=gates[..., :-units])
        gates[..., -units:] = bias[-units:]
        new = projected[..., -units:].clone()
        transposed = _transposed(weight, projected)
        parts = (states[:-1], states[1:], gates, gates[..., :-units], *gates.chunk(3, -1), new)
        for before, after, summed, both, reset, update, recalled, candidate in zip(
            *parts, strict=True
        ):
            summed.addmm_(before, transposed)
            both.sigmoid_()
            torch.lerp(candidate.addcmul_(reset, recalled).tanh_(), before, update, out=after)
        ctx.save_for_backward(states, weight, gates, new)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, from_above: Tensor) -> tuple[Tensor, ...]:
        states, weight, gates, new = ctx.saved_tensors
        reset, update, recalled = gates.chunk(3, -1)
        # Each gate's gradient is the state's times a factor that the forward pass settled.
        through_new = torch.ops.aten.tanh_backward(1 - update, new)
        d_gates = torch.empty_like(gates)
        d_reset, d_update, d_recalled = d_gates.chunk(3, -1)
        sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
        sigmoid_backward(through_new * recalled, reset, grad_input=d_reset)
        sigmoid_backward(states[:-1] - new, update, grad_input=d_update)
        torch.mul(through_new, reset, out=d_recalled)
        d_states = _with_first_step(from_above)
        parts = (d_states[:-1], d_states[1:], d_gates, d_gates.unflatten(-1, (3, -1)), update)
        for before, after, d_step, d_each, kept in reversed(list(zip(*parts, strict=True))):
            d_each.mul_(after[:, None])
            before.addcmul_(after, kept).addmm_(d_step, weight)
        d_weight, d_bias = _weight_gradients(d_gates, states)
        # The input reaches n without passing the reset gate.
        torch.mul(through_new, d_states[1:], out=d_recalled)
        return d_gates, d_states[0], d_weight, d_bias


def _transposed(weight: Tensor, projected: Tensor) -> Tensor:
    """A contiguous copy multiplies faster, which repays the copying only over many steps."""
    return weight.T.contiguous() if len(projected) >= 8 else weight.T


def _with_first_step(from_above: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(from_above[:1]), from_above])


def _weight_gradients(d_sum: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
    flat = d_sum.flatten(0, 1)
    return flat.T @ states[:-1].flatten(0, 1), flat.sum(0)


def _run(recurrence: type[Function], layer: Any, vectors: Tensor, state: Tensor) -> Any:
    projected = nn.functional.linear(vectors, layer.weight_ih_l0, layer.bias_ih_l0)
    # Mixed precision chose the product's type; the rest follows it.
    rest = (part.to(projected.dtype) for part in (state[0], layer.weight_hh_l0, layer.bias_hh_l0))
    outputs = recurrence.apply(projected, *rest)
    return outputs, outputs[-1:]


class RNN(nn.RNN):
    def forward(self, input: Any, hx: Any = None) -> Any:
        return _run(_Tanh, self, input, hx) if input.is_cpu else super().forward(input, hx)


class GRU(nn.GRU):
    def forward(self, input: Any, hx: Any = None) -> Any:
        return _run(_Gated, self, input, hx) if input.is_cpu else super().forward(input, hx)
