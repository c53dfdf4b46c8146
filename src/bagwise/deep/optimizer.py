"""AdamW (Loshchilov & Hutter 2019) on one flat vector of all weights.

A step is seven operations however many layers there are, which matters for small batches. `torch.optim` would
also import PyTorch's compiler, which takes longer than many whole fits.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARE_MOMENTUM, _EPSILON = 0.9, 0.999, 1e-8
_FLOAT16_LOSS_SCALE = 2.0**12


class FlatAdamW:
    """Makes the network's weights and gradients views of two vectors.

    Multiply the loss by `loss_scale`, which keeps small gradients from vanishing in float16. A step that
    overflows is skipped, and halves the scale.
    """

    def __init__(self, network: nn.Module, weight_decay: float, dtype: torch.dtype) -> None:
        parameters = [weights for weights in network.parameters() if weights.requires_grad]
        self.weights = parameters[0].new_empty(sum(weights.numel() for weights in parameters))
        self.gradient, self.mean, self.square = (torch.zeros_like(self.weights) for _ in range(3))
        sizes = [weights.numel() for weights in parameters]
        views = zip(parameters, self.weights.split(sizes), self.gradient.split(sizes), strict=True)
        for weights, values, gradient in views:
            layout = weights.shape, torch.empty_like(weights, device="meta").stride()
            weights.data = values.as_strided(*layout).copy_(weights.data)
            weights.grad = gradient.as_strided(*layout)
        self.weight_decay, self.n_steps = weight_decay, 0
        self.may_overflow = dtype == torch.float16
        self.loss_scale = _FLOAT16_LOSS_SCALE if self.may_overflow else 1.0

    def step(self, rate: float) -> None:
        """Move the weights along the gradient gathered so far, and clear it."""
        if self.may_overflow and not self.gradient.div_(self.loss_scale).isfinite().all():
            self.loss_scale /= 2
            self.gradient.zero_()
            return
        self.n_steps += 1
        self.mean.lerp_(self.gradient, 1 - _MOMENTUM)
        self.square.lerp_(self.gradient.mul_(self.gradient), 1 - _SQUARE_MOMENTUM)
        warmth = math.sqrt(1 - _SQUARE_MOMENTUM**self.n_steps)
        # ε goes under the root, where it also keeps slow subnormal numbers out of it.
        inverse_root = torch.add(self.square, (_EPSILON * warmth) ** 2, out=self.gradient).rsqrt_()
        step_size = rate * warmth / (1 - _MOMENTUM**self.n_steps)
        self.weights.mul_(1 - rate * self.weight_decay).addcmul_(self.mean, inverse_root, value=-step_size)
        self.gradient.zero_()

    def state(self) -> dict[str, Tensor | float]:
        """What a checkpoint must hold beside the weights."""
        return {name: getattr(self, name) for name in ("mean", "square", "n_steps", "loss_scale")}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Go on from `state`."""
        self.mean.copy_(state["mean"])
        self.square.copy_(state["square"])
        self.n_steps, self.loss_scale = int(state["n_steps"]), float(state["loss_scale"])
