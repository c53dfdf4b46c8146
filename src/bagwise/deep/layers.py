"""The layers that the networks are built from."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bagwise.deep.feeding import WIDE

_CHANNELS = (32, 64, 128)


class Dropout(nn.Module):
    """Dropout from one random byte a value; on a CPU, PyTorch's own takes as long as the layer before it."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.cut = round(256 * rate)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.cut:
            return x
        if x.device.type != "cpu":
            return nn.functional.dropout(x, self.cut / 256)
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.uint8)[: x.numel()].ge_(self.cut)
        return x * kept.view(x.shape).to(x.dtype).mul_(256 / (256 - self.cut))


class Dense(nn.Linear):
    """A linear layer that also takes sparse rows, for which PyTorch has no mixed precision."""

    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__(n_inputs, n_outputs)
        if n_inputs > WIDE:  # the sparse product wants each input's weights together, and would copy them all
            self.weight.data = self.weight.data.T.contiguous().T

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_sparse:
            return super().forward(x)
        with torch.autocast(x.device.type, enabled=False):
            rows, columns = x.indices()
            starts = torch.searchsorted(rows, torch.arange(len(x), device=x.device))
            # This is the sparse product, at a fraction of the time that torch.sparse.mm takes.
            sums = nn.functional.embedding_bag(
                columns, self.weight.T, starts, mode="sum", per_sample_weights=x.values()
            )
            return sums + self.bias


class TaskLinear(nn.Module):
    """A linear layer whose weights are a shared part plus each task's own, which starts at 0."""

    def __init__(self, n_inputs: int, n_outputs: int, n_tasks: int) -> None:
        super().__init__()
        self.shared = nn.Linear(n_inputs, n_outputs)
        self.own = nn.Linear(n_inputs, n_tasks * n_outputs) if n_tasks > 1 else None
        for weights in self.own.parameters() if self.own else ():
            nn.init.zeros_(weights)

    def forward(self, x: Tensor, tasks: Tensor | None) -> Tensor:
        outputs = self.shared(x)
        if self.own is not None:
            per_task = self.own(x).unflatten(1, (-1, outputs.shape[1]))
            outputs = outputs + per_task[torch.arange(len(x), device=x.device), tasks]
        return full_precision(outputs)


class ConvNet(nn.Module):
    """Three stages of 3 × 3 convolution and halving, then the mean over what places remain.

    It takes (n, height, width, channels). Each picture is normalised alone, so none depends on its batch.
    """

    def __init__(self, n_channels: int) -> None:
        super().__init__()
        self.stages = nn.Sequential()
        for before, after in zip((n_channels, *_CHANNELS), _CHANNELS, strict=False):
            convolution = nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False)
            self.stages.extend([convolution, nn.GroupNorm(4, after), nn.ReLU()])

    def forward(self, x: Tensor) -> Tensor:
        return self.stages(x.permute(0, 3, 1, 2)).mean(dim=(2, 3))


def instance_network(shape: Sequence[int], hidden_size: int, dropout: float) -> nn.Sequential:
    """One hidden layer, behind a `ConvNet` if the instances are pictures."""
    front, width = ([], shape[0]) if len(shape) == 1 else ([ConvNet(shape[-1])], _CHANNELS[-1])
    return nn.Sequential(*front, Dense(width, hidden_size), nn.ReLU(inplace=True), Dropout(dropout))


def full_precision(values: Tensor) -> Tensor:
    """Widen the output of a mixed-precision layer before it is pooled or scored."""
    return values.float() if values.dtype.itemsize == 2 else values
