import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from bagwise.core.threads import map_on_threads, unthreaded
from bagwise.datasets import make_proportion_bags, make_rare_witness_bags
from bagwise.inspection import score_instances
from bagwise.llp import ULPIMVL, BaggedPSVM
from bagwise.mil import MtMiAnL
from bagwise.solvers.extra_trees import TreeGrower


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_limit_lasts_until_its_last_holder_leaves():
    with threadpool_limits(2):
        first, second = unthreaded(), unthreaded()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        with unthreaded(10_000):
            assert blas_threads() == {2}


@pytest.mark.parametrize("limit", [1, 2])
def test_threads_obey_the_limit_of_blas(limit):
    with threadpool_limits(limit):
        names = map_on_threads(lambda _: threading.current_thread().name, range(4))
    assert (threading.current_thread().name in names) == (limit == 1)


def test_a_forest_is_the_same_on_any_number_of_threads():
    X = np.random.default_rng(0).normal(size=(2000, 9))

    def thresholds(limit):
        with threadpool_limits(limit):
            return TreeGrower(X).grow(X[:, 0], 40, np.random.default_rng(0), max_rows=1000)["threshold"]

    np.testing.assert_array_equal(thresholds(1), thresholds(2))


@pytest.mark.parametrize(
    "model", [MtMiAnL(max_rounds=2), ULPIMVL(n_refinements=0), BaggedPSVM(C=0.1, n_estimators=2)], ids=repr
)
def test_a_model_is_the_same_on_any_number_of_threads(model):
    data = (
        make_rare_witness_bags(1000, 3, 10) if isinstance(model, MtMiAnL) else make_proportion_bags(1000, 5)
    )

    def scores(limit):
        with threadpool_limits(limit):
            return score_instances(model.fit(data.bags, data.y), data.bags)

    np.testing.assert_allclose(scores(1), scores(2), atol=1e-6)
