"""The models among which `AutoTransfer` chooses: balanced logistic regression, after more or less J-MLTL."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from bagwise.core.blocks import Matrix
from bagwise.solvers.label_logistic import fit_balanced_logistic
from bagwise.transfer.base import Domains
from bagwise.transfer.joint import JointSpace
from bagwise.transfer.penalties import mean_differences

type Strength = tuple[float, float] | None  # J-MLTL's alignment and hypergraph, or no transfer

_ROUNDS, _C, _TOL = 2, 10.0, 1e-5


@dataclass(frozen=True)
class Candidate:
    """A linear model of the rows, and the map to the subspace in which it was learned, if any."""

    weights: np.ndarray
    intercept: np.ndarray
    subspace: np.ndarray | None = None

    def scores(self, X: Matrix) -> np.ndarray:
        """Each row's balanced log-odds for each label."""
        return X @ self.weights.astype(X.dtype, copy=False) + self.intercept


def unaligned(domains: Domains) -> Candidate:
    """The model of the labelled rows as they are."""
    return Candidate(
        *fit_balanced_logistic(domains.X[domains.labelled], domains.Y[domains.labelled], _C, _TOL)
    )


def aligned(domains: Domains, space: JointSpace, strength: Strength, model: Candidate) -> Candidate:
    """Starting from `model`'s predictions, run J-MLTL with W fixed and equal label importance."""
    if strength is None:
        return model
    X, Y = domains.X[domains.labelled], domains.Y[domains.labelled]
    for _ in range(_ROUNDS):
        labels = _predicted_labels(domains, model)
        gaps = mean_differences(labels, domains.target)
        problem = space.problem(gaps, np.ones(gaps.shape[1]), labels, *strength)
        subspace = space.regression_map(problem.sylvester_step(space.start))
        weights, intercept = fit_balanced_logistic(X @ subspace.astype(X.dtype, copy=False), Y, _C, _TOL)
        model = Candidate(subspace @ weights, intercept, subspace)
    return model


def there_and_back(
    domains: Domains, space: JointSpace, start: Candidate, strength: Strength
) -> tuple[Candidate, np.ndarray]:
    """The model at this strength, and the source's scores when its target labels are transferred back."""
    model = aligned(domains, space, strength, start)
    labels = np.where(domains.target[:, None], _predicted_labels(domains, model), np.nan)
    mirrored = replace(domains, Y=labels, target=~domains.target)
    return model, aligned(mirrored, space, strength, unaligned(mirrored)).scores(domains.X[~domains.target])


def held_out_scores(
    domains: Domains, space: JointSpace, strengths: list[Strength], rows: np.ndarray
) -> np.ndarray:
    """The mean scores of `rows`, from models that do not see their labels.

    The rows stay in each fit with predicted labels, so they are scored as the target's rows are.
    """
    hidden = replace(domains, Y=domains.Y.copy())
    hidden.Y[rows] = np.nan
    start, X = unaligned(hidden), domains.X[rows]
    return np.mean([aligned(hidden, space, strength, start).scores(X) for strength in strengths], axis=0)


def _predicted_labels(domains: Domains, model: Candidate) -> np.ndarray:
    # A rare label's scores all lie low, so it would never be predicted where it has become common. Hence
    # the target rows that lack a label are first brought to the same level for every label.
    scores, target = model.scores(domains.X), domains.target
    lacking = ~domains.completed(scores)[target]
    levels = (scores[target] * lacking).sum(axis=0) / np.maximum(lacking.sum(axis=0), 1)
    learned = model.weights.any(axis=0)
    if learned.any():
        scores[target] -= learned * (levels - levels[learned].mean())
    return domains.completed(scores)
