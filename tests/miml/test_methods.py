from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bagwise import Bags, InputError, metrics
from bagwise.datasets import make_miml
from bagwise.miml import MIMLRBF, MIMLSVM, PLSANN, AutoMIML, MIMLBoost, MIMLFast, mimlsvm
from bagwise.miml.attribution import instance_support
from bagwise.solvers.subconcept_ranking import fit_subconcepts

METHODS = [PLSANN, MIMLSVM, MIMLBoost, MIMLRBF, MIMLFast, AutoMIML]
DATA = make_miml(300, 3, 6)
TRAIN, TEST = DATA.subset(slice(200)), DATA.subset(slice(200, None))


@cache
def fitted(method):
    return method().fit(TRAIN.bags, TRAIN.y)


@pytest.mark.parametrize("method", METHODS)
def test_it_finds_the_labels_and_the_instances_that_show_them(method):
    model = fitted(method)
    assert model.score(TEST.bags, TEST.y) > 0.93
    assert metrics.hamming_loss(TEST.y, model.predict(TEST.bags)) < 0.15
    assert roc_auc_score(TEST.truth[:, None] == np.arange(3), model.score_instances(TEST.bags)) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_labels_that_never_vary_and_bags_that_never_differ(method):
    Y = np.column_stack([TRAIN.y[:40, 0], np.zeros(40), np.ones(40)])
    predicted = method().fit(TRAIN.bags[:40], Y).predict(TRAIN.bags[:40])
    np.testing.assert_array_equal(predicted[:, 1:], Y[:, 1:])
    same = [np.ones((2, 3))] * 6
    assert np.isfinite(method().fit(same, TRAIN.y[:6]).predict_proba(same)).all()


@pytest.mark.parametrize("method", [method for method in METHODS if method is not MIMLRBF])
def test_unknown_labels_are_not_read_as_absent(method):
    Y = np.where(np.random.default_rng(0).random(TRAIN.y.shape) < 0.6, np.nan, TRAIN.y)
    Y = np.column_stack([Y, np.full(len(Y), np.nan)])
    skipped, absent = (
        metrics.hamming_loss(TEST.y, method().fit(TRAIN.bags, labels).predict(TEST.bags)[:, :3])
        for labels in (Y, np.nan_to_num(Y))
    )
    assert skipped < min(absent, 0.25)


def test_mimlrbf_refuses_unknown_labels():
    with pytest.raises(InputError, match="only 0 and 1"):
        MIMLRBF().fit(TRAIN.bags, np.where(TRAIN.y == 1, 1, np.nan))


def test_mimlsvm_learns_from_the_bags_that_it_does_not_cluster(monkeypatch):
    monkeypatch.setattr(mimlsvm, "MOST_CLUSTERED", 100)
    model = MIMLSVM(C=100).fit(TRAIN.bags, TRAIN.y)
    assert len(model.medoid_ids_) == 20
    assert model.score(TRAIN.bags, TRAIN.y) > 0.99


def test_a_bag_scores_what_its_key_instance_does_in_mimlfast():
    model = fitted(MIMLFast)
    best = np.maximum.reduceat(model.score_instances(TEST.bags), TEST.bags.offsets[:-1])
    np.testing.assert_allclose(best, model.decision_function(TEST.bags))


def test_support_is_the_score_alone_plus_the_loss_without():
    bags = Bags.from_list([[[1.0], [2.0], [6.0]], [[4.0]]])
    assert instance_support(Bags.pool, bags).ravel().tolist() == pytest.approx([0, 1.5, 7.5, 4])


def test_published_plsann_has_the_papers_sizes():
    model = PLSANN.published().fit(TRAIN.bags, TRAIN.y)
    assert model.plsa_.components_.shape == (9, 7)
    assert [layer.shape for layer in model.layers_] == [(9, 10), (3, 10)]
    assert (model.codebook_.transform(TEST.bags).data % 1 == 0).all()
    assert model.score(TEST.bags, TEST.y) > 0.85


def test_topics_of_counts_are_made_of_their_labels_terms():
    rng = np.random.default_rng(0)
    Y = np.eye(4)[np.arange(80) % 4]
    model = PLSANN(n_topics=6).fit(rng.poisson(3 * Y.repeat(2, axis=1)), Y)
    assert model.codebook_ is None
    topics = model.describe_topics(top=1)
    for label in range(4):
        assert set(max(topics, key=lambda topic: topic["labels"][label])["words"]) <= {
            f"x{2 * label}",
            f"x{2 * label + 1}",
        }


def test_a_codebook_topic_shows_a_typical_instance_of_its_label():
    topic = max(fitted(PLSANN).describe_topics(), key=lambda topic: topic["labels"][0])
    centres = [TRAIN.bags.X[TRAIN.truth == label].mean(axis=0) for label in (0, 1, 2, -1)]
    assert np.linalg.norm(np.subtract(centres, topic["instance"]), axis=1).argmin() == 0


def test_mimlfast_takes_the_same_steps_on_bags_longer_than_they_are_wide():
    data = make_miml(30, 3, 6)
    settings = {"n_components": 8, "n_subconcepts": 2, "max_norm": 5, "rate": 0.001, "epochs": 2}

    def shared(copies):  # copies of an instance change no maximum
        bags = Bags.from_list([np.tile(np.maximum(rows[:4], -1) + 1, (copies, 1)) for rows in data.bags])
        return fit_subconcepts(bags.X, bags.offsets, data.y, np.random.RandomState(0), **settings)[0]

    np.testing.assert_allclose(shared(1), shared(3), atol=1e-5)
