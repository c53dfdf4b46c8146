"""Fit, predict and instance scores of every estimator."""

import inspect
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.base import is_regressor

import bagwise
from benchmarks.everything.baselines import baseline_of
from benchmarks.everything.cases import LIMIT, measure
from benchmarks.everything.inputs import SHAPES, make_problem
from benchmarks.harness import print_table, timed

_ON_NUMBERS = {"bagwise.deep.AttentionMIL": "mil", "bagwise.deep.DeepLLP": "llp"}
_ON_RAW_INPUT = {
    "bagwise.deep.MtMiCNN": "mil",
    "bagwise.deep.TNet": "transfer",
    "bagwise.deep.TextCNN": "llp",
}
_COLUMNS = ["small", "large", "fit", "predict", "instance scores", "peak MB", "score"]
_measure = cache(measure)


def estimators():
    """seconds to fit and to predict as many new bags, beside a plain baseline"""
    families = _families()
    for shape in SHAPES:
        rows = (_cells(*case, shape) + _beside_baseline(*case, shape) for case in families.items())
        print_table([shape, *_COLUMNS, "baseline", "its score", "times faster, small", "large"], rows)
    print_table(["pictures, texts", *_COLUMNS], (_cells(*case, "raw") for case in _ON_RAW_INPUT.items()))
    print_table(["summary", "baseline", *SHAPES, "most MB"], (_summary(*case) for case in families.items()))


def _families():
    found = {}
    for family in ("mil", "miml", "llp", "multilabel", "transfer"):
        for name, cls in inspect.getmembers(getattr(bagwise, family), inspect.isclass):
            if hasattr(cls, "predict"):
                is_number = family == "mil" and is_regressor(cls())
                found[f"bagwise.{family}.{name}"] = "regression" if is_number else family
    return found | _ON_NUMBERS


def _cells(path, family, shape):
    if (runs := _measure(path, family, shape)) is None:
        return [_name(path), f"over {LIMIT}", *[""] * (len(_COLUMNS) - 1)]
    small, large = runs
    parts = large.fit, large.predict, large.instances
    return [_name(path), small.seconds, large.seconds, *parts, large.megabytes, large.score]


def _beside_baseline(path, family, shape):
    baseline = baseline_of(_name(path), family)
    ours, theirs = _measure(path, family, shape), _measure(baseline, family, shape)
    if theirs is None or ours is None:
        return [baseline, theirs[1].score if theirs else f"over {LIMIT} s", "", ""]
    ratios = (f"{_rounded(plain.seconds / run.seconds)}×" for plain, run in zip(theirs, ours, strict=True))
    return [baseline, theirs[1].score, *ratios]


def _summary(path, family):
    cells, peaks = [], []
    for shape in SHAPES:
        runs, ratio = _measure(path, family, shape), _beside_baseline(path, family, shape)[-1]
        cells.append(f"{_rounded(runs[1].seconds)} s ({ratio or 'timed out'})" if runs else f"over {LIMIT} s")
        peaks.append(runs[1].megabytes if runs else 0)
    return _name(path), baseline_of(_name(path), family), *cells, max(peaks)


def _rounded(value):
    return f"{float(f'{value:.2g}'):g}"


def _name(path):
    return path.rpartition(".")[2]


def one_bag():
    """milliseconds to predict one bag with a loaded linear model"""

    def row(cls, family):
        bags, y, _ = make_problem(family, "huge bags", 1)
        with TemporaryDirectory() as folder:
            bagwise.save(cls().fit(bags, y), Path(folder, "model.bagwise"))
            model = bagwise.load(Path(folder, "model.bagwise"))
        bag = [bags[0]]
        return cls.__name__, timed(lambda: [model.predict(bag) for _ in range(1000)], 3)[1]

    cases = (
        (bagwise.mil.BagMISVM, "mil"),
        (bagwise.mil.MtMiAnL, "mil"),
        (bagwise.llp.CountLikelihood, "llp"),
    )
    print_table(["", "ms"], (row(*case) for case in cases))
