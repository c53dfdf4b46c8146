"""The set kernel: the mean RBF value between the instances of two bags."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numba import njit

from bagwise.core.bags import Bags
from bagwise.core.segments import weighted_sums
from bagwise.core.tiles import Run, tile_pairs


def set_kernel(
    A: Bags, B: Bags | None = None, *, gamma: float | np.ndarray, normalize: bool = True
) -> np.ndarray:
    """The mean RBF value over all pairs of instances of two bags, under the bags' row weights.

    With `normalize`, every bag has length 1. An array of gammas shares the distances, and gives one
    matrix for each.
    """
    gammas = np.atleast_1d(gamma)
    kernels = np.zeros((len(gammas), len(A), len(B or A)))
    for a, b, blocks in _kernel_blocks(A, B, gammas, within=False):
        kernels[:, a.bags, b.bags] = blocks
        if B is None:
            kernels[:, b.bags, a.bags] = (blocks + blocks.mT) / 2 if a is b else blocks.mT
    if normalize and B is None:
        lengths = np.sqrt(kernels.diagonal(axis1=1, axis2=2))
        kernels /= lengths[:, :, None] * lengths[:, None, :]
    elif normalize and B is not None:
        kernels /= set_lengths(A, gammas)[:, :, None] * set_lengths(B, gammas)[:, None, :]
    return kernels if np.ndim(gamma) else kernels[0]


def set_lengths(bags: Bags, gammas: np.ndarray) -> np.ndarray:
    """The length of each bag under the unnormalised set kernel: gammas by bags."""
    blocks = _kernel_blocks(bags, None, gammas, within=True)
    return np.sqrt(np.hstack([block.diagonal(axis1=1, axis2=2) for _, _, block in blocks]))


def _kernel_blocks(
    A: Bags, B: Bags | None, gammas: np.ndarray, *, within: bool
) -> Iterator[tuple[Run, Run, np.ndarray]]:
    shares_a, shares_b = A.row_shares, (B or A).row_shares
    for a, b, tiles in tile_pairs(A, B, within=within):
        sums = np.zeros((len(gammas), len(a.offsets) - 1, len(b.owners)))
        for rows, columns, tile in tiles:
            values, farthest = np.empty_like(tile), tile.max()
            for pooled, gamma in zip(sums, gammas.tolist(), strict=True):
                np.multiply(tile, -gamma, out=values)
                if farthest * gamma > 60:  # subnormal results are slow
                    np.maximum(values, -60, out=values)
                np.exp(values, out=values)
                _add_by_row(pooled, columns.start, a.owners[rows], shares_a[a.rows][rows], values)
        if len(b.owners) >= len(b.offsets):  # else each bag is one row, and there is nothing to add
            sums = np.array([weighted_sums(part.T, b.offsets, shares_b[b.rows]).T for part in sums])
        yield a, b, sums


@njit(cache=True, nogil=True)
def _add_by_row(
    sums: np.ndarray, start: int, owners: np.ndarray, shares: np.ndarray, tile: np.ndarray
) -> None:
    for i in range(len(owners)):
        target, row, share = sums[owners[i], start:], tile[i], shares[i]
        for j in range(len(row)):
            target[j] += share * row[j]
