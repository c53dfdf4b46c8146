"""The base of the large-margin methods, each of which separates one class from the rest."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix, stack_columns, take_rows, to_dense
from bagwise.core.kernels import resolve_gamma, total_variance
from bagwise.core.ordering import Seed, row_fingerprints, sample_bags, shuffled_bags
from bagwise.core.params import check_choice, check_number
from bagwise.core.passes import lazily
from bagwise.core.progress import track
from bagwise.core.segments import segment_rows, spread
from bagwise.llp.base import SAMPLE_ROWS, ProportionEstimator
from bagwise.llp.kernel_map import KernelMap, apply_kernel_map, fit_kernel_map
from bagwise.solvers.count_calibration import calibrate
from bagwise.solvers.count_linear import linear_logits
from bagwise.solvers.counts import Counts

_N_LANDMARKS = 1000


class MarginEstimator(ProportionEstimator):
    """Puts the views side by side and applies the kernel; a subclass writes `_separate`.

    Probabilities are a softmax of the scores times ``sharpness_``, the factor that best explains the counts.
    """

    C: float | str
    kernel: str
    gamma: float | str
    random_state: Seed

    def _separate(self, bags: Bags, shares: np.ndarray) -> list[np.ndarray]:
        """For each class against the rest, the weights and then the bias."""
        raise NotImplementedError

    def _fit(self, bags: Bags, shares: np.ndarray) -> None:
        check_number("C", self.C, also=("scale",))
        bags = lazily(bags, side_by_side)
        chosen, sample = sample_bags(bags, SAMPLE_ROWS, self.random_state)
        self.kernel_ = choose_kernel(sample.X, self.kernel, self.gamma, self.random_state)
        to_features = partial(under_kernels, {"all": self.kernel_})
        coef = np.column_stack(self._separate(lazily(bags, to_features), shares))
        self.coef_, self.intercept_ = coef[:-1].T, coef[-1]
        counts = Counts.of(sample, shares[chosen]).with_spread()
        self.sharpness_ = calibrate(linear_logits(to_features(sample), coef), counts, shift=False)[0]

    def _logits(self, bags: Bags) -> np.ndarray:
        X = apply_kernel_map(side_by_side(bags).X, self.kernel_)
        return self.sharpness_ * (X @ self.coef_.T.astype(X.dtype) + self.intercept_)

    def _scaled_C(self, X: Matrix) -> float:
        return 1 / total_variance(X) if isinstance(self.C, str) else self.C


class LabellingEstimator(MarginEstimator):
    """The base of the ∝SVMs, which search for the instances' labels; a subclass writes `_separate_one`."""

    def _separate_one(self, bags: Bags, share: np.ndarray) -> np.ndarray:
        """The weights, and then the bias, that score the class with this `share` above 0."""
        raise NotImplementedError

    def _separate(self, bags: Bags, shares: np.ndarray) -> list[np.ndarray]:
        # Order and format follow from the content, since a local search would magnify any rounding.
        order = shuffled_bags(bags, 0)
        rows, offsets = segment_rows(bags.offsets, order)
        rows = rows[np.lexsort((row_fingerprints(bags.X)[rows], spread(np.arange(len(order)), offsets)))]
        weights = Counts.of(bags, shares).weights[rows]
        X = take_rows(bags.X, rows)
        X = sparse.csr_array(X) if (X != 0).sum() < X.shape[0] * X.shape[1] / 4 else to_dense(X)
        bags = Bags({"all": X}, offsets, order, weights=weights / weights.mean())
        return [
            self._separate_one(bags, share)
            for share in track(against_the_rest(shares[order]), "Fitting classes")
        ]


def under_kernels(kernels: dict[str, KernelMap], bags: Bags) -> Bags:
    """The same bags with each view's features under its kernel."""
    return replace(
        bags, blocks={view: apply_kernel_map(bags.blocks[view], kernel) for view, kernel in kernels.items()}
    )


def side_by_side(bags: Bags) -> Bags:
    """The same bags with all views joined into one."""
    return replace(bags, blocks={"all": stack_columns(list(bags.blocks.values()))})


def against_the_rest(shares: np.ndarray) -> np.ndarray:
    """The shares of each one-against-the-rest problem: a single row for two classes."""
    return shares.T[1:] if shares.shape[1] == 2 else shares.T


def choose_kernel(X: Matrix, kernel: str, gamma: float | str, random_state: Seed) -> KernelMap:
    """The map for `kernel`, which is None for the linear one."""
    check_choice("kernel", kernel, "linear", "rbf")
    check_number("gamma", gamma, also=("scale",))
    return (
        None if kernel == "linear" else fit_kernel_map(X, resolve_gamma(gamma, X), _N_LANDMARKS, random_state)
    )
