"""Nearest neighbours among bags, with references and citers."""

from __future__ import annotations

from typing import Any

import numpy as np

from bagwise.core.bag_distances import Hausdorff, hausdorff_distances
from bagwise.core.bags import Bags
from bagwise.core.calibration import fit_sharpness
from bagwise.core.classifier import BagClassifier
from bagwise.core.kernels import BLOCK_VALUES, row_blocks, total_variance
from bagwise.core.keys import factorize
from bagwise.core.ordering import shuffled_bags
from bagwise.core.params import check_choice, check_number


class CitationKNN(BagClassifier):
    """A bag's nearest training bags vote, and so do those that count it among their own nearest.

    After Wang & Zucker (2000). Bags at equal distance all vote, and the nearest one settles a tied vote.

    Parameters
    ----------
    n_references : int
        How many of its nearest training bags vote.
    n_citers : int
        A training bag votes if the new bag would be among this many of its nearest. 0 gives plain kNN.
    distance : {"minimal", "maximal", "average"}
        The kind of Hausdorff distance.
    class_weight : dict, "balanced" or None
        Multiplies each class's count of votes, which starts at 1.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[0.1], [0.2]], [[5.1], [0.3]], [[0.0], [0.4]]]
    >>> model = CitationKNN(n_citers=1, distance="maximal").fit(bags, ["yes", "no", "yes", "no"])
    >>> model.predict([[[4.9], [0.0]]]).tolist()
    ['yes']
    """

    def __init__(
        self,
        *,
        n_references: int = 2,
        n_citers: int = 4,
        distance: Hausdorff = "average",
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.n_references = n_references
        self.n_citers = n_citers
        self.distance = distance
        self.class_weight = class_weight

    def _fit(self, bags: Bags, codes: np.ndarray, weights: np.ndarray) -> None:
        check_number("n_references", self.n_references, whole=True)
        check_number("n_citers", self.n_citers, whole=True, zero=True)
        check_choice("distance", self.distance, "minimal", "maximal", "average")
        bags = bags.narrowed()
        self.instances_, self.offsets_ = bags.X.copy(), bags.offsets
        self.votes_ = np.eye(len(self.classes_))[codes]
        self.log_weights_ = np.log(np.bincount(codes, weights) / np.bincount(codes))
        self.rounding_ = float(8 * np.sqrt(np.finfo(bags.X.dtype).eps * total_variance(bags.X)))
        self.reach_ = np.full(len(bags), -np.inf)
        # Bags of one group would only ever cite each other, and new bags come from other groups.
        units = np.arange(len(bags)) if bags.groups is None else factorize(bags.groups)[1]
        units = units if units.any() else np.arange(len(bags))

        # The probabilities are calibrated on as many bags as leave room to keep their distances.
        tested, kept = np.zeros(len(bags), dtype=bool), []
        tested[shuffled_bags(bags, 0)[: max(200, BLOCK_VALUES * 2 // len(bags))]] = True
        for rows in row_blocks(len(bags), len(bags) // 2):
            whole = rows == slice(0, len(bags))
            distances = hausdorff_distances(bags[rows], None if whole else bags, self.distance)
            distances[units[rows, None] == units] = np.inf
            if self.n_citers:
                self.reach_[rows] = _kth_smallest(distances, self.n_citers)
            kept.append(distances[tested[rows]])
        self.sharpness_ = fit_sharpness(
            np.concatenate(list(map(self._vote, kept))), codes[tested], weights[tested]
        )

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        known = Bags({"features": self.instances_}, self.offsets_, np.arange(len(self.votes_)))
        bags = bags.with_features(bags.X.astype(self.instances_.dtype, copy=False))
        blocks = (bags[rows] for rows in row_blocks(len(bags), len(known)))
        return np.concatenate(
            [self._vote(hausdorff_distances(some, known, self.distance)) for some in blocks]
        )

    def _vote(self, distances: np.ndarray) -> np.ndarray:
        reaches = (
            _kth_smallest(distances, self.n_references)[:, None],
            self.reach_,
            distances.min(axis=1, keepdims=True),
        )
        references, citers, nearest = (
            (distances <= (reach + self.rounding_).astype(distances.dtype)).astype(np.float32)
            @ self.votes_.astype(np.float32)
            for reach in reaches
        )
        votes = np.log1p(references + citers + 0.5 * nearest, dtype=np.float64) + self.log_weights_
        return votes[:, 1] - votes[:, 0] if votes.shape[1] == 2 else votes


def _kth_smallest(distances: np.ndarray, k: int) -> np.ndarray:
    """The k-th smallest of each row, or its largest finite value if it has fewer."""
    smallest = np.partition(distances, min(k, distances.shape[1]) - 1, axis=1)[:, :k]
    return smallest.max(axis=1, where=np.isfinite(smallest), initial=0)
