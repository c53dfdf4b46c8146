"""The soft maximum of each bag's scores, on which the linear witness models are trained."""

from __future__ import annotations

import numpy as np

from bagwise.core.segments import segment_max, segment_sum, spread


def log_sum_exp(scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bag's log Σ exp; each row's exp relative to its bag's largest, in place; and the sums of those.

    A row's exp over its bag's sum is the derivative of the first result by its score.
    """
    largest = segment_max(scores, offsets)
    scores -= spread(largest, offsets)
    odds = np.exp(np.maximum(scores, -30, out=scores), out=scores)
    sums = segment_sum(odds, offsets)
    return largest + np.log(sums), odds, sums
