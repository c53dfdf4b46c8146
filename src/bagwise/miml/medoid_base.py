"""What MIMLSVM and MIMLRBF share: a bag is described by its Hausdorff distances to a few training bags."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from bagwise.core.bag_distances import Hausdorff, hausdorff_distances
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.core.params import check_number
from bagwise.core.segments import spread
from bagwise.miml.attribution import instance_support
from bagwise.multilabel.base import MultiLabelClassifier

MOST_CLUSTERED = 3000  # bags; k-medoids needs all their distances


class MedoidModel(MultiLabelClassifier):
    """A subclass picks the medoids, and keeps them with `_keep_medoids`."""

    _distance: ClassVar[Hausdorff]
    ratio: float

    def _instance_scores(self, bags: Bags) -> np.ndarray:
        return instance_support(self._bag_scores, bags)

    def _check_ratio(self) -> None:
        check_number("ratio", self.ratio)
        if self.ratio > 1:
            raise InputError(f"ratio is a share of the bags, so it cannot be {self.ratio}.")

    def _n_medoids(self, n_bags: int) -> int:
        return int(np.ceil(self.ratio * n_bags))

    def _keep_medoids(self, medoids: Bags) -> None:
        self.medoid_ids_, self.medoid_rows_, self.medoid_offsets_ = medoids.ids, medoids.X, medoids.offsets

    def _distances_to_medoids(self, bags: Bags) -> np.ndarray:
        owners = spread(np.arange(len(self.medoid_ids_)), self.medoid_offsets_)
        bags = bags.with_features(bags.X.astype(self.medoid_rows_.dtype, copy=False))
        return hausdorff_distances(bags, Bags.from_rows(self.medoid_rows_, owners), self._distance)
