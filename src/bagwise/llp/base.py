"""The base of models that learn the classes of instances from their bags' shares."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from bagwise.core.bags import Bags
from bagwise.core.base import BagScorer
from bagwise.core.blocks import block_kind, is_frame
from bagwise.core.calibration import probabilities
from bagwise.core.errors import InputError
from bagwise.core.ordering import sample_bags
from bagwise.core.passes import head_of, lazily
from bagwise.core.segments import segment_sum
from bagwise.core.validation import as_bags, check_bags
from bagwise.features.table_encoder import TableEncoder
from bagwise.llp.shares import check_shares, occupied
from bagwise.llp.text_views import TextViews

SAMPLE_ROWS = 200_000  # on more rows, vocabularies, settings and start values come from a sample of bags


class ProportionEstimator(RegressorMixin, BagScorer):
    """Handles shares, texts, categories and predictions; a subclass writes `_fit` and `_logits`.

    Numeric views are taken as given. A view with categories goes through `TableEncoder`, and a view of text
    through `TextViews`.
    """

    _block_kinds = ("numeric", "table", "text")
    _takes_views = True
    text_views: tuple[str, ...] = ("tfidf",)

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from bags and their shares: of class 1, shape (n_bags,), or (n_bags, n_classes).

        ``classes_`` numbers the columns of `y`, or holds their names if `y` is a data frame.
        """
        bags = check_bags(self, X, reset=True)
        shares = check_shares(bags, y)
        self.one_share_ = bags.align(y).size == len(bags)
        named = is_frame(y) and not self.one_share_
        self.classes_ = np.array(list(y.columns)) if named else np.arange(shares.shape[1])
        if not (kept := occupied(bags)).all():
            bags, shares = bags[kept], shares[kept]
        self._fit(self._fit_features(bags, shares), shares)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The expected shares of each bag, shaped like the `y` given to `fit`."""
        bags = check_bags(self, X, reset=False)
        shares = segment_sum(self._probabilities(bags) * bags.row_shares[:, None], bags.offsets).clip(0, 1)
        return shares[:, 1] if self.one_share_ else shares

    def predict_proba_instances(self, X: Any) -> np.ndarray:
        """The probability of each class for each plain row, or each instance in the user's row order."""
        bags = check_bags(self, X, reset=False)
        return bags.to_user_order(self._probabilities(bags))

    def predict_instances(self, X: Any) -> np.ndarray:
        """The most probable class of each plain row, or of each instance in the user's row order."""
        codes = self.predict_proba_instances(X).argmax(axis=1)
        return self.classes_[codes]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predicted shares."""
        bags = as_bags(X)
        return super().score(bags, bags.align(y), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def _fit(self, bags: Bags, shares: np.ndarray) -> None:
        """Learn from numeric views and shares of shape (n_bags, n_classes)."""
        raise NotImplementedError

    def _refit(self, bags: Bags, shares: np.ndarray) -> None:
        """Learn again from other encoded bags, as the bootstrap does; a model may keep what it tuned."""
        self._fit(bags, shares)

    def _logits(self, bags: Bags) -> np.ndarray:
        """For encoded bags, the logits of each stored row: a column per class, or one column for two."""
        raise NotImplementedError

    def _fit_features(self, bags: Bags, shares: np.ndarray) -> Bags:
        self.encoders_: dict[str, Any] = {}
        encoded: dict[str, Bags] = {}
        for view, block in head_of(bags).blocks.items():
            if block_kind(block) == "table":
                self.encoders_[view] = TableEncoder().fit(lazily(bags, methodcaller("view", view)))
            elif block_kind(block) == "text":
                chosen, sample = sample_bags(bags, SAMPLE_ROWS, 0)
                self.encoders_[view] = TextViews(self.text_views)
                views = self.encoders_[view].fit_transform(sample.view(view), shares[chosen])
                encoded |= {view: views} if sample is bags else {}
        return lazily(bags, partial(_encode, self.encoders_, encoded))

    def _features(self, bags: Bags) -> Bags:
        return _encode(self.encoders_, {}, bags)

    def _instance_scores(self, bags: Bags) -> np.ndarray:
        logits = self._logits(self._features(bags))
        return logits[:, 0] if logits.shape[1] == 1 else logits

    def _probabilities(self, bags: Bags) -> np.ndarray:
        return probabilities(self._instance_scores(bags))


def _encode(encoders: dict[str, Any], encoded: dict[str, Bags], bags: Bags) -> Bags:
    """Replace each view that has an encoder by its output, unless that is `encoded` already."""
    blocks = {}
    for view, block in bags.blocks.items():
        if view in encoders:
            made = (encoded[view] if view in encoded else encoders[view].transform(bags.view(view))).blocks
        elif block_kind(block) == "numeric":
            made = {view: block}
        else:
            raise InputError(f"View {view!r} held only numbers in training, but now holds words.")
        for name, rows in made.items():
            blocks[name if name == view or len(bags.blocks) == 1 else f"{view}.{name}"] = rows
    return replace(bags, blocks=blocks, columns={})
