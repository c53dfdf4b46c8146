"""Turns scores into probabilities without changing which class wins."""

from __future__ import annotations

import numpy as np

_LEAST_SHARPNESS = 0.01  # in units of the scores' spread; above 0, so that probabilities keep the ranking


def probabilities(logits: np.ndarray) -> np.ndarray:
    """One column per class, from log-odds of shape (n,) or logits of shape (n, n_classes)."""
    # With the classes as rows, NumPy's loops run along the long side.
    odds = np.array([np.zeros(len(logits)), logits] if logits.ndim == 1 else logits.T, np.float64, order="C")
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return np.ascontiguousarray(odds.T)


def fit_sharpness(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The factor on `scores` whose softmax best predicts `codes`.

    Targets are smoothed as in Platt (1999), so the factor stays finite on separable scores.
    """
    logits = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
    logits = logits - logits.mean(axis=1, keepdims=True, dtype=np.float64)
    unit = np.abs(logits).mean()
    if unit == 0:
        return 1.0
    logits = logits.T / unit
    share = np.full(len(codes), 1 / len(codes)) if weights is None else weights / weights.sum()
    n_classes = len(logits)
    doubt = n_classes / (np.bincount(codes)[codes] + n_classes)
    wanted = share @ ((1 - doubt) * logits[codes, np.arange(len(codes))])

    # The expected logit is increasing and mostly concave in the factor, so Newton's method climbs from 0.
    factor = 0.0
    for _ in range(50):
        odds = np.exp(factor * (logits - logits.max(axis=0)))
        odds /= odds.sum(axis=0)
        mean = (odds * logits).sum(axis=0)
        step = (wanted - share @ mean) / max(share @ ((odds * logits**2).sum(axis=0) - mean**2), 1e-12)
        factor = float(np.clip(factor + step, max(factor / 2, _LEAST_SHARPNESS), 4 * factor + 1))
        if abs(step) < 1e-4 * factor or factor == _LEAST_SHARPNESS:
            break
    return float(factor / unit)
