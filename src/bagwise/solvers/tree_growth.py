"""The compiled loop that grows one extremely randomised tree, on dense or sparse columns."""

from __future__ import annotations

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def grow_tree(
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    n_features: int,
    Y: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    tries: int,
    min_split: int,
    max_depth: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the tree's features, thresholds, children and values. Dense columns have an empty `indptr`."""
    (n_rows, n_outputs), size, rows, is_sparse = Y.shape, len(rows), rows.copy(), len(indptr) > 0
    feature, child = np.empty(2 * size, np.int32), np.empty(2 * size, np.int32)
    threshold, values = np.zeros(2 * size, np.float32), np.empty((size, n_outputs), np.float32)
    spans = np.empty((2 * size, 3), np.int64)  # first row, last row and depth
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, size, 0
    order, place_of_row = np.arange(n_features), np.full(n_rows if is_sparse else 0, -1, np.int32)
    cells, places = np.empty(size + 1, np.float32), np.empty(size + 1, np.int32)
    mass, residuals, goes_left = np.empty(size), np.empty((n_outputs, size)), np.empty(size, np.bool_)
    state, node, n_nodes, n_leaves = np.uint64(seed), 0, 1, 0

    def gather(column: int, here: np.ndarray) -> int:
        """Put the node's values in `cells`; of a sparse column, only those stored, with their `places`."""
        if not is_sparse:
            start = np.uint64(column * n_rows)
            for i in range(len(here)):
                cells[i] = data[start + here[i]]
            return len(here)
        n_cells = 0
        for cell in range(np.uint64(indptr[column]), np.uint64(indptr[column + 1])):
            cells[n_cells], places[n_cells] = data[cell], place_of_row[indices[cell]]
            n_cells += places[n_cells] >= 0
        return n_cells

    def side_sum(amounts: np.ndarray, n_cells: int, cut: np.float32) -> float:
        """The sum over one side of the cut: of a sparse column, the side without the zeros."""
        total = 0.0
        if is_sparse:
            for i in range(n_cells):
                total += amounts[np.uint32(places[i])] * ((cells[i] <= cut) == (cut < 0))
        else:
            for i in range(n_cells):
                total += amounts[i] * (cells[i] <= cut)
        return total

    while node < n_nodes:
        first, last, depth = spans[node, 0], spans[node, 1], spans[node, 2]
        here, count, total, mixed = rows[first:last], last - first, 0.0, False
        for i in range(count):
            mass[i] = weights[here[i]]
            total += mass[i]
        for output in range(n_outputs):
            mean = 0.0
            for i in range(count):
                mean += mass[i] * Y[here[i], output]
                mixed |= Y[here[i], output] != Y[here[0], output]
            mean /= total
            values[n_leaves, output] = mean
            for i in range(count):
                residuals[output, i] = mass[i] * (Y[here[i], output] - mean)
        for i in range(count * is_sparse):
            place_of_row[here[i]] = i
        feature[node], best, tried = -1, -1.0, 0
        for drawn in range(n_features if mixed and count >= min_split and depth < max_depth else 0):
            # In sparse rows most columns are constant, and a small node is not worth a long search.
            if tried == tries or (tried and drawn >= min(2 * tries, tried + 64 + 8 * count)):
                break
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            swap = drawn + (np.int64(state >> np.uint64(40)) * (n_features - drawn) >> 24)
            order[drawn], order[swap] = order[swap], order[drawn]
            n_cells = gather(order[drawn], here)
            low = high = cells[0] if n_cells == count else np.float32(0)
            for i in range(n_cells):
                low, high = min(low, cells[i]), max(high, cells[i])
            if low == high:
                continue
            share = (np.int64(state >> np.uint64(20)) & 0xFFFFF) / 2.0**20
            cut = np.float32(low + share * (np.float64(high) - low))
            if cut >= high:
                cut = low
            side, gain = side_sum(mass, n_cells, cut), 0.0
            for output in range(n_outputs):
                gain += side_sum(residuals[output], n_cells, cut) ** 2
            gain /= max(side * (total - side), 1e-12 * total * total)
            if gain > best * (1 + 1e-9) + 1e-20:  # rounding must not break ties
                best, feature[node], threshold[node] = gain, order[drawn], cut
            tried += 1
        if feature[node] >= 0:
            for i in range(count * is_sparse):
                goes_left[i] = threshold[node] >= 0
            for i in range(gather(feature[node], here)):
                goes_left[places[i] if is_sparse else i] = cells[i] <= threshold[node]
            n_left = 0
            for i in range(count):
                here[i], here[n_left] = here[n_left], here[i]
                n_left += goes_left[i]
            child[node], middle = n_nodes, first + n_left
            spans[n_nodes, 0], spans[n_nodes, 1], spans[n_nodes, 2] = first, middle, depth + 1
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1], spans[n_nodes + 1, 2] = middle, last, depth + 1
            n_nodes += 2
        else:
            child[node] = n_leaves
            n_leaves += 1
        for i in range(count * is_sparse):
            place_of_row[here[i]] = -1
        node += 1
    return (
        feature[:n_nodes].copy(),
        threshold[:n_nodes].copy(),
        child[:n_nodes].copy(),
        values[:n_leaves].copy(),
    )
