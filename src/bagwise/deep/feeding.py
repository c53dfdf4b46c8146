"""Turns stored rows into a network's input: standardised, bounded, on the device and in its precision."""

from __future__ import annotations

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from bagwise.core.bags import Bags
from bagwise.core.blocks import Block, stack_rows, take_rows, to_dense
from bagwise.core.errors import InputError, quoted
from bagwise.core.ordering import row_fingerprints
from bagwise.core.partitioned import AnyBags
from bagwise.core.passes import each_part, head_of
from bagwise.core.segments import offsets_of, spread

_SAMPLE_VALUES = 2**21
_LEAST_SAMPLE_ROWS = 256
_MOSTLY_ZERO = 0.1  # the share of non-zero values below which rows are not centred
_BOUND = 3.0
WIDE = 1024  # sparse rows up to this width are cheaper to handle dense


def content_order(bags: Bags) -> np.ndarray:
    """The stored rows, bag after bag, in an order that depends only on their content."""
    return np.lexsort((row_fingerprints(bags.X), bags.bag_index))


def sample_rows(bags: AnyBags, order: np.ndarray) -> Block:
    """Rows at even steps through the bags, taken in `order`; the same rows in memory and from disk."""
    block = head_of(bags).X
    row_values = min(block.shape[1], WIDE) if block.ndim == 2 else block[0].size
    wanted = max(_SAMPLE_VALUES // row_values, _LEAST_SAMPLE_ROWS)
    starts = offsets_of(bags.sizes[order])[np.argsort(order)]
    return stack_rows(list(each_part(bags, _every_nth_row, starts, step=-(-bags.n_instances // wanted))))


def fit_scaling(sample: Block) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread of each column or colour channel.

    Rows that are mostly zeros, such as term counts, get no centre and one spread for all columns.
    """
    width = sample.shape[-1]
    values = sample.data if sparse.issparse(sample) else sample
    if sample.ndim == 2 and 0 < np.count_nonzero(values) < _MOSTLY_ZERO * sample.shape[0] * width:
        return np.zeros(width), np.full(width, np.sqrt(np.mean(np.square(values[values != 0], dtype=float))))
    sample = to_dense(sample).reshape(-1, width)
    center, deviation = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
    return center, np.where(deviation > 1e-12 * np.abs(center), deviation, np.maximum(np.abs(center), 1))


def check_tensor(bags: Bags) -> None:
    """Refuse a tensor that does not hold finite numbers. The input gate looks only at plain rows."""
    block = bags.X
    if block.ndim < 3 or block.dtype.kind in "biu":
        return
    if block.dtype.kind != "f":
        raise InputError(f"A tensor must hold numbers, not {block.dtype}.")
    sums = block.sum(axis=tuple(range(1, block.ndim)), dtype=float)
    if (bad := np.flatnonzero(~np.isfinite(sums))).size:
        raise InputError(
            f"Bag {quoted(bags.ids[bags.bag_index[bad[0]]])} has NaN or an infinite value (inf)."
        )


class Feed:
    """Call it with row numbers. With `keep_sparse`, wide sparse rows become a sparse tensor."""

    def __init__(
        self,
        block: Block,
        scaling: tuple[np.ndarray, np.ndarray],
        device: torch.device,
        dtype: torch.dtype,
        *,
        keep_sparse: bool = True,
    ) -> None:
        self.block, self.device, self.dtype = block, device, dtype
        center, self.spread = scaling
        # Float64 rows are centred before they are narrowed, or a large offset would swallow their variation.
        self.exact = torch.float64 if block.dtype == np.float64 and device.type != "mps" else torch.float32
        self.center, self.factor = (
            torch.tensor(values, dtype=self.exact, device=device) for values in (center, 1 / self.spread)
        )
        is_wide = sparse.issparse(block) and block.shape[1] > WIDE
        self.is_dense = not (keep_sparse and is_wide and not center.any() and device.type != "mps")
        self.row_values = int(np.prod(block.shape[1:])) if self.is_dense else block.nnz // block.shape[0]

    def __call__(self, rows: np.ndarray) -> Tensor:
        taken = take_rows(self.block, rows)
        if self.is_dense:
            x = torch.from_numpy(to_dense(taken)).to(self.device, self.exact)
            x.sub_(self.center).mul_(self.factor)
            return (_bounded(x) if x.ndim == 2 else x).to(self.dtype)
        taken = taken.tocoo()
        values = _bounded(torch.from_numpy(taken.data / self.spread[taken.col]))
        places = torch.from_numpy(np.stack(taken.coords).astype(np.int64))
        x = torch.sparse_coo_tensor(places, values, taken.shape, is_coalesced=True, check_invariants=False)
        return x.to(self.device, torch.promote_types(self.dtype, torch.float32))


def _every_nth_row(bags: Bags, starts: np.ndarray, step: int) -> Block:
    places = np.arange(bags.n_instances) + spread(starts - bags.offsets[:-1], bags.offsets)
    return take_rows(bags.X, content_order(bags)[places % step == 0])


def _bounded(x: Tensor) -> Tensor:
    """x / √(1 + (x/3)²), in place. A rare column's huge values would let a network memorise bags."""
    return x.mul_(torch.addcmul(x.new_ones(()), x, x, value=_BOUND**-2).rsqrt_())
