"""The container for instances that come in bags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from bagwise.core.alignment import align_labels
from bagwise.core.blocks import MAIN_VIEW, Block, Matrix, block_kind, stack_rows, take_rows
from bagwise.core.errors import InputError, listed, quoted
from bagwise.core.gathering import check_amounts, read_bags, read_views
from bagwise.core.kernels import narrowed
from bagwise.core.keys import as_keys, factorize, is_missing
from bagwise.core.segments import offsets_of, segment_rows, segment_sum, spread, weighted_sums


@dataclass(frozen=True, eq=False, repr=False)
class Bags:
    """Bags of instances, stored flat. Make one with `from_list` or `from_rows`.

    scikit-learn's splitters index it by bag, so tasks, groups and views reach every fit and prediction.

    Attributes
    ----------
    blocks : dict
        The rows of each view, bag after bag. See `bagwise.core.blocks` for the kinds.
    offsets : ndarray of shape (n_bags + 1,)
        Bag ``i`` is rows ``offsets[i]:offsets[i + 1]``.
    ids, tasks, groups, totals : ndarray of shape (n_bags,)
        Facts per bag; all but `ids` may be None. No split separates a group. A total is the bag's true
        size, where its rows are only a sample.
    weights, coords, positions : ndarray with one entry per stored row, or None
        How many instances a row stands for, where it lies, and its place among the user's rows.
    columns : dict
        The column names of the views that have them.

    Examples
    --------
    >>> bags = Bags.from_rows([[0.0], [1.0], [2.0]], ["b", "a", "b"])
    >>> bags.ids.tolist(), bags.sizes.tolist(), bags[0].tolist()
    (['b', 'a'], [2, 1], [[0.0], [2.0]])
    >>> bags.align({"a": "sick", "b": "well"}).tolist()
    ['well', 'sick']
    """

    blocks: dict[str, Block]
    offsets: np.ndarray
    ids: np.ndarray
    tasks: np.ndarray | None = None
    groups: np.ndarray | None = None
    totals: np.ndarray | None = None
    weights: np.ndarray | None = None
    coords: np.ndarray | None = None
    positions: np.ndarray | None = None
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ids_given: bool = True

    @classmethod
    def from_list(
        cls, arrays: Iterable[Any], ids: Any = None, tasks: Any = None, groups: Any = None, totals: Any = None
    ) -> Bags:
        """Make bags from one 2-D array, CSR matrix, data frame or list of strings each."""
        arrays = list(arrays)
        if not arrays:
            raise InputError("There are no bags.")
        names = np.arange(len(arrays)) if ids is None else as_keys(ids, len(arrays), "ids", "bag")
        distinct, codes = factorize(names)
        if len(distinct) < len(names):
            raise InputError(f"Bag id {listed(distinct[np.bincount(codes) > 1])} is used more than once.")
        blocks, columns = read_bags(arrays, names)
        offsets = offsets_of(np.array([block.shape[0] for block in blocks]))
        bags = cls({MAIN_VIEW: stack_rows(blocks)}, offsets, names, ids_given=ids is not None)
        return replace(bags, columns={MAIN_VIEW: columns} if columns else {})._with_facts(
            "bag", tasks=tasks, groups=groups, totals=totals
        )

    @classmethod
    def from_rows(
        cls,
        X: Any,
        bag_ids: Any,
        tasks: Any = None,
        groups: Any = None,
        weights: Any = None,
        coords: Any = None,
        totals: Any = None,
    ) -> Bags:
        """Make bags from one row per instance, in any order. Bags are ordered by first appearance.

        `X` is a block of rows, or a mapping from view names to blocks. `tasks`, `groups` and `totals`
        have one value per row, or one per bag (in order of first appearance, or keyed by bag id).
        """
        blocks, columns = read_views(X)
        n_rows = next(iter(blocks.values())).shape[0]
        if n_rows == 0:
            raise InputError("There are no rows.")
        ids, codes = factorize(as_keys(bag_ids, n_rows, "bag_ids", "row"))
        positions = np.argsort(codes, kind="stable")
        if (codes[1:] < codes[:-1]).any():
            blocks = {name: take_rows(block, positions) for name, block in blocks.items()}
        bags = cls(blocks, offsets_of(np.bincount(codes)), ids, positions=positions, columns=columns)
        if weights is not None:
            stored = bags.to_stored_order(np.asarray(weights, dtype=np.float64))
            check_amounts(ids, stored, "weight", bags.bag_index)
            bags = replace(bags, weights=stored)
        if coords is not None:
            bags = replace(bags, coords=bags.to_stored_order(np.asarray(coords, dtype=np.float64)))
        return bags._with_facts("row", tasks=tasks, groups=groups, totals=totals)

    @classmethod
    def of_single_rows(cls, X: Any) -> Bags:
        """Make each row of `X` (a block, or a mapping of views) a bag of its own."""
        blocks, columns = read_views(X)
        n_rows = next(iter(blocks.values())).shape[0]
        return cls(blocks, np.arange(n_rows + 1), np.arange(n_rows), columns=columns, ids_given=False)

    @property
    def X(self) -> Block:
        """The rows of the only view, bag after bag."""
        if len(self.blocks) > 1:
            raise InputError(f"These bags have several views ({listed(self.blocks)}); pick one by view().")
        return next(iter(self.blocks.values()))

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The column names of all views in turn, if every view has them."""
        if self.columns.keys() != self.blocks.keys():
            return None
        return tuple(name for view in self.blocks for name in self.columns[view])

    @property
    def sizes(self) -> np.ndarray:
        """The number of rows in each bag."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def n_instances(self) -> int:
        """The number of rows in all bags."""
        return int(self.offsets[-1])

    @property
    def bag_index(self) -> np.ndarray:
        """The position of each stored row's bag."""
        return spread(np.arange(len(self)), self.offsets)

    @property
    def row_shares(self) -> np.ndarray:
        """Each stored row's part of its bag, by weight. The rows of a bag with no weight count equally."""
        if self.weights is None:
            return spread(1.0 / self.sizes, self.offsets)
        weights = self.weights + spread(segment_sum(self.weights, self.offsets) == 0, self.offsets)
        return weights / spread(segment_sum(weights, self.offsets), self.offsets)

    @property
    def shape(self) -> tuple[int, int]:
        """Bags by features; a text counts as one feature."""
        return len(self), sum(int(np.prod(block.shape[1:])) for block in self.blocks.values())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Block]:
        return (self[number] for number in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        """The rows of one bag for a number; `Bags` for a slice, a mask or an array of numbers."""
        if isinstance(key, tuple):
            if len(key) != 2 or not (key[1] is Ellipsis or repr(key[1]) == repr(slice(None))):
                raise IndexError("Bags are indexed by bag only.")
            key = key[0]
        if isinstance(key, int | np.integer):
            number = range(len(self))[key]
            return take_rows(self.X, slice(self.offsets[number], self.offsets[number + 1]))
        chosen = np.arange(len(self))[key]
        rows, offsets = segment_rows(self.offsets, chosen)
        return replace(
            self,
            blocks={name: take_rows(block, rows) for name, block in self.blocks.items()},
            offsets=offsets,
            **self._taken(chosen, "ids", "tasks", "groups", "totals"),
            **self._taken(rows, "weights", "coords", "positions"),
        )

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError(
            "Bags are not one array: wrap a scikit-learn transformer in bagwise.features.PerInstance, "
            "or turn each bag into a row with bagwise.features.BagStatistics."
        )

    def __repr__(self) -> str:
        views = ", ".join(f"{name}: {block_kind(block)}" for name, block in self.blocks.items())
        return f"Bags({len(self)} bags, {self.n_instances} instances, {self.shape[1]} features; {views})"

    def with_features(self, X: Any, names: Sequence[str] | None = None) -> Bags:
        """The same bags holding other rows: a block in stored order, or a mapping of views."""
        blocks, columns = read_views(X)
        if (n_rows := next(iter(blocks.values())).shape[0]) != self.n_instances:
            raise InputError(f"These bags hold {self.n_instances} instances, not {n_rows}.")
        return replace(self, blocks=blocks, columns=columns if names is None else {MAIN_VIEW: tuple(names)})

    def view(self, name: str) -> Bags:
        """The same bags with only this view."""
        if name not in self.blocks:
            raise InputError(f"There is no view {name!r}; the views are {listed(self.blocks)}.")
        columns = {name: self.columns[name]} if name in self.columns else {}
        return replace(self, blocks={name: self.blocks[name]}, columns=columns)

    def singletons(self) -> Bags:
        """Each stored row as a bag of its own, with its bag's id, task and group."""
        facts = self._taken(self.bag_index, "ids", "tasks", "groups")
        offsets = np.arange(self.n_instances + 1)
        return replace(self, offsets=offsets, totals=None, weights=None, positions=None, **facts)

    def narrowed(self) -> Bags:
        """The same bags in float32 if they are many, and that precision is enough for their distances."""
        return replace(self, blocks={view: narrowed(block) for view, block in self.blocks.items()})

    def align(self, y: Any) -> np.ndarray:
        """Put labels keyed by bag id (a mapping, or a pandas index) into the order of the bags."""
        return align_labels(y, self.ids, ids_given=self.ids_given)

    def per_bag(self, column: Any, name: str = "value") -> np.ndarray:
        """Turn one value per row, in the user's order, into one per bag; refuse a bag that disagrees."""
        values = self.to_stored_order(np.asarray(column))
        first = values[self.offsets[:-1]]
        expected = spread(first, self.offsets)
        differs = values != expected
        if differs.any():
            differs &= ~(is_missing(values) & is_missing(expected))
        if differs.any():
            cell = tuple(np.argwhere(differs)[0])
            raise InputError(
                f"Bag {quoted(self.ids[self.bag_index[cell[0]]])} has more than one {name}: "
                f"{quoted(expected[cell])} and {quoted(values[cell])}."
            )
        return first

    def to_user_order(self, values: np.ndarray) -> np.ndarray:
        """Reorder one value per stored row to the order in which the user gave the rows."""
        return values if self.positions is None else values[np.argsort(self.positions, kind="stable")]

    def to_stored_order(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `to_user_order`."""
        if values.shape[:1] != (self.n_instances,):
            raise InputError(f"Expected one value per row ({self.n_instances}), got shape {values.shape}.")
        if self.positions is None:
            return values
        stored = np.empty_like(values)
        stored[np.argsort(self.positions, kind="stable")] = values
        return stored

    def score(self, coef: np.ndarray) -> np.ndarray:
        """``X @ coef``, without widening float32 rows."""
        return self.X @ coef.astype(self.X.dtype, copy=False)

    def accumulate(self, values: np.ndarray) -> np.ndarray:
        """``X.T @ values`` for one value (or row of values) per stored row."""
        return self.X.T @ values.astype(self.X.dtype, copy=False)

    def pool(self, weights: np.ndarray | None = None) -> Matrix:
        """Each bag's mean row, or its sum of rows under `weights`."""
        if weights is None:
            weights = spread(1.0 / self.sizes, self.offsets)
        return weighted_sums(self.X, self.offsets, weights)

    def _taken(self, index: np.ndarray, *facts: str) -> dict[str, Any]:
        return {fact: getattr(self, fact)[index] for fact in facts if getattr(self, fact) is not None}

    def _with_facts(self, unit: str, **facts: Any) -> Bags:
        known: dict[str, Any] = {}
        for name, values in facts.items():
            if values is None:
                continue
            if unit == "row" and not isinstance(values, Mapping) and len(values) == self.n_instances:
                known[name] = self.per_bag(as_keys(values, self.n_instances, name, "row"), name[:-1])
            else:
                values = values if isinstance(values, list | tuple) else self.align(values)
                known[name] = as_keys(values, len(self), name, "bag")
        if "totals" in known:
            known["totals"] = known["totals"].astype(np.float64)
            check_amounts(self.ids, known["totals"], "total")
        return replace(self, **known)
