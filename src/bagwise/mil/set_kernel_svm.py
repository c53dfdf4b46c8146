"""An SVM on a kernel between whole bags."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.classifier import BagClassifier
from bagwise.core.kernels import rbf_product, resolve_gamma
from bagwise.core.landmarks import choose_landmarks, landmark_basis
from bagwise.core.ordering import Seed
from bagwise.core.params import check_choice, check_number
from bagwise.core.segments import segment_mean, segment_sum, spread
from bagwise.core.set_kernels import set_kernel, set_lengths
from bagwise.core.tiles import tile_pairs
from bagwise.mil.embeddings import mean_embedding
from bagwise.mil.misvm_base import MOST_EXACT_INSTANCES
from bagwise.mil.scores import squeezed
from bagwise.model_selection import inner_folds
from bagwise.solvers.svm import DualProblem, GramSpace, LinearSpace

_MOST_EXACT_BAGS = 3000


class SetKernelSVM(BagClassifier):
    """An SVM on the normalised set kernel (Gärtner et al. 2002), or on miGraph's (Zhou, Sun & Li 2009).

    The kernel of two bags is the mean RBF value over their pairs of instances, so every instance counts.

    Parameters
    ----------
    kernel : {"set", "migraph"}
        miGraph weights an instance by one over the number of its close neighbours in its bag.
    C : float
        The cost of a margin error.
    gamma : float or "scale"
        The RBF width; "scale" is 1 / the instances' total variance.
    class_weight : dict, "balanced" or None
        Multiplies `C` for the bags of each class.
    n_landmarks : int
        Past 10,000 instances or 3,000 bags, the kernel is approximated on this many instances.
    random_state : int, RandomState or None
        Draws the landmarks, and the folds that calibrate the probabilities.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.1], [0.2]], [[5.1], [0.3]], [[0.0], [0.4]]]
    >>> SetKernelSVM().fit(bags, ["yes", "no", "yes", "no"]).predict([[[4.9], [0.0]]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        *,
        kernel: str = "set",
        C: float = 10.0,
        gamma: float | str = "scale",
        class_weight: dict[Any, float] | str | None = None,
        n_landmarks: int = 1000,
        random_state: Seed = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _fit(self, bags: Bags, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        check_choice("kernel", self.kernel, "set", "migraph")
        check_number("C", self.C)
        check_number("gamma", self.gamma, also=("scale",))
        check_number("n_landmarks", self.n_landmarks, whole=True)
        self.gamma_ = resolve_gamma(self.gamma, bags.X)
        bags = self._weighted(bags.narrowed())
        space: GramSpace | LinearSpace
        if bags.n_instances <= MOST_EXACT_INSTANCES and len(bags) <= _MOST_EXACT_BAGS:
            gram = set_kernel(bags, gamma=self.gamma_, normalize=False)
            lengths = np.sqrt(gram.diagonal())
            space, self.whitening_ = GramSpace(gram / np.outer(lengths, lengths)), None
        else:
            landmarks = choose_landmarks(bags.X, self.n_landmarks, self.random_state).astype(np.float32)
            self.basis_, self.whitening_ = landmark_basis(landmarks, self.gamma_)
            space = LinearSpace(mean_embedding(bags, self.basis_, self.whitening_, self.gamma_))

        def solve(rows: np.ndarray, tol: float) -> list[Any]:
            problems = (DualProblem(s[rows], self.C * weights[rows], rows=rows) for s in self._signs(codes))
            return [space.solve(problem, tol=tol) for problem in problems]

        solutions = solve(np.arange(len(bags)), 1e-4)
        self.coef_ = np.column_stack([solution.coef[0] for solution in solutions])
        self.intercept_ = np.array([solution.bias[0] for solution in solutions])
        if self.whitening_ is None:  # spread each bag's coefficient over its instances
            coef = spread(self.coef_ / lengths[:, None], bags.offsets) * bags.row_shares[:, None]
            support = np.union1d(np.nonzero(coef)[0], [0])
            self.basis_, self.coef_ = bags.X[support], coef[support]

        scores = np.column_stack([space.scores(solution) for solution in solutions])
        for train, test in inner_folds(bags, codes, 5, self.random_state):
            if len(np.unique(codes[train])) == len(self.classes_):
                scores[test] = np.column_stack([space.scores(fit)[test] for fit in solve(train, 1e-2)])
        return squeezed(scores)

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        bags = self._weighted(bags)
        if self.whitening_ is None:
            votes = rbf_product(bags.X, self.basis_, self.gamma_, self.coef_) * bags.row_shares[:, None]
            scores = segment_sum(votes, bags.offsets) / set_lengths(bags, np.array([self.gamma_])).T
        else:
            scores = mean_embedding(bags, self.basis_, self.whitening_, self.gamma_) @ self.coef_
        return squeezed(scores + self.intercept_)

    def _instance_scores(self, bags: Bags) -> np.ndarray:
        coef = self.coef_ if self.whitening_ is None else self.whitening_ @ self.coef_
        return squeezed(rbf_product(bags.X, self.basis_, self.gamma_, coef) + self.intercept_)

    def _weighted(self, bags: Bags) -> Bags:
        if self.kernel == "set":
            return bags
        return replace(bags, weights=bags.row_shares / _count_neighbours(bags, self.gamma_))


def _count_neighbours(bags: Bags, gamma: float) -> np.ndarray:
    """How many instances of its bag, itself included, are more like each instance than is usual there."""

    def sum_within_bags(least: np.ndarray | None) -> np.ndarray:
        sums = np.zeros(bags.n_instances)
        for run, _, tiles in tile_pairs(bags, within=True):
            for rows, columns, tile in tiles:
                values = np.exp(-np.minimum(gamma * tile, 60))
                values = values if least is None else values >= least[run.rows][rows, None]
                sums[run.rows][rows] += (values * (run.owners[rows, None] == run.owners[columns])).sum(axis=1)
        return sums

    usual = segment_mean(sum_within_bags(None), bags.offsets) / bags.sizes
    return np.maximum(sum_within_bags(spread(usual * (1 - 1e-5), bags.offsets)), 1)
