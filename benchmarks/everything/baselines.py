"""The plain baseline of each estimator: the same method where there is one, else the best for its problem.

Each is ``f(train, y, test)``, and returns what `benchmarks.everything.cases` scores.
"""

from functools import partial

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

from benchmarks.llp.baselines import alter_psvm, count_likelihood
from benchmarks.mil.baselines import citation_knn, extra_trees, miles, set_kernel
from benchmarks.miml.baselines import SetKernelSVC
from benchmarks.svm.loops import fit_bag_loop, fit_instance_loop, score_loop


def _each_class(score, train, y, test):
    """The best class under a method for two classes. `y` holds classes or shares."""
    targets = (np.eye(y.max() + 1)[y] if y.ndim == 1 else y).T
    if len(targets) == 2:
        return (score(train, targets[1], test) > 0).astype(int)
    return np.argmax([score(train, target, test) for target in targets], axis=0)


def _looped(fit, train, y, test):
    return score_loop(fit(LinearSVC(C=0.01), train, y), test)


def _set_kernel_per_label(train, Y, test):
    return SetKernelSVC().fit(train, Y).decision_function(test)


def _svc_per_label(train, Y, test):
    known = ~np.isnan(Y[:, 0])
    return OneVsRestClassifier(SVC()).fit(train.X[known], Y[known]).decision_function(test.X)


BASELINES = {
    "extra trees": partial(extra_trees, n_jobs=-1),
    "MI-SVM loop": partial(_each_class, partial(_looped, fit_bag_loop)),
    "mi-SVM loop": partial(_each_class, partial(_looped, fit_instance_loop)),
    "NumPy set kernel": set_kernel,
    "NumPy MILES": miles,
    "NumPy Citation-kNN": citation_knn,
    "set kernel per label": _set_kernel_per_label,
    "NumPy count likelihood": partial(_each_class, count_likelihood),
    "3 alter-pSVM loops": partial(_each_class, partial(alter_psvm, n_runs=3)),
    "5 alter-pSVM loops": partial(_each_class, partial(alter_psvm, n_runs=5)),
    "SVC per label": _svc_per_label,
}

_OF_FAMILY = {
    "mil": "extra trees",
    "regression": "extra trees",
    "miml": "set kernel per label",
    "llp": "NumPy count likelihood",
    "multilabel": "SVC per label",
    "transfer": "SVC per label",
}
_OF_METHOD = {
    "BagMISVM": "MI-SVM loop",
    "InstanceMISVM": "mi-SVM loop",
    "SetKernelSVM": "NumPy set kernel",
    "MILES": "NumPy MILES",
    "CitationKNN": "NumPy Citation-kNN",
    "AlterPSVM": "3 alter-pSVM loops",  # as many runs as each makes by default
    "ConvPSVM": "3 alter-pSVM loops",
    "BaggedPSVM": "5 alter-pSVM loops",
    "BoostedPSVM": "5 alter-pSVM loops",
}


def baseline_of(name, family):
    """The key in `BASELINES` for the estimator of this name."""
    return _OF_METHOD.get(name, _OF_FAMILY[family])
