"""The tables that `bagwise predict` writes, as columns by name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.blocks import block_kind
from bagwise.core.dataset import Dataset
from bagwise.core.passes import each_part
from bagwise.workflow.columns import Columns
from bagwise.workflow.model import Model, heart_and_input
from bagwise.workflow.problems import CLASS, NUMBER, SHARES
from bagwise.workflow.subgroups import Subgroups

type Table = dict[str, np.ndarray]


def prediction_tables(
    model: Model, data: Dataset, *, instances: bool, shares: np.ndarray | None = None
) -> Iterator[tuple[Table, Table | None]]:
    """Yield a row per bag and, if wanted, a row per instance: once, or for each partition of bags on disk.

    Given the bags' known `shares`, an instance's probabilities take its own bag's into account.
    """
    known = () if shares is None else (shares,)
    ids = {name: facts for name, facts in data.row_facts.items() if data.roles.get(name) == "id"}
    row_facts = data.row_facts if instances else None
    return each_part(data.bags, _tables, *known, model=model, ids=ids, row_facts=row_facts)


def _tables(
    bags: Bags, shares: Any = None, *, model: Model, ids: Table, row_facts: Table | None
) -> tuple[Table, Table | None]:
    heart, instances = heart_and_input(model, bags)
    per_bag = {"bag": bags.ids} | ({} if bags.tasks is None else {"task": bags.tasks})
    if not bags.ids_given:  # each row is a bag, and its number alone would not say which
        per_bag |= {name: facts for name, facts in ids.items() if name not in per_bag}
    per_bag |= _bag_predictions(model, heart, instances)
    if row_facts is None:
        return per_bag, None
    parents = parent_rows(bags, instances)
    table = {"bag": bags.ids[instances.bag_index], "row": row_numbers(bags)[parents]}
    table |= {name: facts[parents] for name, facts in row_facts.items() if name not in table}
    if instances.coords is not None:
        table |= dict(zip(_coordinate_names(bags, instances), instances.coords.T, strict=False))
    table |= _instance_predictions(model, heart, instances, shares)
    return per_bag, {name: instances.to_user_order(column) for name, column in table.items()}


def _bag_predictions(model: Model, heart: Any, bags: Bags) -> Table:
    problem, columns = model.problem, model.columns
    said = problem.predict(heart, bags, columns)
    if problem is NUMBER:
        return {"prediction": said.values[:, 0]}
    if problem is SHARES:
        return _named("share", said.values, columns, columns.shown)
    if problem is CLASS:
        return {"prediction": columns.keys[said.chosen.argmax(axis=1)]} | _named(
            "probability", said.values, columns
        )
    value = "probability" if hasattr(heart, "predict_proba") else "score"
    return _named("prediction", said.chosen.astype(np.int8), columns) | _named(value, said.values, columns)


def _instance_predictions(model: Model, heart: Any, bags: Bags, shares: np.ndarray | None) -> Table:
    columns = model.columns
    if shares is None:
        values = model.problem.explain(heart, bags, columns)
    else:
        from bagwise.llp import posterior_instances

        values = bags.to_stored_order(posterior_instances(heart, bags, shares))
    if model.problem is SHARES:
        classes = columns.keys if columns.positive is None else np.array([0, 1])
        return {"prediction": classes[values.argmax(axis=1)]} | _named(
            "probability", values, columns, columns.shown
        )
    return (
        {"score": values[:, columns.shown[0]]}
        if len(columns.shown) == 1
        else _named("score", values, columns)
    )


def subgroup_table(found: Subgroups) -> Table:
    """A row per subgroup and class."""
    shown = found.columns.shown
    table = {name: np.repeat(keys, len(shown)) for name, keys in found.keys.items()}
    own = {
        "class": np.tile(found.columns.keys[shown], len(found.sizes)),
        "size": np.repeat(found.sizes, len(shown)),
    }
    for name, values in (
        ("rate", found.rates),
        ("low", found.low),
        ("high", found.high),
        ("true", found.true),
    ):
        if values is not None:
            own[name] = values[:, shown].ravel()
    return table | {f"{name}_" if name in table else name: values for name, values in own.items()}


def parent_rows(bags: Bags, instances: Bags) -> np.ndarray:
    """For each stored instance, the stored row of `bags` that it is, or that it was cut from."""
    if instances.n_instances == bags.n_instances or instances.positions is None:
        return np.arange(bags.n_instances)
    rows = np.repeat(np.arange(len(bags)), instances.sizes)  # parts of one row are adjacent
    starts = (np.diff(instances.positions, prepend=-1) != 0) | (np.diff(rows, prepend=-1) != 0)
    return np.cumsum(starts) - 1


def row_numbers(bags: Bags) -> np.ndarray:
    """Each stored row's place among the rows of the data, counting from 1."""
    return 1 + (np.arange(bags.n_instances) if bags.positions is None else bags.positions)


def instance_names(data: Dataset) -> np.ndarray | None:
    """What the file calls each stored row, if anything."""
    columns = (values for name, values in data.row_facts.items() if data.roles.get(name) == "id")
    return next((ids for ids in columns if len(set(ids.tolist())) == len(ids)), None)


def _coordinate_names(bags: Bags, instances: Bags) -> tuple[str, ...]:
    kinds = {block_kind(block) for block in bags.blocks.values()}
    if instances.coords is bags.coords or kinds <= {"numeric", "table"}:
        return "x", "y", "z"
    return ("x0", "y0", "x1", "y1") if kinds & {"image", "tensor"} else ("start", "end")


def _named(prefix: str, values: np.ndarray, columns: Columns, only: list[int] | None = None) -> Table:
    names = columns.names
    return {f"{prefix}_{names[number]}": values[:, number] for number in only or range(len(columns))}
