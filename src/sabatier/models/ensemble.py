"""Layers that hold every member of an ensemble, and evaluate them as one batched product.

Activations are [members, rows, width].
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, layer_norm, silu

from sabatier.ragged import offsets_of


class Linear(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values.expand(len(self.weight), -1, -1), self.weight)


class Perceptron(nn.Module):
    def __init__(
        self, members: int, inputs: int, width: int, outputs: int, gain: float = 1.0
    ) -> None:
        super().__init__()
        self.hidden = Linear(members, inputs, width)
        self.last = Linear(members, width, outputs, gain)

    def forward(self, values: Tensor) -> Tensor:
        return self.last(activated(self.hidden(values)))

    def add_to(self, total: Tensor, parts: list[Tensor | None]) -> Tensor:
        """`total` plus the result for these parts side by side. None stands for zeros."""
        hidden = self.hidden.bias.repeat(1, total.shape[1], 1)
        for part, weight in zip(parts, self.hidden.weight.chunk(len(parts), dim=1), strict=True):
            if part is not None:
                hidden.baddbmm_(part, weight)
        return (total + self.last.bias).baddbmm_(activated(hidden), self.last.weight)


def activated(values: Tensor) -> Tensor:
    """SiLU of a tensor that nothing else will read."""
    return silu(values, inplace=not values.requires_grad)


def normalised(values: Tensor) -> Tensor:
    """Layer normalisation. PyTorch's own is slow for narrow rows, but has the quicker gradient."""
    width = values.shape[-1]
    if values.requires_grad:
        return layer_norm(values, [width])
    centred = values - values.mean(dim=-1, keepdim=True)
    squares = torch.linalg.vector_norm(centred, dim=-1, keepdim=True).square_()
    return centred.mul_(squares.div_(width).add_(1e-5).rsqrt_())


def bags(rows: np.ndarray, columns: np.ndarray, count: int, size: int, members: int) -> np.ndarray:
    """Pack sums of `size` items into `count` rows, for all members, as `AddUp` takes them."""
    starts = offsets_of(np.bincount(rows, minlength=count))[:-1]
    member = np.arange(members)[:, None]
    items = columns[np.argsort(rows, kind="stable")] + member * size
    return np.concatenate([(starts + member * len(rows)).ravel(), items.ravel()])


def _add_up(values: Tensor, packed: Tensor, count: int) -> Tensor:
    members, _, width = values.shape
    starts, items = packed[: members * count], packed[members * count :]
    sums = embedding_bag(items, values.reshape(-1, width), starts, mode="sum")
    return sums.view(members, count, width)


class AddUp(torch.autograd.Function):
    """A sparse sum whose gradient is the transposed sum, which is far quicker than autograd's."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, packed: Tensor, transposed: Tensor, count: int) -> Tensor:
        ctx.transposed, ctx.size = transposed, values.shape[1]
        return _add_up(values.detach(), packed, count)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return _add_up(gradient, ctx.transposed, ctx.size), None, None, None
