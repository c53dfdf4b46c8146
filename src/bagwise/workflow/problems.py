"""All that differs between the five kinds of problem, one record each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.dataset import Dataset
from bagwise.core.errors import InputError
from bagwise.workflow import measures, predictions
from bagwise.workflow.columns import Columns, labels_of
from bagwise.workflow.measures import Measure


@dataclass(frozen=True)
class Problem:
    """A kind of problem.

    Attributes
    ----------
    methods : dict
        The module of each method, by class name. The first method is the default.
    predict, explain : callable
        A fitted model's predictions for bags, and its values for their instances.
    measures : tuple of Measure
        The verdict rests on the first. `truth_measure` joins them where true instance classes are known.
    baseline : str
        What the trivial baseline says. It predicts the mean of the known targets, and `choose` turns that
        into a decision.
    rival : str or None
        A method that is always shown as a second baseline.
    """

    name: str
    title: str
    methods: dict[str, str]
    predict: Callable[[Any, Bags, Columns], predictions.Predictions]
    explain: Callable[[Any, Bags, Columns], np.ndarray]
    measures: tuple[Measure, ...]
    baseline: str
    choose: Callable[[np.ndarray], np.ndarray]
    truth_measure: Measure | None = None
    rival: str | None = None

    def __reduce__(self) -> str:
        return self.name.upper()  # on a Dask worker it is that process's own record

    @property
    def decides(self) -> bool:
        """Whether a prediction is a choice of classes or labels, and not an amount."""
        return self.predict is not predictions.predict_amounts


def _from(module: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), f"bagwise.{module}")


_MIML = _from("miml", "AutoMIML PLSANN MIMLSVM MIMLBoost MIMLRBF MIMLFast") | _from(
    "deep", "AttentionMIL MtMiCNN"
)

CLASS = Problem(
    name="class",
    title="one class per bag",
    methods=_from("mil", "AutoMIL MtMiAnL MtLSVM BagMISVM InstanceMISVM DiverseDensity EMDD CitationKNN")
    | _from("mil", "MIBoost SetKernelSVM MILES")
    | _MIML,
    predict=predictions.predict_classes,
    explain=predictions.class_evidence,
    measures=(measures.ACCURACY, measures.BALANCED_ACCURACY, measures.ROC_AUC),
    baseline="always the commonest class",
    choose=lambda means: np.eye(means.shape[1])[means.argmax(axis=1)],
    truth_measure=measures.WITNESS_FOUND,
)
NUMBER = Problem(
    name="number",
    title="one number per bag",
    methods=_from("mil", "AutoMILRegressor"),
    predict=predictions.predict_amounts,
    explain=predictions.instance_evidence,
    measures=(measures.RMSE, measures.MAE, measures.R2),
    baseline="always the mean",
    choose=lambda means: means,
)
LABELS = Problem(
    name="labels",
    title="several labels per bag",
    methods=_MIML | _from("multilabel.mlsvm", "MLSVM") | _from("multilabel.ranksvm", "RankSVM"),
    predict=predictions.predict_labels,
    explain=predictions.instance_evidence,
    measures=(
        measures.AVERAGE_PRECISION,
        measures.MACRO_PRECISION,
        measures.HAMMING_LOSS,
        measures.ONE_ERROR,
        measures.COVERAGE,
        measures.RANKING_LOSS,
    ),
    baseline="always the commonest labels",
    choose=lambda means: (means > 0.5).astype(np.float64),
)
SHARES = replace(
    NUMBER,
    name="shares",
    title="the share of each class per bag",
    methods=_from("llp", "AutoLLP CountLikelihood ULPIMVL InvCal MeanMap")
    | _from("llp", "AlterPSVM ConvPSVM BoostedPSVM BaggedPSVM")
    | _from("deep", "DeepLLP TextCNN"),
    explain=predictions.instance_probabilities,
    baseline="every bag has the overall share",
    truth_measure=measures.INSTANCE_ACCURACY,
)
TRANSFER = replace(
    LABELS,
    name="transfer",
    title="labels for another domain",
    methods=_from("transfer", "AutoTransfer JMLTL MMLTL SMLTL NoTransfer") | _from("deep", "TNet"),
    rival="NoTransfer",
)

PROBLEMS = {problem.name: problem for problem in (CLASS, NUMBER, LABELS, SHARES, TRANSFER)}


def problem_of(data: Dataset, target: Dataset | None = None) -> Problem:
    """The problem that a labelled data set poses, perhaps as the source for a `target` domain."""
    labels_of(data)
    if target is not None and data.kind != "labels":
        raise InputError("Transfer to a target needs labels of 0 and 1; name their columns as --label A,B,C.")
    return PROBLEMS[str(data.kind)] if target is None else TRANSFER
