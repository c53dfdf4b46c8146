"""AutoMIML: a blend of kernel, tree and linear models, corrected by the correlations between labels."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagwise.core.bags import Bags
from bagwise.core.blocks import block_kind
from bagwise.core.errors import InputError
from bagwise.core.landmarks import choose_landmarks
from bagwise.core.ordering import Seed, sample_bags, shuffled_bags
from bagwise.core.params import check_number
from bagwise.core.passes import head_of
from bagwise.features.image_regions import ImageRegions
from bagwise.features.table_encoder import TableEncoder
from bagwise.features.text import TextEncoder
from bagwise.miml.learners import SEARCH_INSTANCES, Problem
from bagwise.miml.members import blended_logits
from bagwise.miml.scalings import SCALINGS, fit_scaling
from bagwise.miml.search import Search
from bagwise.miml.stacking import apply_correlations, fit_correlations
from bagwise.model_selection.folds import fold_numbers
from bagwise.multilabel.base import MultiLabelClassifier


class AutoMIML(MultiLabelClassifier):
    """Try several models by cross-validation on the training bags, and blend the best.

    It takes raw numbers, categories, missing values, texts and photographs, in bags or as plain rows, and
    skips unknown labels (NaN). Beyond 2000 bags the search runs on a sample, and the winners are fitted
    again on all bags, through landmarks. An instance's score is that of a bag that holds it alone.

    Parameters
    ----------
    correlations : bool
        Let each label's score draw on those of the others.
    time_limit : float or None
        Seconds after which no further model is tried. The winners' last fit comes on top.
    threshold : {"zero", "top", "learned"}
        See `bagwise.multilabel.base.MultiLabelClassifier`. "zero" is a probability of 0.5.
    n_jobs : int or None
        Threads that try models side by side; -1 is one per core. The result does not depend on it.
    random_state : int, RandomState or None

    Attributes
    ----------
    leaderboard_ : list of dict
        Each model tried, best first: its held-out log ``loss`` and ``average_precision``, its ``weight`` in
        the blend, and its ``seconds``.

    Examples
    --------
    >>> from bagwise.datasets.multi_label import make_miml
    >>> data = make_miml(200, unknown=0.3)
    >>> AutoMIML().fit(data.bags[:150], data.y[:150]).score(data.bags[150:], data.y[150:]) > 0.9
    True
    """

    _block_kinds = ("numeric", "table", "text", "image")
    _allows_nan = _allows_unknown = _takes_views = _streams = True

    def __init__(
        self,
        *,
        correlations: bool = True,
        time_limit: float | None = None,
        threshold: str = "zero",
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.correlations = correlations
        self.time_limit = time_limit
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, bags: Bags, Y: np.ndarray) -> np.ndarray:
        check_number("time_limit", self.time_limit, zero=True, also=(None,))
        seed = check_random_state(self.random_state).randint(2**31)
        bags = self._fit_encoders(bags, seed)
        _, sample = sample_bags(bags, SEARCH_INSTANCES, seed)
        samples = {view: choose_landmarks(block, 20_000, seed) for view, block in sample.blocks.items()}
        scalings = {name: {view: fit_scaling(X, name) for view, X in samples.items()} for name in SCALINGS}

        order = shuffled_bags(bags, seed)
        order = order[~np.isnan(Y[order]).all(axis=1)]
        bags = bags[order]
        problem = _make_problem(bags, Y[order], seed)
        self.members_, logits, self.leaderboard_ = Search(scalings, self.n_jobs).run(
            bags, problem, self.time_limit
        )
        self.rates_, self.correlations_ = problem.rates, None
        if self.correlations and Y.shape[1] > 1:
            self.correlations_, logits = fit_correlations(logits, problem)
        held_out = np.zeros(Y.shape)
        held_out[order] = logits
        return held_out

    def _bag_scores(self, bags: Bags) -> np.ndarray:
        for encoder in self.encoders_:
            bags = encoder.transform(bags)
        logits = blended_logits(self.members_, bags, self.rates_)
        return logits if self.correlations_ is None else apply_correlations(logits, self.correlations_)

    def _fit_encoders(self, bags: Bags, seed: int) -> Bags:
        kinds = set(map(block_kind, head_of(bags).blocks.values()))
        self.encoders_: list[Any] = [ImageRegions()] if "image" in kinds else []
        bags = self.encoders_[0].transform(bags) if self.encoders_ else bags
        self.encoders_.append(TableEncoder(scale=False).fit(bags))
        bags = self.encoders_[-1].transform(bags)
        if "text" in kinds:
            self.encoders_.append(TextEncoder().fit(sample_bags(bags, SEARCH_INSTANCES, seed)[1]))
            bags = self.encoders_[-1].transform(bags)
        return bags


def _make_problem(bags: Bags, Y: np.ndarray, seed: int) -> Problem:
    if len(bags) < 2:
        raise InputError("AutoMIML needs at least 2 bags with a known label, but has 1 sample.")
    fold = fold_numbers(bags, Y, 10, seed)
    return Problem(Y, fold, (np.nansum(Y, axis=0) + 0.25) / ((~np.isnan(Y)).sum(axis=0) + 1), seed)
