"""Times one estimator or baseline on one input, in a process of its own that can be stopped."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from sklearn.metrics import accuracy_score, r2_score

import bagwise
from bagwise.metrics import average_precision
from benchmarks.everything.baselines import BASELINES
from benchmarks.everything.inputs import SHAPES, make_problem, make_raw_problem
from benchmarks.harness import timed

LIMIT = int(os.environ.get("BAGWISE_LIMIT", "60"))  # seconds for a case, at both sizes together
_MEASURES = {"mil": accuracy_score, "regression": r2_score, "llp": accuracy_score}


class Run(NamedTuple):
    """`seconds` is for fitting and then predicting new bags. A baseline's time is not split."""

    seconds: float
    score: float
    megabytes: int
    fit: float | None = None
    predict: float | None = None
    instances: float | None = None


def measure(subject, family, shape):
    """The runs on the small and the large input, of a baseline or a class's dotted name; None past LIMIT."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as pool:
        try:
            return pool.submit(_both_sizes, subject, family, shape).result(LIMIT)
        except TimeoutError:
            pool.kill_workers()
            return None


def _both_sizes(subject, family, shape):
    if shape in SHAPES:
        make = partial(make_problem, family, shape)
    else:
        make = partial(make_raw_problem, subject.rpartition(".")[2])
    run = partial(_run, subject, family, make)
    run(1)  # loads the compiled code
    return run(1), run(10)


def _run(subject, family, make, scale):
    (train, y, _), (test, _, truth) = make(scale), make(scale, seed=1)
    judge = partial(_MEASURES.get(family, average_precision), truth)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident_mb("VmRSS")
    if subject in BASELINES:
        outputs, seconds = timed(partial(BASELINES[subject], train, y, test))
        return Run(seconds, judge(outputs), _resident_mb("VmHWM") - before)
    model, fit = timed(partial(resolve_name(subject)().fit, train, y))
    method = {"mil": "predict", "regression": "predict", "llp": "predict_instances"}
    outputs, predict = timed(partial(getattr(model, method.get(family, "decision_function")), test))
    instances = timed(partial(bagwise.score_instances, model, test))[1]
    return Run(fit + predict, judge(outputs), _resident_mb("VmHWM") - before, fit, predict, instances)


def _resident_mb(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) // 1000
