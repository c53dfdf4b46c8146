"""What a competent user writes in twenty lines of scikit-learn."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC


class SetKernelSVC(BaseEstimator):
    """The normalised set kernel and one SVC per label. Counts get rows of length 1, others z-scores."""

    def fit(self, bags, Y):
        holds_counts = sparse.issparse(bags.X) or np.mean(bags.X == 0) > 0.5
        self.scaler_ = None if holds_counts else StandardScaler().fit(bags.X)
        self.bags_ = self._scaled(bags)
        self.gamma_ = 1 / StandardScaler(with_mean=False).fit(self.bags_.X).var_.sum()
        gram = self._means(self.bags_, self.bags_)
        self.lengths_ = np.sqrt(gram.diagonal())
        gram = gram / np.outer(self.lengths_, self.lengths_)
        self.svcs_ = OneVsRestClassifier(SVC(C=10, kernel="precomputed")).fit(gram, Y.astype(int))
        return self

    def decision_function(self, bags):
        bags = self._scaled(bags)
        lengths = np.sqrt([rbf_kernel(rows, gamma=self.gamma_).mean() for rows in bags])
        return self.svcs_.decision_function(self._means(bags, self.bags_) / np.outer(lengths, self.lengths_))

    def predict(self, bags):
        return self.decision_function(bags) > 0

    def _scaled(self, bags):
        return bags.with_features(
            normalize(bags.X) if self.scaler_ is None else self.scaler_.transform(bags.X)
        )

    def _means(self, A, B):
        blocks = (A[start : start + 100] for start in range(0, len(A), 100))
        pooled = [a.with_features(rbf_kernel(a.X, B.X, gamma=self.gamma_)).pool() for a in blocks]
        return np.add.reduceat(np.vstack(pooled), B.offsets[:-1], axis=1) / B.sizes
