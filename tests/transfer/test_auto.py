import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bagwise
from bagwise import Bags
from bagwise.datasets.domains import make_domains
from bagwise.transfer import AutoTransfer, DomainEncoder, NoTransfer, stack_domains
from bagwise.transfer.label_shift import correct_scores


def fits(**shifts):
    *given, Y_target = make_domains(500, 400, n_features=20, **shifts)
    models = [cls().fit(*stack_domains(*given)) for cls in (AutoTransfer, NoTransfer)]
    return models, given, Y_target


def test_it_finds_the_targets_label_frequencies():
    (auto, plain), (_, Y_source, X_target), Y_target = fits(shift=0, label_shift=1.5, signal=2.5)
    truth = Y_target.mean(axis=0)
    assert np.abs(auto.label_frequencies_ - truth).max() < 0.4 * np.abs(Y_source.mean(axis=0) - truth).max()
    assert auto.score(X_target, Y_target) > plain.score(X_target, Y_target) + 0.01
    assert auto.predict_proba(X_target).mean() == pytest.approx(auto.label_frequencies_.mean())


def test_it_undoes_part_of_a_large_offset():
    (auto, plain), (_, _, X_target), Y_target = fits(shift=3, label_shift=0)
    assert auto.score(X_target, Y_target) > plain.score(X_target, Y_target) + 0.01


def test_it_does_no_harm_where_the_domains_are_alike():
    (auto, plain), (_, _, X_target), Y_target = fits(shift=0, label_shift=0)
    assert auto.score(X_target, Y_target) > plain.score(X_target, Y_target) - 0.01
    assert len(auto.leaderboard_) == 4
    assert sum(row["weight"] for row in auto.leaderboard_) == 1


@pytest.mark.parametrize(("rate", "drift", "shift"), [(0.6, 0.0, 0.0), (0.2, 1.5, 2.0)])
def test_the_correction_tells_a_new_frequency_from_a_drift(rate, drift, shift):
    rng = np.random.default_rng(0)
    Y, truth = ((rng.random((4000, 1)) < share).astype(float) for share in (0.2, rate))
    held_out, scores = (3 * labels + rng.normal(size=(4000, 1)) for labels in (Y, truth))
    found = correct_scores(held_out, Y, scores + drift, np.full_like(truth, np.nan), shift)
    assert found.frequencies[0] == pytest.approx(rate, abs=0.03)


def test_threads_change_nothing():
    X, Y = stack_domains(*make_domains(60, 30)[:3])
    np.testing.assert_allclose(AutoTransfer(n_jobs=2).fit(X, Y).coef_, AutoTransfer().fit(X, Y).coef_)


def test_no_time_means_no_alignment():
    model = AutoTransfer(time_limit=0).fit(*stack_domains(*make_domains(60, 30)[:3]))
    assert [row["model"] for row in model.leaderboard_] == ["no alignment"]
    assert model.distance_after_ == model.distance_before_


def test_raw_tables_with_text_survive_a_model_file(tmp_path):
    rng = np.random.default_rng(0)
    Y = rng.integers(0, 2, (90, 3))
    table = pd.DataFrame(
        {"size": 1e6 * (Y[:, 0] + 0.1 * rng.normal(size=90)), "kind": np.array(["a", "b"])[Y[:, 1]]}
    )
    table.loc[3, "size"] = np.nan
    texts = [
        f"a {'wet' if y else 'dry'} day in {'town' if row < 60 else 'port'}" for row, y in enumerate(Y[:, 2])
    ]
    bags = Bags.of_single_rows({"table": table, "note": texts})
    model = AutoTransfer().fit(*stack_domains(bags[:60], Y[:60], bags[60:]))
    bagwise.save(model, tmp_path / "model.bagwise")
    assert (bagwise.load(tmp_path / "model.bagwise").predict(bags[60:]) == Y[60:]).mean() > 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_encoder_suits_the_scaling_to_the_numbers(form):
    counts = np.random.default_rng(0).poisson(np.linspace(0.2, 3, 120), (50, 120)).astype(float)
    unit = counts / np.linalg.norm(counts, axis=1, keepdims=True)
    weighted, kept, standardised = (
        sparse.csr_array(DomainEncoder().fit_transform(form(X)).X).toarray()
        for X in (counts, unit, counts + 0.5)
    )
    assert np.ptp(np.linalg.norm(weighted, axis=1)) < 1e-9
    np.testing.assert_allclose(kept / kept.max(), unit / unit.max())
    assert np.ptp(standardised.std(axis=0)) < 1e-9


def test_rare_terms_are_not_blown_up():
    rng = np.random.default_rng(0)
    Y = np.eye(2)[np.arange(300) % 2]
    X = sparse.hstack(
        [Y * rng.uniform(0.5, 2, Y.shape), sparse.random_array((300, 5000), density=0.005, rng=rng)]
    ).tocsr()
    assert NoTransfer().fit(*stack_domains(X[:200], Y[:200], X[200:])).score(X[200:], Y[200:]) > 0.98
