"""Gated attention pooling (Ilse, Tomczak & Welling 2018)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from bagwise.core.bags import Bags
from bagwise.core.ordering import Seed
from bagwise.core.passes import map_rows
from bagwise.core.validation import check_bags
from bagwise.deep.classifier import NetworkClassifier
from bagwise.deep.layers import TaskLinear, instance_network
from bagwise.deep.packing import Batch


class AttentionMIL(NetworkClassifier):
    """A network that learns which instances to attend to, for one or many classes, labels or tasks.

    With hᵢ = ReLU(Wxᵢ + b), each output c has its own attention over a bag's instances,

        aᵢ = softmax over i of w_c·(tanh(Vhᵢ) ⊙ σ(Uhᵢ)),

    and the bag's logit is Σᵢ aᵢ(v_c·hᵢ + b_c). The terms of that sum are the instance scores: they are
    signed, and add up to `decision_function`. Tasks share W, V and U, and add their own part to w and v.

    Features are standardised and softly bounded inside. Instances that are pictures first pass through a
    small CNN. Bags from `bagwise.scan` are streamed.

    Parameters
    ----------
    hidden_size, attention_size : int
        The lengths of h and of w.
    dropout : float
        The share of h that is dropped in training.
    class_weight : dict, "balanced" or None
    max_epochs : int
        The learning rate falls to 0 over this many passes through the bags.
    batch_size : int or "auto"
        Bags a step; "auto" is 16, or more if they are small: as many as hold 128 instances, and up to 1024
        where an epoch would else take over 100 steps. A large batch is taken in several passes.
    learning_rate, weight_decay : float
        Those of AdamW.
    early_stopping : bool or "auto"
        Whether to hold out `validation_fraction` of the bags (whole groups), stop after `patience` epochs
        without a lower loss on them, and keep the best epoch. "auto" does if that is 25 bags or more.
    validation_fraction : float
    patience : int
    device : str
        "auto" takes a GPU if PyTorch finds one; or "cpu", "cuda:1" and so on.
    precision : {"auto", "mixed", "float32"}
        "auto" trains in mixed precision on a CUDA GPU, and on large data if the CPU has bfloat16.
    checkpoint : str, optional
        A folder that gets the state after each epoch. The same fit, called again, goes on from there.
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : dict of ndarray
    loss_curve_, held_out_curve_ : ndarray with the mean loss of each epoch
    best_epoch_ : int
        The epoch whose weights were kept.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> arrays, y = rng.normal(size=(40, 6, 3)), np.arange(40) % 2
    >>> arrays[y == 1, 0] += 5  # the first instance of each positive bag is its witness
    >>> model = AttentionMIL().fit(list(arrays), y)
    >>> model.score(list(arrays), y), int(model.score_instances([arrays[1]]).argmax())
    (1.0, 0)
    """

    _least_batch = 16

    def __init__(
        self,
        *,
        hidden_size: int = 128,
        attention_size: int = 64,
        dropout: float = 0.25,
        class_weight: dict[Any, float] | str | None = None,
        max_epochs: int = 40,
        batch_size: int | str = "auto",
        learning_rate: float = 2e-3,
        weight_decay: float = 0.1,
        early_stopping: bool | str = "auto",
        validation_fraction: float = 0.1,
        patience: int = 10,
        device: str = "auto",
        precision: str = "auto",
        checkpoint: str | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.hidden_size = hidden_size
        self.attention_size = attention_size
        self.dropout = dropout
        self.class_weight = class_weight
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.device = device
        self.precision = precision
        self.checkpoint = checkpoint
        self.random_state = random_state

    def attention(self, X: Any) -> np.ndarray:
        """The weights a, which sum to 1 in each bag, in the layout of `score_instances`."""
        weights = map_rows(check_bags(self, X, reset=False), self._attention)
        return weights[:, 0] if self._n_outputs == 1 and not self.multilabel_ else weights

    def _attention(self, bags: Bags) -> np.ndarray:
        return bags.to_user_order(self._outputs(bags, "attention"))

    def _network(self) -> nn.Module:
        sizes = (self.hidden_size, self.attention_size, self._n_outputs, self._n_tasks)
        return _GatedAttention(self.input_shape_, *sizes, self.dropout)

    def _instance_scores(self, bags: Bags) -> np.ndarray:
        return self._per_class(self._outputs(bags, "contributions"))


class _GatedAttention(nn.Module):
    def __init__(
        self, shape: Sequence[int], hidden: int, gates: int, n_outputs: int, n_tasks: int, dropout: float
    ) -> None:
        super().__init__()
        self.embed = instance_network(shape, hidden, dropout)
        self.gates = nn.Linear(hidden, 2 * gates)
        self.attend = TaskLinear(gates, n_outputs, n_tasks)
        self.classify = TaskLinear(hidden, n_outputs, n_tasks)

    def forward(self, batch: Batch, tasks: Tensor | None) -> Tensor:
        return batch.sum(self.contributions(batch, tasks))

    def contributions(self, batch: Batch, tasks: Tensor | None) -> Tensor:
        # The classifier is linear, so pooling its few outputs equals pooling h, at a fraction of the work.
        weights, logits = self._terms(batch, tasks)
        return weights * logits

    def attention(self, batch: Batch, tasks: Tensor | None) -> Tensor:
        return self._terms(batch, tasks)[0]

    def _terms(self, batch: Batch, tasks: Tensor | None) -> tuple[Tensor, Tensor]:
        tasks = None if tasks is None else tasks[batch.index]
        h = self.embed(batch.x)
        # tanh(z) = 2σ(2z) − 1, and σ is several times faster on a CPU; the layer's first half holds 2V.
        first, second = self.gates(h).sigmoid_().chunk(2, dim=1)
        return batch.softmax(self.attend((2 * first - 1) * second, tasks)), self.classify(h, tasks)
