import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from bagwise.solvers.held_out_ridge import ridge_on_features, ridge_on_gram


@pytest.mark.parametrize("dual", [True, False])
def test_fits_and_held_out_predictions_equal_plain_refits(dual):
    rng = np.random.default_rng(0)
    X, targets, fold = rng.normal(size=(40, 6)), rng.normal(size=(40, 4)), np.arange(40) % 4
    targets[rng.random(40) < 0.4, 1] = targets[:, 3] = np.nan
    fit = ridge_on_gram(X @ X.T, targets, fold, [2.0]) if dual else ridge_on_features(X, targets, fold, [2.0])
    weights = X.T @ fit.coef if dual else fit.coef
    for label, y in enumerate(targets.T[:3]):
        known, ridge = ~np.isnan(y), Ridge(2.0, fit_intercept=False)
        expected = ridge.fit(X[known], y[known]).predict(X)
        expected[known] = cross_val_predict(ridge, X[known], y[known], cv=PredefinedSplit(fold[known]))
        np.testing.assert_allclose(weights[:, label], ridge.coef_)
        np.testing.assert_allclose(fit.held_out[:, label], expected)
    assert not weights[:, 3].any()


def test_noise_gets_a_strong_penalty_and_signal_a_weak_one():
    rng = np.random.default_rng(0)
    X, fold = rng.normal(size=(60, 20)), np.arange(60) % 5
    chosen = [
        ridge_on_gram(X @ X.T, y, fold, [0.1, 10, 300]).penalty for y in (X[:, :2], rng.normal(size=(60, 2)))
    ]
    assert chosen == [0.1, 300]


def test_a_metric_gives_the_ridge_on_whitened_features():
    rng = np.random.default_rng(0)
    X, targets, root = rng.normal(size=(40, 6)), rng.normal(size=(40, 2)), rng.normal(size=(6, 6))
    fit = ridge_on_features(X @ root, targets, np.arange(40) % 4, [9.0, 2.0], root.T @ root)
    plain = ridge_on_features(X, targets, np.arange(40) % 4, [9.0, 2.0])
    np.testing.assert_allclose(root @ fit.coef, plain.coef)
    np.testing.assert_allclose(fit.held_out, plain.held_out)
