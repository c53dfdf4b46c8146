"""Chooses MtMiAnL's open settings by cross-validation on the training bags."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from bagwise.core.calibration import fit_sharpness, probabilities
from bagwise.core.progress import track
from bagwise.core.threads import map_on_threads
from bagwise.mil.reweighting import Reweighting, Setting
from bagwise.model_selection.folds import Fold

# The field that each stage varies, and whether it runs the best number of rounds so far or all of them.
_STAGES = (("mu", "best"), ("C", "best"), ("reweighting", "all"), ("margin", "best"), ("C", "best"))
_SEARCH_TOL = 0.01
_MANY_BAGS = 1000
_ROUND_PRICE = 0.005  # log loss that each further round must save, since the best of many is partly luck


class SettingSearch:
    """A coordinate search over `options`, the values to try for each field of `Setting`, first ones first.

    One run of the rounds scores every pooling and every number of rounds, so those come almost free.
    """

    def __init__(
        self,
        fitter: Reweighting,
        signs: np.ndarray,
        codes: np.ndarray,
        folds: list[Fold],
        options: dict[str, Any],
    ) -> None:
        self._fitter, self._signs, self._codes, self._folds, self._options = (
            fitter,
            signs,
            codes,
            folds,
            options,
        )
        self._results: dict[Setting, tuple[float, np.ndarray]] = {}

    def run(self) -> tuple[Setting, np.ndarray]:
        """Return the setting with the least held-out log loss, and its held-out scores."""
        options = self._options
        best = Setting(**{name: values[0] for name, values in options.items()})
        for name, rounds in track(_STAGES, "Choosing settings"):
            most_rounds = best.max_rounds if rounds == "best" else max(options["max_rounds"])
            self._vary(replace(best, max_rounds=most_rounds), name)
            best = min(self._results, key=lambda setting: self._results[setting][0])
        return best, self._results[best][1]

    def _vary(self, setting: Setting, name: str) -> None:
        """Try each value of a field. On many bags the loss is smooth in C, so stop each way once it rises."""
        values, now = self._options[name], getattr(setting, name)
        if name != "C" or len(self._codes) < _MANY_BAGS:
            for value in values:
                self._evaluate(replace(setting, **{name: value}))
            return
        for side in (sorted(C for C in values if now >= C)[::-1], sorted(C for C in values if now <= C)):
            least = np.inf
            for C in side:
                self._evaluate(replace(setting, C=C))
                loss = min(
                    self._results[replace(setting, C=C, pooling=p)][0] for p in self._options["pooling"]
                )
                if loss >= least:
                    break
                least = loss

    def _evaluate(self, longest: Setting) -> None:
        if longest in self._results:
            return
        fitter = self._fitter
        lengths = [rounds for rounds in self._options["max_rounds"] if rounds <= longest.max_rounds]
        variants = list(product(self._options["pooling"], lengths))
        held_out = np.empty((len(variants), len(self._codes), len(self._signs)))

        def hold_out(job: tuple[tuple[int, np.ndarray], Fold]) -> None:
            (column, signs), (train, test) = job
            pending = dict(enumerate(variants))
            for number, fitted in enumerate(fitter.rounds(signs, train, longest, _SEARCH_TOL), start=1):
                for place, (pooling, length) in list(pending.items()):
                    if length == number:
                        held_out[place, test, column] = fitter.decide(fitted, signs, train, pooling)[1][test]
                        del pending[place]
            for place, (pooling, _) in pending.items():  # the rounds stopped by themselves
                held_out[place, test, column] = fitter.decide(fitted, signs, train, pooling)[1][test]

        jobs = list(product(enumerate(self._signs), self._folds))
        map_on_threads(hold_out, jobs, worthwhile=len(self._codes) >= _MANY_BAGS)
        for (pooling, length), scores in zip(variants, held_out, strict=True):
            scores = scores[:, 0] if len(self._signs) == 1 else scores
            loss = self._log_loss(scores) + _ROUND_PRICE * np.log2(length)
            self._results[replace(longest, pooling=pooling, max_rounds=length)] = loss, scores

    def _log_loss(self, scores: np.ndarray) -> float:
        codes, weights = self._codes, self._fitter.costs
        chances = probabilities(scores * fit_sharpness(scores, codes, weights))[np.arange(len(codes)), codes]
        return float(np.average(-np.log(chances + 1e-12), weights=weights))
