"""One view of ULPI-MVL: its bags' means, the search for its settings, and its part in the vote."""

from __future__ import annotations

from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
from scipy import sparse

from bagwise.core.bags import Bags
from bagwise.core.blocks import Matrix
from bagwise.core.kernels import RowDistances, row_blocks, total_variance
from bagwise.core.landmarks import choose_landmarks
from bagwise.core.ordering import Seed
from bagwise.core.params import check_number
from bagwise.core.passes import lazily, map_bags
from bagwise.core.segments import segment_rows, segment_sum
from bagwise.core.threads import map_on_threads
from bagwise.llp.invcal import weighted_means
from bagwise.llp.margin import against_the_rest
from bagwise.llp.uncertain_regression import MANY_BAGS, UncertainRegression
from bagwise.model_selection.folds import Fold
from bagwise.solvers.count_calibration import calibrate
from bagwise.solvers.count_linear import linear_logits
from bagwise.solvers.count_totals import Totals
from bagwise.solvers.counts import Counts, softmax_rows

type Fitted = dict[str, Any]

_RELATIVE_CS, _PUBLISHED_CS = (1.0, 0.2, 5.0), (2.0**-2, 2.0**0, 2.0**3, 2.0**5)
_EPSILONS = (0.01, 0.05)
_SEARCH_TOL, _SEARCH_ROUNDS, _MOST_ROUNDS = 0.03, 2, 10
_N_NEIGHBOURS, _N_REFERENCES = 5, 64


class View:
    """The view `name` of some bags. Settings are judged on `sample`, which is the bags numbered `chosen`."""

    def __init__(self, name: str, settings: dict[str, Any], sample: Bags, chosen: np.ndarray) -> None:
        check_number("C", settings["C"], also=("auto", "published"))
        check_number("epsilon", settings["epsilon"], zero=True, also=("auto",))
        check_number("delta", settings["delta"], zero=True)
        self.name, self.settings, self.sample, self.chosen = name, settings, sample.view(name), chosen

    def pool(self, bags: Bags, sizes: np.ndarray, random_state: Seed) -> UncertainRegression:
        """The problem on all bags. As random errors do, the rows' moves partly cancel in a bag's mean."""
        references = choose_landmarks(self.sample.X, _N_REFERENCES, random_state)
        means, radii = map_bags(lazily(bags, methodcaller("view", self.name)), _pool, references=references)
        return UncertainRegression(means, sizes, self.settings["delta"] * radii)

    def search(
        self,
        problem: UncertainRegression,
        shares: np.ndarray,
        counts: Counts,
        folds: list[Fold],
        *,
        calibrated: bool,
    ) -> tuple[Fitted, np.ndarray]:
        """The best C, and then epsilon, with their calibration; and the sample's held-out probabilities."""

        def trial(C: float, epsilon: float) -> tuple[float, Fitted, np.ndarray]:
            logits = np.empty((self.sample.n_instances, len(against_the_rest(shares))))
            solve = partial(problem.solve, shares, C, epsilon, tol=_SEARCH_TOL, n_rounds=_SEARCH_ROUNDS)
            trained = [self.chosen[train] for train, _ in folds]
            fits = map_on_threads(solve, trained, worthwhile=len(self.chosen) >= MANY_BAGS)
            for (coef, _), (_, test) in zip(fits, folds, strict=True):
                rows = segment_rows(self.sample.offsets, test)[0]
                logits[rows] = linear_logits(self.sample, coef)[rows]
            factor, shift = calibrate(logits, counts) if calibrated else (1.0, 0.0)
            p = softmax_rows(factor * logits + shift)
            return (
                -counts.condition(p)[0].sum(),
                {"C": C, "epsilon": epsilon, "factor": factor, "shift": shift},
                p,
            )

        C, epsilon = self.settings["C"], self.settings["epsilon"]
        relative = np.divide(_RELATIVE_CS, total_variance(problem.space.X)).tolist()
        epsilons = _EPSILONS if epsilon == "auto" else [epsilon]
        Cs = relative if C == "auto" else _PUBLISHED_CS if C == "published" else [C]
        best = min((trial(C, epsilons[0]) for C in Cs), key=lambda tried: tried[0])
        others = (trial(best[1]["C"], epsilon) for epsilon in epsilons[1:])
        return min([best, *others], key=lambda tried: tried[0])[1:]


def learn(problem: UncertainRegression, shares: np.ndarray, fitted: Fitted, tol: float) -> Fitted:
    """The ``coef`` and ``objectives`` for all the bags of `problem`, under the settings in `fitted`."""
    coef, objectives = problem.solve(
        shares, fitted["C"], fitted["epsilon"], np.arange(len(shares)), tol, _MOST_ROUNDS
    )
    return {"coef": coef, "objectives": objectives}


def vote(bags: Bags, views: dict[str, Fitted]) -> np.ndarray:
    """The weighted mean of the views' probabilities, for each row."""
    votes = []
    for name, fitted in views.items():
        logits = fitted["factor"] * linear_logits(bags.view(name), fitted["coef"]) + fitted["shift"]
        votes.append(fitted["weight"] * softmax_rows(logits))
    return np.sum(votes, axis=0)


def split_by_vote(bags: Bags, totals: Totals, radii: np.ndarray, views: dict[str, Fitted]) -> tuple[Any, ...]:
    """Make a bag of the rows of each bag that the vote, given the bag's share, puts in one class.

    Return their shares, their sizes, their radii in each view, and then their means in each view.
    """
    counts = Counts.on(bags, totals)
    posterior = counts.condition(vote(bags, views))[1].clip(0, 1)
    rows, n_classes = np.flatnonzero(counts.weights), posterior.shape[1]
    keys, parts = np.unique(
        (bags.bag_index * n_classes + posterior.argmax(axis=1))[rows], return_inverse=True
    )
    sizes, parents = np.bincount(parts, counts.weights[rows]), keys // n_classes
    pooling = sparse.csr_array(
        (counts.weights[rows] / sizes[parts], (parts, rows)), (len(keys), len(posterior))
    )
    widened = radii[parents] * np.sqrt(counts.sizes[parents] / sizes)[:, None]
    return pooling @ posterior, sizes, widened, *(pooling.astype(X.dtype) @ X for X in bags.blocks.values())


def _pool(bags: Bags, references: Matrix) -> tuple[Matrix, np.ndarray]:
    """Each bag's mean, and its rows' distances to their nearest `references`, added as random errors."""
    to_references, squares = RowDistances(references), np.empty(bags.n_instances)
    for rows in row_blocks(bags.n_instances, references.shape[0]):
        squares[rows] = np.sort(to_references.squared(bags.X[rows]))[:, :_N_NEIGHBOURS].mean(axis=1)
    return weighted_means(bags), np.sqrt(segment_sum(bags.row_shares**2 * squares, bags.offsets))
