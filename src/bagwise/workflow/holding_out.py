"""Gets a method's predictions for bags that it has not learnt from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.parallel import parallel_map
from bagwise.core.passes import map_bags
from bagwise.core.progress import track
from bagwise.model_selection.folds import Fold
from bagwise.workflow.columns import Columns
from bagwise.workflow.model import heart_and_input
from bagwise.workflow.predictions import Predictions
from bagwise.workflow.problems import Problem
from bagwise.workflow.summary import Result


@dataclass(frozen=True)
class HoldOut:
    """Folds over `instances`, the bags as the methods see them. With `explain`, instances get scores too."""

    problem: Problem
    columns: Columns
    instances: Bags
    folds: Sequence[Fold]
    explain: bool

    @property
    def order(self) -> np.ndarray:
        """The tested bags, fold after fold, as their predictions come."""
        return np.concatenate([test for _, test in self.folds])

    @property
    def fold_of(self) -> np.ndarray:
        """The fold of each bag in `order`."""
        return np.repeat(np.arange(len(self.folds)), [len(test) for _, test in self.folds])

    def run(self, name: str, fit: Callable[[np.ndarray], Any], n_jobs: int | None = None) -> Result:
        """Test, in each fold, the model that `fit` makes of the training bags' numbers."""
        began, work = perf_counter(), partial(self._run_fold, fit)
        # Otherwise the parallel work lies within a fit: its search, or its passes over the partitions.
        side_by_side = len(self.folds) > 1 and isinstance(self.instances, Bags)
        outcomes = parallel_map(work, self.folds, n_jobs) if side_by_side else map(work, self.folds)
        said, distances, models = zip(*track(outcomes, name, len(self.folds)), strict=True)
        fields = zip(*(vars(each).values() for each in said), strict=True)
        joined: list[Any] = [None if parts[0] is None else np.concatenate(parts) for parts in fields]
        return Result(
            name,
            "rival" if name == self.problem.rival else "method",
            Predictions(*joined),
            perf_counter() - began,
            None if distances[0] is None else tuple(np.mean(distances, axis=0).tolist()),
            models,
        )

    def _run_fold(self, fit: Callable[[np.ndarray], Any], fold: Fold) -> tuple[Predictions, Any, Any]:
        fitted, tested = fit(fold[0]), self.instances[fold[1]]
        if not isinstance(tested, Bags):  # the model is kept, to explain a few bags once they are chosen
            fields = map_bags(tested, _predict_part, problem=self.problem, model=fitted, columns=self.columns)
            return Predictions(*fields), None, fitted
        heart, bags = heart_and_input(fitted, tested)
        said = self.problem.predict(heart, bags, self.columns)
        if self.explain:
            said = replace(said, instances=self.problem.explain(heart, bags, self.columns))
        moved = hasattr(heart, "distance_before_")
        return said, (heart.distance_before_, heart.distance_after_) if moved else None, None


def _predict_part(part: Bags, problem: Problem, model: Any, columns: Columns) -> tuple[np.ndarray, ...]:
    said = problem.predict(*heart_and_input(model, part), columns)
    return said.values, said.chosen, said.scores
