"""Cross-validated accuracy on public data. Every method of a table sees the same folds."""

import numpy as np

from bagwise import mil
from bagwise.model_selection import BagKFold
from benchmarks.harness import print_table
from benchmarks.mil import baselines, data

SEEDS = (0, 1, 2)


def auto(train, y, test):
    model = mil.AutoMILRegressor() if y.dtype.kind == "f" else mil.AutoMIL()
    return model.fit(train, y).predict(test)


def on_standardised(model):
    def predict(train, y, test):
        train, test = baselines.standardised(train, test)
        return model.fit(train, y).predict(test)

    return predict


RIVALS = {
    "AutoMIL": auto,
    "statistics + ExtraTrees": baselines.extra_trees,
    "set kernel + SVC": baselines.set_kernel,
}
COLLECTIONS = {
    "Mutagenesis": data.load_mutagenesis,
    "UCSB breast": data.load_breast,
    "Newsgroups-MIL": data.load_newsgroups,
    "Birds HJA": data.load_birds,
}


def accuracy(predict, bags, y, seeds=SEEDS):
    folds = [fold for seed in seeds for fold in BagKFold(10, random_state=seed).split(bags, y)]
    return np.concatenate(
        [predict(bags[train], y[train], bags[test]) == y[test] for train, test in folds]
    ).mean()


def classic():
    """AutoMIL and the plain baselines on the five classic sets (10-fold, seeds 0-2)."""
    _classic_table(RIVALS)


def methods():
    """The named methods, with their defaults, on the same folds and standardised features."""
    models = [
        mil.SetKernelSVM(),
        mil.SetKernelSVM(kernel="migraph"),
        mil.MILES(),
        mil.MIBoost(),
        *(mil.CitationKNN(distance=kind) for kind in ("average", "minimal", "maximal")),
        mil.EMDD(),
        mil.DiverseDensity(),
    ]
    _classic_table({f"`{model}`": on_standardised(model) for model in models})


def held_out():
    """Collections on which no default was chosen. The two large ones have one seed a task."""

    def row(name, tasks):
        runs = [(*task, SEEDS if len(tasks) <= 2 else [SEEDS[n % 3]]) for n, task in enumerate(tasks)]
        scores = [np.mean([accuracy(predict, *run) for run in runs]) for predict in RIVALS.values()]
        return [name, len(tasks), *scores]

    print_table(["collection", "tasks", *RIVALS], (row(name, load()) for name, load in COLLECTIONS.items()))


def _classic_table(predictors):
    def row(name, predict):
        scores = [accuracy(predict, *data.load_classic(classic_set)) for classic_set in data.CLASSIC]
        return [name, *scores, np.mean(scores)]

    print_table(["method", *data.CLASSIC, "mean"], (row(*item) for item in predictors.items()))
