"""The search that AutoMIL and AutoMILRegressor share."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import pairwise
from time import time
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from bagwise.core.bags import Bags
from bagwise.core.base import BagScorer
from bagwise.core.blocks import MAIN_VIEW, stack_columns, take_rows, to_dense
from bagwise.core.errors import InputError
from bagwise.core.ordering import Seed, row_fingerprints, sample_bags, shuffled_bags
from bagwise.core.params import check_choice, check_number
from bagwise.core.passes import lazily
from bagwise.core.segments import offsets_of, spread
from bagwise.core.targets import check_tasks
from bagwise.features.table_encoder import TableEncoder
from bagwise.features.text import TextEncoder
from bagwise.mil.auto.candidates import tried_models
from bagwise.mil.auto.descriptions import Descriptions
from bagwise.mil.auto.study import Study
from bagwise.mil.scores import squeezed
from bagwise.model_selection import blend
from bagwise.model_selection.folds import fold_numbers

_BAGS_AT_ONCE, _INSTANCES_AT_ONCE = 8192, 100_000  # in prediction
_SAMPLE_VALUES = 10**7  # of bags on disk, what is read to learn scales, landmarks and starts
_LEAST_SAMPLE = 10_000  # instances


class AutoSearch(BagScorer):
    """Encodes raw bags, tries the candidates on the same folds, and keeps their blend."""

    _block_kinds = ("numeric", "table", "text")
    _allows_nan = True
    _takes_views = True
    _streams = True

    assumption: str
    time_limit: float | None
    n_jobs: int | None
    random_state: Seed

    def _search(self, bags: Any, y: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> None:
        """Fit to `targets`: classes if there are `weights`, else standardised numbers. `y` balances folds."""
        check_choice("assumption", self.assumption, "any", "monotone")
        check_number("time_limit", self.time_limit, also=(None,))
        deadline = time() + (self.time_limit or np.inf)
        if len(bags) < 2:
            raise InputError("At least two bags are needed, but there is only 1 sample.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        tasks = check_tasks(self, bags, reset=True)
        most = (
            bags.n_instances
            if isinstance(bags, Bags)
            else max(_SAMPLE_VALUES // bags.shape[1], _LEAST_SAMPLE)
        )
        sampled, sample = sample_bags(bags, most, seed, None if weights is None else y)
        sample, density = self._fit_encoding(sample)
        on_disk = len(sample) < len(bags)
        bags = lazily(bags, copy(self)._encoded) if on_disk else sample
        # In an order that follows from the content alone, every later draw and rounding is reproducible.
        order = shuffled_bags(bags, seed)
        bags = bags[order] if on_disk else _sorted(bags, order)
        self.learned_ = {"seed": seed, "tasks": self.tasks_, "n_bags": len(bags)}
        folds = fold_numbers(bags, y[order], 5, seed)
        study = Study(
            Descriptions(bags, tasks[order], self.learned_),
            targets[order],
            classify=weights is not None,
            monotone=self.assumption == "monotone",
            folds=folds,
            n_folds=int(folds.max()) + 1,
            n_tasks=int(tasks.max()) + 1,
            seed=seed,
            deadline=deadline,
        )
        if on_disk:
            study = _with_sample(study, sample, np.argsort(order)[sampled])
        fitted = {}

        def calibrated() -> Iterator[tuple[str, np.ndarray]]:
            for name, (model, held_out) in tried_models(
                study, mostly_zero=density < 0.25, n_jobs=self.n_jobs
            ):
                slope, intercept = study.calibration(held_out)
                fitted[name] = model, slope, intercept
                yield name, slope * held_out + intercept

        chosen = blend(calibrated(), study.loss, **_blending(study))
        slope, intercept = study.calibration(chosen.held_out, None if weights is None else weights[order])
        self.leaderboard_ = chosen.leaderboard
        self.models_ = {name: fitted[name][0] for name in chosen.weights}
        self.coef_ = np.array([slope * share * fitted[name][1] for name, share in chosen.weights.items()])
        self.intercept_ = intercept + slope * sum(w * fitted[name][2] for name, w in chosen.weights.items())

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        tasks = check_tasks(self, bags, reset=False)
        bags = self._encoded(bags)
        batches = np.arange(len(bags)) // _BAGS_AT_ONCE + bags.offsets[:-1] // _INSTANCES_AT_ONCE
        scores = np.tile(self.intercept_, (len(bags), 1))
        for start, stop in pairwise([*np.flatnonzero(np.diff(batches, prepend=-1)), len(bags)]):
            described = Descriptions(bags[start:stop], tasks[start:stop], self.learned_)
            for model, coef in zip(self.models_.values(), self.coef_, strict=True):
                scores[start:stop] += coef * model.scores(described)
        return squeezed(scores)

    def _fit_encoding(self, bags: Bags) -> tuple[Bags, float]:
        """Return the bags as unscaled numbers, and the share of those that are not zero."""
        self.table_encoder_, self.text_encoder_ = TableEncoder(scale=False), TextEncoder()
        bags = self.text_encoder_.fit_transform(self.table_encoder_.fit_transform(bags))
        n_values, blocks = bags.n_instances * bags.shape[1], bags.blocks.values()
        density = sum(np.count_nonzero(X.data if sparse.issparse(X) else X) for X in blocks) / n_values
        # The format follows from the values, so that dense and sparse input give the same model.
        self.sparse_ = bool(density < 0.1 and (bags.shape[1] > 1000 or n_values > 10**7))
        return self._joined(bags), float(density)

    def _encoded(self, bags: Bags) -> Bags:
        return self._joined(self.text_encoder_.transform(self.table_encoder_.transform(bags)))

    def _joined(self, bags: Bags) -> Bags:
        X = stack_columns(list(bags.blocks.values()))
        return bags.with_features(sparse.csr_array(X) if self.sparse_ else to_dense(X))


def _with_sample(study: Study, sample: Bags, places: np.ndarray) -> Study:
    """The study of bags on disk, of which those at `places` are also in `sample`."""
    whole = study.described
    part = Descriptions(sample, whole.tasks[places], whole.learned)
    on_sample = replace(study, described=part, targets=study.targets[places], folds=study.folds[places])
    return replace(
        study, described=Descriptions(whole.bags, whole.tasks, whole.learned, part), sample=on_sample
    )


def _blending(study: Study) -> dict[str, int]:
    """A few class labels cannot tell good models apart, so there the best four are simply averaged."""
    if not study.classify:
        return {"start": 1, "rounds": 20}
    counts = study.targets.sum(axis=0)
    outside_largest_class = int(len(study.targets) - max(*counts, len(study.targets) - counts.sum()))
    return {"start": 4 if outside_largest_class < 500 else 1, "rounds": min(outside_largest_class // 50, 20)}


def _sorted(bags: Bags, order: np.ndarray) -> Bags:
    """The bags in this order, each with its rows sorted by their content."""
    rows = np.lexsort((row_fingerprints(bags.X), spread(np.argsort(order), bags.offsets)))
    groups = None if bags.groups is None else bags.groups[order]
    tasks = None if bags.tasks is None else bags.tasks[order]
    weights = None if bags.weights is None else bags.weights[rows]
    blocks, offsets = {MAIN_VIEW: take_rows(bags.X, rows)}, offsets_of(bags.sizes[order])
    return Bags(blocks, offsets, bags.ids[order], tasks=tasks, groups=groups, weights=weights)
