"""What a data set holds, before anything is fitted."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any, cast

import numpy as np
from rich.console import Group
from scipy import sparse

from bagwise.core.bags import Bags
from bagwise.core.blocks import Block, block_kind
from bagwise.core.dataset import Dataset
from bagwise.core.errors import listed
from bagwise.core.keys import sorted_codes
from bagwise.core.passes import head_of, sum_over
from bagwise.report.table import Table, flag_lines, literal, plain, written
from bagwise.workflow.columns import columns_of, targets_of
from bagwise.workflow.copies import fingerprints
from bagwise.workflow.diagnostics import Flag, check_copies, check_labels
from bagwise.workflow.forgotten_bags import forgotten_bags

_MOST_NAMES, _MOST_LABELS = 60, 25


class Overview:
    """The counts, the labels, the role of every column and the problems of a data set."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.flags = [Flag("note", "Note", note) for note in data.notes]
        self.flags += check_copies(data.bags, fingerprints(data.bags))
        if advice := forgotten_bags(data):
            self.flags.append(Flag("forgotten_bags", "No column of bags is named", advice))
        self.labels = Table("Labels", {})
        if data.y is not None and data.kind is not None:
            self.flags += check_labels(data, columns_of(data))
            self.labels = _label_table(data)

    def to_dict(self) -> dict[str, Any]:
        """Everything, in plain Python values."""
        data, bags = self.data, self.data.bags
        head = head_of(bags)
        divisions = {"tasks": bags.tasks, "groups": bags.groups, "splits": data.split}
        return plain(
            {
                "bags": len(bags),
                "instances": bags.n_instances,
                "features": bags.shape[1],
                "bag_size": {
                    "min": bags.sizes.min(),
                    "median": np.median(bags.sizes),
                    "max": bags.sizes.max(),
                },
                "weight": None if head.weights is None else sum_over(bags, _total_weight),
                "views": {name: _described(block, head is bags) for name, block in head.blocks.items()},
                **{name: sorted_codes(keys)[0] for name, keys in divisions.items() if keys is not None},
                "kind": data.kind,
                "labels": self.labels.records(),
                "roles": data.roles,
                "flags": [asdict(flag) for flag in self.flags],
            }
        )

    def to_json(self) -> str:
        """`to_dict` as JSON."""
        return json.dumps(self.to_dict(), indent=2)

    def __rich__(self) -> Group:
        facts = self.to_dict()
        size = facts["bag_size"]
        lines = {"bags": str(facts["bags"]), "instances": str(facts["instances"])}
        lines["bag size"] = f"{size['min']} to {size['max']}, median {size['median']:g}"
        if facts["weight"] is not None:
            lines["total weight"] = written(facts["weight"])
        lines |= {
            view if view == "features" else f"view {view}": text for view, text in facts["views"].items()
        }
        for name in sorted(facts.keys() & {"tasks", "groups", "splits"}):
            lines[name] = f"{len(facts[name])}: {listed(facts[name])}"
        unlabelled = "none; name the labels with --label, --proportion or --count"
        lines["kind of label"] = facts["kind"] or (unlabelled if self.data.y is None else "unclear")
        parts: list[Any] = [
            literal(f"{name:<14}", "bold") + literal(f" {text}") for name, text in lines.items()
        ]
        if self.labels.columns:
            parts += ["", self.labels.head(_MOST_LABELS, "--json has all")]
        parts += ["", self._roles(), *flag_lines(self.flags)]
        return Group(*parts, *([] if self.flags else ["", "No problems found."]))

    def _roles(self) -> Table:
        by_role: dict[str, list[str]] = {}
        for name, role in self.data.roles.items():
            by_role.setdefault(role, []).append(name)
        cells = [
            ", ".join(names if len(names) <= _MOST_NAMES else [*names[:3], "…", names[-1]])
            for names in by_role.values()
        ]
        note = (
            "--json names every column." if max(map(len, by_role.values()), default=0) > _MOST_NAMES else ""
        )
        return Table(
            "Columns", {"role": list(by_role), "count": [*map(len, by_role.values())], "names": cells}, note
        )


def _label_table(data: Dataset) -> Table:
    columns = columns_of(data)
    targets, names = targets_of(data, columns), columns.names
    if data.kind in ("number", "shares"):
        shown, names = targets[:, columns.shown], [names[column] for column in columns.shown]
        spread = {"least": shown.min(axis=0), "mean": shown.mean(axis=0), "most": shown.max(axis=0)}
        return Table("Labels", {"name": names} | spread)
    counts = {"name": names, "bags": (targets == 1).sum(axis=0)}
    if np.isnan(targets).any():
        counts["unknown"] = np.isnan(targets).sum(axis=0)
    note = "" if columns.positive is None else f"The positive class is {listed(columns.keys[columns.shown])}."
    return Table("Labels", counts, note)


def _total_weight(bags: Bags) -> float:
    return float(np.sum(cast(np.ndarray, bags.weights)))


def _described(block: Block, whole: bool) -> str:
    kind = block_kind(block)
    if not whole and kind in ("numeric", "table"):
        return f"{block.shape[1]} (on disk)"
    if kind == "table":
        missing = sum(block.null_count().row(0))
        words = sum(not dtype.is_numeric() for dtype in block.dtypes)
        return f"{block.width} ({words} of categories{f'; {missing} values missing' if missing else ''})"
    if kind != "numeric":
        return {"text": "text", "image": "photographs"}.get(kind, f"tensors of shape {block.shape[1:]}")
    if sparse.issparse(block):
        return (
            f"{block.shape[1]} (sparse numbers; {block.nnz / np.prod(block.shape, dtype=float):.2%} not zero)"
        )
    constant = int((np.fmin.reduce(block) == np.fmax.reduce(block)).sum())
    counts = {
        "constant": constant,
        "values missing": np.isnan(block).sum(),
        "infinite": np.isinf(block).sum(),
    }
    return f"{block.shape[1]} ({'; '.join(['numbers', *(f'{n} {what}' for what, n in counts.items() if n)])})"
