"""MLSVM (Boutell et al. 2004): one SVM per label."""

from __future__ import annotations

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.kernels import narrowed, rbf_product, resolve_gamma
from bagwise.core.params import check_choice, check_number
from bagwise.core.progress import track
from bagwise.features.bag_statistics import bag_statistics
from bagwise.multilabel.base import MultiLabelClassifier
from bagwise.solvers.svm import DualProblem, KernelSpace, LinearSpace


class MLSVM(MultiLabelClassifier):
    """Separate the rows that have each label from those that lack it; all labels share one kernel cache.

    A bag of several rows counts as its mean. Unknown labels (NaN) are skipped.

    Parameters
    ----------
    C : float
        The cost of a margin violation.
    kernel : {"rbf", "linear"}
    gamma : float or "scale"
        The RBF width; "scale" is 1 / the total variance of the rows.
    threshold : {"top", "zero", "learned"}
        See `bagwise.multilabel.base.MultiLabelClassifier`.

    Examples
    --------
    >>> X, Y = [[0, 0], [0, 4], [4, 0], [4, 4]], [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> MLSVM().fit(X, Y).predict([[4, 1], [3, 3]]).tolist()
    [[1, 0], [1, 1]]
    """

    _allows_unknown = True

    def __init__(
        self, C: float = 1.0, *, kernel: str = "rbf", gamma: float | str = "scale", threshold: str = "top"
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.threshold = threshold

    def _fit(self, bags: Bags, Y: np.ndarray) -> np.ndarray:
        check_number("C", self.C)
        check_choice("kernel", self.kernel, "rbf", "linear")
        check_number("gamma", self.gamma, also=("scale",))
        X, linear = bag_statistics(bags, ["mean"]), self.kernel == "linear"
        X, self.gamma_ = X if linear else narrowed(X), resolve_gamma(self.gamma, X)
        space = LinearSpace(X) if linear else KernelSpace(X, self.gamma_)
        coef = np.zeros((X.shape[1] if linear else len(bags), Y.shape[1]))
        self.intercept_ = np.where((Y == 1).any(axis=0), 1.0, -1.0)  # stays for a label that never varies
        scores = np.tile(self.intercept_, (len(bags), 1))
        for label in track(np.flatnonzero((Y == 1).any(axis=0) & (Y == 0).any(axis=0)), "Fitting labels"):
            rows = np.flatnonzero(~np.isnan(Y[:, label]))
            solution = space.solve(DualProblem(2 * Y[rows, label] - 1, self.C, rows=rows))
            coef[:, label], self.intercept_[label] = solution.coef[0], solution.bias[0]
            scores[:, label] = space.scores(solution)
        support = np.flatnonzero(coef.any(axis=1)) if coef.any() else [0]
        self.support_vectors_ = None if linear else X[support]
        self.coef_ = coef if linear else coef[support]
        return scores

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        X = bag_statistics(bags, ["mean"])
        if self.support_vectors_ is None:
            return X @ self.coef_ + self.intercept_
        return rbf_product(X, self.support_vectors_, self.gamma_, self.coef_) + self.intercept_
