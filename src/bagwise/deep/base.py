"""What every neural estimator shares: settings, held-out bags, stored weights and inference."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar

import joblib
import numpy as np
import torch
from sklearn.utils import check_random_state
from torch import Tensor, nn

from bagwise.core.bags import Bags
from bagwise.core.base import BagEstimator
from bagwise.core.blocks import BlockKind
from bagwise.core.errors import InputError
from bagwise.core.ordering import Seed, row_fingerprints, shuffled_bags
from bagwise.core.params import check_choice, check_number
from bagwise.core.passes import each_part, head_of, lazily
from bagwise.deep.devices import Runtime
from bagwise.deep.feeding import Feed, check_tensor, fit_scaling, sample_rows
from bagwise.deep.held_out import hold_out
from bagwise.deep.packing import Batch, Packer
from bagwise.deep.paths import PathsAsText
from bagwise.deep.pixels import as_pixels
from bagwise.deep.supply import Supply
from bagwise.deep.training import Loss, Plan, Training

_PHOTO_SIDE = 64
_ROWS_A_STEP, _MOST_ROWS_A_STEP = 128, 1024
_LEAST_STEPS, _MOST_STEPS = 10, 100  # an epoch
_WHOLE_NUMBERS = {
    "max_epochs",
    "patience",
    "hidden_size",
    "attention_size",
    "size",
    "embedding_size",
    "n_filters",
    "max_words",
    "max_terms",
}


class NetworkEstimator(PathsAsText, BagEstimator):
    """A subclass writes `_network`, and calls `_train` with its loss and `_infer` with its output."""

    _block_kinds: ClassVar[tuple[BlockKind, ...]] = ("numeric", "tensor", "image")
    _least_held_out: ClassVar[int] = 25  # fewer bags than this stop a fit at a random time
    _least_batch: ClassVar[int] = 1

    max_epochs: int
    batch_size: int | str
    learning_rate: float
    weight_decay: float
    early_stopping: bool | str
    validation_fraction: float
    patience: int
    device: str
    precision: str
    checkpoint: str | None
    random_state: Seed

    def _network(self) -> nn.Module:
        """A new network for rows of ``input_shape_``."""
        raise NotImplementedError

    def _as_input(self, bags: Bags) -> Bags:
        """The bags with one view, as `_feed` takes them."""
        return lazily(bags, partial(_with_pixels, side=getattr(self, "size", _PHOTO_SIDE)))

    def _fit_input(self, bags: Bags, order: np.ndarray) -> None:
        self.center_, self.spread_ = fit_scaling(sample_rows(bags, order))

    def _feed(self, bags: Bags, device: torch.device, dtype: torch.dtype) -> Feed:
        return Feed(bags.X, (self.center_, self.spread_), device, dtype)

    def _initial_network(self, bags: Bags) -> nn.Module:
        return self._network()

    def _train(
        self, bags: Bags, y: np.ndarray, make_loss: Callable[[Supply, np.ndarray], Loss], *facts: Any
    ) -> None:
        """Fit on the bags whose row of `y` holds a number.

        `make_loss` is given the supply and all bags, shuffled. `facts` are what else the loss depends on.
        """
        self._check_settings()
        bags = self._as_input(bags)
        self.input_shape_ = list(head_of(bags).X.shape[1:])
        runtime = Runtime.choose(self.device, self.precision)
        seed = int(check_random_state(self.random_state).randint(2**31))
        shuffled = shuffled_bags(bags, seed)
        plan = self._plan(bags, y, shuffled[~np.isnan(y[shuffled]).all(axis=1)], seed)
        self._fit_input(bags, shuffled)
        with runtime.seeded(seed):
            network = self._initial_network(bags)
        checkpoint = self._checkpoint_file(network, bags, plan, y, facts)
        supply = Supply(bags, partial(self._feed, device=runtime.device, dtype=runtime.dtype))
        training = Training(network.to(runtime.device), make_loss(supply, shuffled), supply, plan, runtime)
        training.run(checkpoint)
        self.weights_ = _arrays(network)
        self.loss_curve_, self.held_out_curve_ = np.array(training.losses), np.array(training.held_out_losses)
        self.best_epoch_ = training.best_epoch

    def _infer(self, bags: Bags, output: Callable[[Any, Batch], Tensor]) -> np.ndarray:
        """The `output` of the fitted network for all bags in turn, in full precision."""
        bags = self._as_input(bags)
        if list(bags.X.shape[1:]) != self.input_shape_:
            raise InputError(
                f"The instances have shape {bags.X.shape[1:]}, but {type(self).__name__} was fitted on "
                f"{tuple(self.input_shape_)}."
            )
        runtime = Runtime.choose(self.device, "float32")
        is_double = bags.X.dtype == np.float64 and bags.X.ndim == 2 and runtime.device.type == "cpu"
        dtype = torch.float64 if is_double else torch.float32
        with runtime.seeded(0):  # building a network draws numbers, which the user's generator must not feel
            network = self._network()
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights_.items()})
        network.to(runtime.device, dtype).eval()
        packer = Packer(bags, self._feed(bags, runtime.device, dtype))
        with torch.no_grad():
            return torch.cat(
                [output(network, batch).cpu() for batch in packer.passes(np.arange(len(bags)))]
            ).numpy()

    def _check_settings(self) -> None:
        settings = self.get_params(deep=False)
        for name in settings.keys() & _WHOLE_NUMBERS:
            check_number(name, settings[name], whole=True)
        check_number("batch_size", self.batch_size, whole=True, also=("auto",))
        check_number("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay, zero=True)
        check_number("validation_fraction", self.validation_fraction)
        check_number("dropout", dropout := settings.get("dropout", 0), zero=True)
        check_choice("early_stopping", self.early_stopping, "auto", True, False)
        if dropout > 0.99 or self.validation_fraction > 0.5:
            raise InputError("dropout must be at most 0.99, and validation_fraction at most 0.5.")
        if self.checkpoint is not None and not isinstance(self.random_state, Integral):
            raise InputError(
                "A fit can resume only if random_state is a whole number, so set it or drop checkpoint."
            )

    def _plan(self, bags: Bags, y: np.ndarray, order: np.ndarray, seed: int) -> Plan:
        held, is_auto = np.zeros(len(order), dtype=bool), self.early_stopping == "auto"
        if len(order) * self.validation_fraction >= self._least_held_out if is_auto else self.early_stopping:
            held = hold_out(bags, y, order, self.validation_fraction, seed)
            if not (is_auto or held.any()):
                raise InputError(
                    "No bags can be held out without losing a class or a task; set early_stopping=False."
                )
        batch_size = (
            self._auto_batch(bags, len(order)) if isinstance(self.batch_size, str) else self.batch_size
        )
        settings = (self.max_epochs, batch_size, self.learning_rate, self.weight_decay, self.patience)
        return Plan(order[~held], order[held], *settings, seed)

    def _auto_batch(self, bags: Bags, n_bags: int) -> int:
        """A step has a fixed cost, so many small bags are taken in larger batches."""
        n_steps = np.clip(n_bags * bags.sizes.mean() / _ROWS_A_STEP, _LEAST_STEPS, _MOST_STEPS)
        most = _MOST_ROWS_A_STEP / bags.sizes.mean()
        return max(self._least_batch, math.ceil(min(n_bags / n_steps, most)))

    def _checkpoint_file(self, network: nn.Module, bags: Bags, *inputs: Any) -> Path | None:
        """A file for each choice of data and settings, so that folds and searches can share a folder."""
        if self.checkpoint is None:
            return None
        folder = Path(self.checkpoint).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"checkpoint must be a folder, and {folder} cannot be one: {error.strerror}."
            ) from error
        ignored = ("checkpoint", "device", "precision", "network")
        settings = {name: value for name, value in self.get_params(deep=False).items() if name not in ignored}
        key = (settings, repr(network), _arrays(network), list(each_part(bags, _content_hash)), inputs)
        return folder / f"{type(self).__name__}-{joblib.hash(key)}.pt"


def _with_pixels(bags: Bags, side: int) -> Bags:
    check_tensor(bags)
    return bags.with_features(as_pixels(bags.X, side))


def _content_hash(bags: Bags) -> str:
    return joblib.hash((row_fingerprints(bags.X), bags.offsets, bags.tasks, bags.weights, bags.totals))


def _arrays(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: values.cpu().numpy().copy() for name, values in network.state_dict().items()}
