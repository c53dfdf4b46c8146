from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.svm import SVC

from bagwise import Bags, InputError
from bagwise.core.partitioned import PartitionedBags
from bagwise.core.segments import segment_argmax
from bagwise.datasets import make_rare_witness_bags
from bagwise.mil import BagMISVM, InstanceMISVM, MtLSVM, MtMiAnL, misvm_base, svm_base


def witnesses(seed=0, n_bags=80, shift=1.5):
    return make_rare_witness_bags(n_bags, 6, 8, n_informative=4, shift=shift, random_state=seed)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("cls", [BagMISVM, InstanceMISVM])
def test_the_result_is_libsvms_fit_to_its_own_choice_of_examples(cls, kernel):
    data = witnesses()
    bags, positive = data.bags, data.y[data.bags.bag_index] == 1
    scores = cls(kernel=kernel, C=2, gamma=0.1, tol=1e-7).fit(bags, data.y).score_instances(bags)
    best = np.isin(np.arange(len(scores)), segment_argmax(scores, bags.offsets))
    used = ~positive | best if cls is BagMISVM else np.ones(len(scores), bool)
    labels = positive & (best | (scores > 0))
    svc = SVC(kernel=kernel, C=2, gamma=0.1, tol=1e-7).fit(bags.X[used], labels[used])
    np.testing.assert_allclose(scores, svc.decision_function(bags.X), atol=2e-3)


def test_landmarks_still_find_the_witnesses(monkeypatch):
    monkeypatch.setattr(misvm_base, "MOST_EXACT_INSTANCES", 100)
    train, test = witnesses(0, 200, 2.0), witnesses(1, 200, 2.0)
    model = BagMISVM(kernel="rbf", n_landmarks=60).fit(train.bags, train.y)
    assert model.basis_.shape[0] <= 60
    assert roc_auc_score(test.truth, model.score_instances(test.bags)) > 0.97


def test_tasks_with_opposite_labels_get_their_own_models():
    data = witnesses(shift=3.0)
    bags = Bags.from_list([*data.bags, *(-bag for bag in data.bags)], tasks=np.repeat(["up", "down"], 80))
    model = BagMISVM().fit(bags, np.tile(data.y, 2))
    assert model.score(bags, np.tile(data.y, 2)) > 0.95
    assert model.coef_[0] @ model.coef_[1] < 0


@pytest.mark.parametrize("cls", [BagMISVM, InstanceMISVM, MtLSVM, MtMiAnL])
def test_a_heavier_class_is_predicted_more_often(cls):
    train, test = witnesses(0, shift=0.7), witnesses(1, 300, shift=0.7)
    rates = [cls(class_weight={c: 8}).fit(train.bags, train.y).predict(test.bags).mean() for c in (0, 1)]
    assert rates[0] + 0.2 < rates[1]


def test_held_out_calibration_notices_that_a_model_learned_nothing():
    train, test = witnesses(0, 300, shift=0.0), witnesses(1, 300, shift=0.0)
    model = BagMISVM(kernel="rbf", calibration_folds=5).fit(train.bags, train.y)
    assert log_loss(test.y, model.predict_proba(test.bags)) < 0.72


@pytest.mark.parametrize("setting", [{"C": -1}, {"C": "big"}, {"kernel": "poly"}, {"class_weight": {5: 1}}])
def test_a_bad_setting_is_named(setting):
    data = witnesses()
    with pytest.raises(InputError, match=next(iter(setting))):
        BagMISVM(**setting).fit(data.bags, data.y)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    "model", [BagMISVM(tol=1e-6, n_landmarks=50), MtMiAnL(n_landmarks=50), MtLSVM()], ids=repr
)
def test_partitions_give_the_same_model(model, kernel, monkeypatch):
    monkeypatch.setattr(misvm_base, "MOST_EXACT_INSTANCES", 100)
    monkeypatch.setattr(svm_base, "LEAST_SAMPLE", 100)
    data, order = witnesses(n_bags=600), np.random.default_rng(0).permutation(600)
    bags = replace(data.bags, tasks=np.arange(600) % 2)
    model = clone(model).set_params(kernel=kernel)
    expected = model.fit(bags[order], data.y[order]).score_instances(bags)
    parts = PartitionedBags.of(bags, 3)
    np.testing.assert_allclose(
        model.fit(parts[order], data.y[order]).score_instances(parts), expected, atol=2e-3
    )


def test_one_of_many_classes_is_not_given_up():
    rng = np.random.default_rng(0)
    y, X = np.arange(400) % 8, rng.normal(size=(400, 5, 8))
    X[np.arange(400), 0, y] += 3.5
    assert np.linalg.norm(InstanceMISVM().fit(list(X), y).coef_, axis=-1).min() > 0.1
