"""mi-SVM (Andrews, Tsochantaridis & Hofmann 2002)."""

from __future__ import annotations

import numpy as np

from bagwise.core.bags import Bags
from bagwise.core.progress import track
from bagwise.core.segments import segment_argmax
from bagwise.mil.misvm_base import AlternatingSVM, InstanceProblem, Space
from bagwise.solvers.svm import DualSolution


class InstanceMISVM(AlternatingSVM):
    """mi-SVM: every instance of a positive bag gets a label of its own, and at least one is positive.

    Starting with every instance labelled as its bag, it alternates between fitting an SVM to all instances
    and relabelling those of positive bags by their scores, until the labels stay the same. A bag scores as
    its best instance. It suits bags in which many instances show the class; for rare witnesses, use
    `BagMISVM`, which also documents the parameters. Each task gets a model of its own. With more than two
    classes, a class's bags weigh more against the rest, by the root of the ratio of their numbers.

    Examples
    --------
    >>> bags = [[[0.0], [5.0], [6.0]], [[5.5], [6.0]], [[0.0], [1.0]], [[1.0], [0.5]]]
    >>> model = InstanceMISVM().fit(bags, [1, 1, 0, 0])
    >>> (model.score_instances(bags[:1]) > 0).tolist()
    [False, True, True]
    """

    def _alternate(
        self, space: Space, bags: Bags, signs: np.ndarray, costs: np.ndarray, tasks: np.ndarray
    ) -> tuple[DualSolution, np.ndarray, int]:
        assert space is not None  # the gate lets in no bags that stay on disk
        if len(self.classes_) > 2:  # against so many negatives, the first SVM would call every instance one
            costs = costs * np.where(signs > 0, np.sqrt(costs[signs < 0].sum() / costs[signs > 0].sum()), 1)
        problem = InstanceProblem(space, bags, signs, costs, tasks)
        rows, labels = np.arange(bags.n_instances), problem.signs
        for rounds in track(range(1, self.max_iter + 1), "Relabelling instances"):  # noqa: B007
            solution, scores = problem.solve(rows, labels, self.tol)
            best = segment_argmax(scores, bags.offsets)
            relabelled = np.where(scores > 0, problem.signs, -1.0)
            relabelled[best[signs > 0]] = 1
            flipped = relabelled != labels
            if not flipped.any():
                break
            labels, problem.alpha[flipped] = relabelled, 0
        return solution, scores[best], rounds
