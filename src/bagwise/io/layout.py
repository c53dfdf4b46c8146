"""Records how a file was read, and finds the same roles in another file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from bagwise.core.bags import Bags
from bagwise.core.blocks import block_kind
from bagwise.core.dataset import Dataset
from bagwise.core.errors import InputError, listed
from bagwise.io.features import Features
from bagwise.io.grouping import Roles
from bagwise.io.options import TARGET_ROLES, ReadOptions
from bagwise.io.source import Source, is_position
from bagwise.io.spellings import categories_in

type Layout = Mapping[str, Any]


def describe_roles(
    source: Source, data: Dataset, roles: Roles, columns: list[str], options: ReadOptions
) -> dict[str, Any]:
    """One half of a layout, which holds only values that JSON can: the roles, classes and tasks."""
    known: dict[str, Any] = {"label_names": list(data.label_names)}
    if data.kind == "class" and data.y is not None:
        known["classes"] = np.unique(data.y).tolist()
    if data.bags.tasks is not None:
        known["task"] = np.unique(data.bags.tasks).tolist()
    return {
        "kind": data.kind,
        "roles": {role: names for role, names in roles.items() if names},
        "options": {"header": options.header, "transpose": options.transpose},
        "columns": [name for name in columns if name not in source.elsewhere] if not source.blocks else [],
        "known": known,
    }


def describe_features(
    source: Source, bags: Bags, roles: Roles, features: Features, views: list[str]
) -> dict[str, Any]:
    """The other half: the table's features, and the file's own blocks, which are the first views."""
    categories = [name for name, cells in features.columns.items() if cells.dtype == pl.String]
    exact = [
        name for name in categories if name in roles["category"] or source.table[name].dtype != pl.String
    ]
    return {
        "named": source.named,
        "features": list(features.columns),
        "categories": {name: categories_in(source, name, exact=name in exact) for name in categories},
        "exact": exact,
        "ids": [name for name, reason in features.left_out.items() if reason == "id"],
        "blocks": {
            view: {
                "kind": block_kind(block),
                "shape": list(block.shape[1:]),
                "names": list(bags.columns.get(own, ())),
            }
            for view, (own, block) in zip(views, bags.blocks.items(), strict=False)
        },
    }


def expected_options(layout: Layout, options: ReadOptions) -> ReadOptions:
    """The options with which to open another file. The names of the columns help to find its header."""
    expected = layout["roles"] | layout["options"] | {"category": list(layout["categories"])}
    expected["feature"] = [*layout["features"], *layout["roles"].get("feature", ())]
    if options.target:
        expected = {role: names for role, names in expected.items() if role not in TARGET_ROLES}
    return options.but({name: value for name, value in expected.items() if getattr(options, name) is None})


def aligned(source: Source, layout: Layout) -> Source:
    """Where either table has no header, name the new one's columns by position."""
    columns, roles = layout["columns"], layout["roles"]
    if source.blocks or source.defaults.get("bag") or not columns or (source.named and layout["named"]):
        return source
    targets = {name for role in (*TARGET_ROLES, "truth") for name in roles.get(role, ())}
    for absent in (set(), targets, targets | set(roles.get("bag", ()))):
        names = [name for name in columns if name not in absent]
        if len(names) == source.table.width:
            if source.named or layout["named"]:
                source.notes.append(
                    "One of the files has no header, so the columns were matched by position."
                )
            table = source.table.clone()
            table.columns = names
            return replace(source, table=table, order=None, named=True, defaults={}, spare=set(), facts=())
    raise InputError(
        f"{source.name} has {source.table.width} columns and the training file had {len(columns)}, which "
        "cannot be matched, as one of them has no header."
    )


def options_like(source: Source, layout: Layout, options: ReadOptions, *, labels: bool) -> ReadOptions:
    """Add the layout's roles to the user's options, but for those that this file may do without."""
    if layout["roles"].get("bag") == ["file"] and source.table.width == len(layout["features"]):
        source.add_file_name()  # one table of a folder, where each is a bag
    needed = {"text", "task", "composition"} | ({"bag"} if layout["kind"] != "shares" else set())
    changes: dict[str, Any] = {}
    for role, names in layout["roles"].items():
        overridden = options.target if role in TARGET_ROLES else getattr(options, role)
        if overridden is not None or role in ("feature", "category", "split"):
            continue
        absent = [name for name in names if not _has(source, layout, name)]
        if not absent or role == "ignore":
            changes[role] = [name for name in names if name not in absent]
        elif (role in needed and not source.defaults.get(role)) or (
            labels and role in TARGET_ROLES and absent != names
        ):
            raise InputError(
                f"{source.name} has no column {listed(absent)}, which the model reads as --{role}; "
                f"if it has another name here, give that with --{role}."
            )
    options = options.but(changes)
    loose_rows = "bag" in layout["roles"] and options.bag is None and not source.defaults.get("bag")
    if labels and not loose_rows:
        return replace(
            options, kind=options.kind or (layout["kind"] if options.target in (None, "label") else None)
        )
    source.spare |= {name for role in TARGET_ROLES for name in source.find(getattr(options, role)) or ()}
    source.spare |= set(source.defaults.pop("label", ()))
    return options.but(
        dict.fromkeys((*TARGET_ROLES, "positive", "total")) if loose_rows else dict.fromkeys(TARGET_ROLES)
    )


def _has(source: Source, layout: Layout, name: str) -> bool:
    """A position means the same column only in a file of the same form."""
    if is_position(name) and (layout["blocks"] or name not in source.names):
        both_matrices = bool(layout["blocks"] and source.blocks) and source.order is None
        return both_matrices and source.find([name]) is not None
    return source.find([name]) is not None
