"""Ridge regression on a kernel between bags. Every fold, class and penalty shares one kernel matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from bagwise.core.bag_distances import hausdorff_distances
from bagwise.core.bags import Bags
from bagwise.core.blocks import MAIN_VIEW, Matrix
from bagwise.core.kernels import RowDistances, total_variance
from bagwise.core.set_kernels import set_kernel
from bagwise.mil.auto.descriptions import Descriptions
from bagwise.mil.auto.study import Study, Trial, task_indicators
from bagwise.solvers.held_out_ridge import RidgeFit, ridge_on_features

_PENALTIES = (10.0, 1.0, 0.1, 0.01)
_TASK_SHARING = (0.9, 0.5, 0.0)  # the factor on the kernel between bags of different tasks


@dataclass
class KernelModel:
    """Scores a bag by its similarity to the reference bags."""

    description: str
    measure: str
    width: float
    sharing: float
    rows: Matrix
    offsets: np.ndarray
    tasks: np.ndarray
    coef: np.ndarray
    intercepts: np.ndarray

    def scores(self, described: Descriptions) -> np.ndarray:
        """Bags by outputs."""
        reference = Bags({MAIN_VIEW: self.rows}, self.offsets, np.arange(len(self.tasks)))
        bags = described[self.description]
        if self.measure == "set":
            kernel = set_kernel(bags, reference, gamma=self.width)
        else:
            kernel = np.exp(-self.width * _distances(self.measure, bags, reference))
        if self.sharing != 1:
            kernel *= _factors(described.tasks, self.tasks, self.sharing)
        return kernel @ self.coef + self.intercepts[described.tasks]


def try_kernel(study: Study, description: str, measure: str, widths: tuple[float, ...]) -> Trial:
    """Fit the best width, penalty and sharing between tasks.

    `measure` is the "set" kernel, or the distance in ``exp(-width * distance)``: "hausdorff" between bags,
    and "squared" or "manhattan" between single rows. Widths are in units of the usual distance.
    """
    bags, tasks = study.described[description], study.described.tasks
    # The bags are shuffled, so the first ones are a fair sample.
    n_reference = min(len(bags), int(np.clip(10**7 // len(bags), 100, 600)))
    reference = bags if n_reference == len(bags) else bags[:n_reference]
    if measure == "set":
        scaled = np.array(widths) / total_variance(bags.X)
        kernels = set_kernel(bags, None if reference is bags else reference, gamma=scaled)
    else:
        distances = _distances(measure, bags, reference)
        scaled = np.array(widths) / max(distances.mean(), 1e-4)
        kernels = np.multiply.outer(-scaled, distances)
        np.exp(kernels, out=kernels)

    def fit(number: int, sharing: float, penalties: tuple[float, ...]) -> tuple[RidgeFit, int, float]:
        kernel = (
            kernels[number]
            if sharing == 1
            else kernels[number] * _factors(tasks, tasks[:n_reference], sharing)
        )
        return _ridge(study, kernel, penalties, is_definite=measure != "hausdorff"), number, sharing

    first, *others = _TASK_SHARING if study.n_tasks > 1 else (1.0,)
    best = fit(0, first, _PENALTIES)
    for number in range(1, len(widths)):
        if not study.out_of_time and (tried := fit(number, first, _PENALTIES))[0].error < best[0].error:
            best = tried
    for sharing in others:
        if (
            study.out_of_time
            or (tried := fit(best[1], sharing, (best[0].penalty,)))[0].error >= best[0].error
        ):
            break
        best = tried
    (ridge, number, sharing), mean = best, study.targets.mean(axis=0)
    coef, intercepts = np.split(ridge.coef, [n_reference])
    settings = description, measure, float(scaled[number]), sharing, reference.X, reference.offsets
    return KernelModel(*settings, tasks[:n_reference], coef, intercepts + mean), ridge.held_out + mean


def _factors(tasks: np.ndarray, reference_tasks: np.ndarray, sharing: float) -> np.ndarray:
    return np.where(tasks[:, None] == reference_tasks, 1, sharing)


def _distances(measure: str, bags: Bags, reference: Bags) -> np.ndarray:
    if measure == "hausdorff":
        return hausdorff_distances(bags, None if reference is bags else reference).astype(np.float64)
    if measure == "manhattan":
        return cdist(bags.X, reference.X, "cityblock")
    return RowDistances(reference.X.astype(np.float64)).squared(bags.X)


def _ridge(study: Study, kernel: np.ndarray, penalties: tuple[float, ...], *, is_definite: bool) -> RidgeFit:
    """Fit the centred targets. The coefficients are the reference bags', and then an intercept per task."""
    among_reference = kernel[: kernel.shape[1]]
    variance = max(among_reference.diagonal().mean() - among_reference.mean(), 1e-3)
    constants = task_indicators(study.described.tasks, study.n_tasks).toarray()
    problem = study.targets - study.targets.mean(axis=0), study.folds, penalties
    if is_definite:
        metric = block_diag(variance * among_reference, np.eye(study.n_tasks))
        # Bags may be alike, and the sums of squares are rounded.
        metric.flat[:: len(metric) + 1] += 1e-4 * variance + 1e-13 * kernel.size
        return ridge_on_features(np.hstack([kernel, constants]), *problem, metric)
    values, vectors = np.linalg.eigh(among_reference)
    kept = values > max(1e-5, -values[0])  # directions that outweigh the most negative one
    whitening = vectors[:, kept] / np.sqrt(values[kept] * variance)
    fit = ridge_on_features(np.hstack([kernel @ whitening, constants]), *problem)
    return replace(fit, coef=block_diag(whitening, np.eye(study.n_tasks)) @ fit.coef)
