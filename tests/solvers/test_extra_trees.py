import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor

from bagwise import InputError
from bagwise.solvers.extra_trees import TreeGrower
from bagwise.solvers.forests import predict_forest

X, y = make_friedman1(400, random_state=0)
X[X < 0.2] = 0


def grow(X, Y, n_trees=10, **settings):
    return TreeGrower(X).grow(Y, n_trees, np.random.default_rng(0), **settings)


def test_agrees_with_scikit_learn():
    ours = predict_forest(grow(X, y, 300, rows=np.arange(300)), X[300:])[:, 0]
    theirs = ExtraTreesRegressor(300, max_features=3, random_state=0).fit(X[:300], y[:300]).predict(X[300:])
    assert np.std(ours - theirs) < 0.07 * y.std()


def test_full_trees_reproduce_every_output():
    Y = np.column_stack([y, X[:, 0] > 0.5])
    np.testing.assert_allclose(predict_forest(grow(X, Y), X), Y, rtol=1e-6)


@pytest.mark.parametrize(
    "rows", [X, np.where(X > 0.6, X - 0.8, 0)], ids=["positive", "mostly zero, either sign"]
)
def test_format_and_order_do_not_matter(rows):
    labels, new = y > y.mean(), np.random.default_rng(1).permuted(rows, axis=0)
    expected = predict_forest(grow(rows, labels), new)
    turned = grow(sparse.csr_array(rows[::-1]), labels[::-1])
    np.testing.assert_allclose(predict_forest(turned, sparse.csr_array(new)), expected)


def test_a_leaf_holds_the_weighted_mean():
    forest = grow(np.zeros((3, 1)), [1.0, 5.0, 100.0], weights=np.array([3.0, 1.0, 0.0]))
    assert predict_forest(forest, np.zeros((1, 1))).item() == 2


@pytest.mark.parametrize(("key", "value"), [("child", 0), ("child", 10**6), ("feature", 10), ("roots", -1)])
def test_damaged_trees_are_refused(key, value):
    forest = grow(X, y)
    forest[key][0] = value
    with pytest.raises(InputError, match="damaged"):
        predict_forest(forest, X)
