from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from bagwise import Bags
from bagwise.core import tiles
from bagwise.core.bag_distances import hausdorff_distances, nearest_distances
from bagwise.core.set_kernels import set_kernel
from benchmarks.harness import peak_bytes


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def pair(request, monkeypatch):
    """Two lists of bags and their `Bags`, with tiles so small that some bags span several."""
    monkeypatch.setattr(tiles, "TILE_ROWS", 7)
    rng = np.random.default_rng(0)
    lists = [[rng.normal(size=(n, 3)) for n in sizes] for sizes in ([1, 3, 2, 17, 7, 1, 4], [9, 2, 2, 15])]
    return *lists, *(Bags.from_list(map(request.param, bags)) for bags in lists)


def table(function, left, right):
    return np.array([[function(cdist(a, b)) for b in right] for a in left])


@pytest.mark.parametrize(("kind", "pool"), [("minimal", np.min), ("maximal", np.max), ("average", np.mean)])
def test_hausdorff_matches_its_definition(pair, kind, pool):
    left, right, A, B = pair

    def plain(distances):
        return pool(np.concatenate([distances.min(axis=0), distances.min(axis=1)]))

    np.testing.assert_allclose(hausdorff_distances(A, B, kind), table(plain, left, right))
    np.testing.assert_allclose(hausdorff_distances(A, kind=kind), table(plain, left, left))


def test_set_kernel_matches_its_definition(pair):
    left, right, A, B = pair
    both = table(lambda distances: np.exp(-0.3 * distances**2).mean(), left + right, left + right)
    unit = both / np.sqrt(np.outer(both.diagonal(), both.diagonal()))
    np.testing.assert_allclose(set_kernel(A, B, gamma=0.3, normalize=False), both[:7, 7:])
    np.testing.assert_allclose(set_kernel(A, B, gamma=0.3), unit[:7, 7:])
    np.testing.assert_allclose(set_kernel(A, gamma=np.array([50, 0.3]))[1], unit[:7, :7])


def test_nearest_distances(pair):
    left, right, A, B = pair
    expected = [cdist(bag, np.vstack(right), "sqeuclidean").min(axis=0) for bag in left]
    np.testing.assert_allclose(nearest_distances(A, B.X), expected)


def test_a_weight_counts_as_copies():
    copies = Bags.from_list([[[0.0], [0.0], [1.0]], [[2.0]]])
    weighted = replace(Bags.from_list([[[0.0], [1.0]], [[2.0]]]), weights=np.array([2.0, 1.0, 0.0]))
    np.testing.assert_allclose(set_kernel(weighted, gamma=1.0), set_kernel(copies, gamma=1.0))


def test_memory_is_bounded_for_huge_bags():
    bags = Bags.from_list(np.random.default_rng(0).random((2, 3000, 2), dtype=np.float32))
    hausdorff_distances(bags[:1])
    assert peak_bytes(lambda: hausdorff_distances(bags)) < 3000 * 3000
