"""What a competent user writes with NumPy and scikit-learn. Each is `f(train, y, test)` -> predictions."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.extmath import row_norms, safe_sparse_dot


def standardised(train, test):
    scaler = StandardScaler(with_mean=not sparse.issparse(train.X)).fit(train.X)
    return [bags.with_features(scaler.transform(bags.X)) for bags in (train, test)]


def extra_trees(train, y, test, n_jobs=None):
    """Mean, minimum and maximum (of sparse rows, only the mean), and 500 extra trees."""

    def statistics(bags):
        if sparse.issparse(bags.X):
            return bags.pool()
        extremes = (pick.reduceat(bags.X, bags.offsets[:-1]) for pick in (np.minimum, np.maximum))
        return np.hstack([bags.pool(), *extremes])

    kind = ExtraTreesRegressor if y.dtype.kind == "f" else ExtraTreesClassifier
    return kind(500, n_jobs=n_jobs, random_state=0).fit(statistics(train), y).predict(statistics(test))


def set_kernel(train, y, test):
    """The normalised set kernel and SVC, with C = 10 and gamma = 1 / d on standardised features."""
    train, test = standardised(train, test)

    def sums(a, b):
        values = _squared_distances(a.X, b.X)
        values *= -1 / a.shape[1]
        return _pooled(np.add, np.exp(values, out=values), a, b)

    gram = sums(train, train)
    lengths, test_lengths = np.sqrt(gram.diagonal()), np.sqrt(sums(test, test).diagonal())
    model = SVC(C=10, kernel="precomputed").fit(gram / np.outer(lengths, lengths), y)
    return model.predict(sums(test, train) / np.outer(test_lengths, lengths))


def miles(train, y, test):
    """The MILES embedding and liblinear's 1-norm SVM."""
    train, test = standardised(train, test)

    def embedded(bags):
        nearest = np.minimum.reduceat(_squared_distances(train.X, bags.X), bags.offsets[:-1], axis=1)
        return np.exp(-nearest.T / train.shape[1])

    model = LinearSVC(penalty="l1", C=5, tol=1e-2, max_iter=5000, random_state=0)
    return model.fit(embedded(train), y).predict(embedded(test))


def citation_knn(train, y, test):
    """Two references and four citers under the minimal Hausdorff distance."""
    train, test = standardised(train, test)
    among, to_train = (_pooled(np.minimum, _squared_distances(b.X, train.X), b, train) for b in (train, test))
    cites = to_train <= np.sort(among, axis=1)[:, 4]
    referenced = to_train <= np.sort(to_train, axis=1)[:, [1]]
    return ((1.0 * cites + referenced) @ np.eye(y.max() + 1)[y]).argmax(axis=1)


def _squared_distances(A, B):
    distances = safe_sparse_dot(-2 * A, B.T, dense_output=True)
    distances += row_norms(A, squared=True)[:, None]
    distances += row_norms(B, squared=True)
    return distances


def _pooled(pool, values, a, b):
    return pool.reduceat(pool.reduceat(values, b.offsets[:-1], axis=1), a.offsets[:-1], axis=0)
