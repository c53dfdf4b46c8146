"""The error for a user's mistake, and helpers that word it."""

from __future__ import annotations

from collections.abc import Iterable


class InputError(ValueError):
    """The data, a file or a setting cannot be used. The message is one sentence that names the cause."""


def quoted(value: object) -> str:
    """Write an id, label or name as the user would: ``'a'`` and ``7``, never ``np.str_('a')``."""
    return repr(value.item() if hasattr(value, "item") else value)


def listed(values: Iterable[object], most: int = 5) -> str:
    """Write the first few values, and how many more there are."""
    values = list(values)
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def install_advice(extra: str) -> str:
    """How to get an extra. The path matters, since the name alone would look for bagwise on PyPI."""
    return f'run pip install ".[{extra}]" in a clone of bagwise'
