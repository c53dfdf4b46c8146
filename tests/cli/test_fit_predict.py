from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import bagwise
from bagwise.features import TableEncoder
from bagwise.mil import BagMISVM
from bagwise.workflow.outputs import prediction_tables
from tests.cli import samples
from tests.cli.samples import KINDS

CELLS = f"{KINDS['class'][0]} --method bagmisvm"


def fit(run, kind, more=""):
    flags, method = KINDS[kind]
    return run(f"fit {flags} --method {method} -o m.bagwise {more}")


def test_predict_needs_no_flags_and_matches_columns_by_name(run):
    fit(run, "class")
    cells = samples.cells(seed=1).sample(fraction=1, shuffle=True, seed=0)
    cells.select("stain", "texture", pl.col("area").alias("AREA"), "patient").write_csv("new.csv")
    run("predict m.bagwise new.csv -o bags.parquet --instances cells.parquet")

    bags = pl.read_parquet("bags.parquet").join(cells.unique("patient"), left_on="bag", right_on="patient")
    assert len(bags) == 40
    assert (bags["prediction"] == bags["diagnosis"]).mean() > 0.9
    assert np.allclose(bags["probability_cancer"] + bags["probability_normal"], 1)
    instances = pl.read_parquet("cells.parquet")
    assert instances["bag"].to_list() == cells["patient"].to_list()
    assert instances["row"].to_list() == list(range(1, len(cells) + 1))
    assert roc_auc_score(cells["witness"], instances["score"]) > 0.99


def test_ids_come_back_as_typed_and_run_no_formula(run):
    fit(run, "class")
    assert run("predict m.bagwise new_cells.csv").table["bag"][:5].to_list() == [
        samples.SCRIPT,
        "'=1+1",
        "[bold]x[/]",
        "007",
        "7",
    ]


def test_saved_model_is_an_estimator(run):
    fit(run, "class", "--param C=0.5")
    model = bagwise.load("m.bagwise")
    data = bagwise.read("slides.csv", bag="patient", label="diagnosis", truth="witness", coords="x,y")
    assert (model.estimator.C, model.estimator.calibration_folds) == (0.5, 5)
    assert model.classes_.tolist() == ["cancer", "normal"]
    assert model.score(data.bags, data.y) > 0.9
    assert cross_val_score(model, data.bags, data.y, cv=2, scoring="roc_auc").min() > 0.9
    scores = bagwise.score_instances(model, data.bags)  # for classes_[1], as with any estimator
    assert roc_auc_score(data.truth.astype(int), -scores) > 0.99
    assert np.array_equal(scores, model.score_instances(data.bags))


def test_positive_decides_which_class_has_the_witnesses(run):
    renamed = pl.col("diagnosis").replace({"cancer": "a", "normal": "b"})
    cells = samples.cells().with_columns(renamed)
    cells.drop("witness", "x", "y").write_csv("cells.csv")
    assert "class 'a'" in fit(run, "class", "--positive a --instances i.csv").out
    assert roc_auc_score(cells["witness"], pl.read_csv("i.csv")["score"]) > 0.99
    assert "class 'b'" in fit(run, "class").out


def test_positive_among_three_classes_is_set_against_the_rest(run):
    third = pl.when(pl.col("patient").str.ends_with("3")).then(pl.lit("scar")).otherwise("diagnosis")
    pl.read_csv("cells.csv").with_columns(diagnosis=third).write_csv("cells.csv")
    fit(run, "class", "--positive cancer")
    assert set(run("predict m.bagwise cells.csv").table["prediction"]) == {"cancer", "not cancer"}
    assert run("evaluate cells.csv --model m.bagwise --json").json["verdict"]["outcome"] == "better"


def test_model_saved_from_python_is_read_by_flags(run):
    data = bagwise.read("cells.csv", bag="patient", label="diagnosis")
    model = make_pipeline(TableEncoder(), BagMISVM()).fit(data.bags, data.y)
    bagwise.save(model, "m.bagwise")
    table = run("predict m.bagwise cells.csv --bag patient --label diagnosis").table
    assert table["prediction"].to_list() == model.predict(data.bags).tolist()


def test_published_settings(run):
    run(f"fit {KINDS['class'][0]} --method MtMiAnL:published --param calibration_folds=none -o m.bagwise")
    expected = bagwise.mil.MtMiAnL.published().get_params()
    assert bagwise.load("m.bagwise").estimator.get_params() == expected


def test_number(run):
    fit(run, "number")
    predicted = run("predict m.bagwise molecules.csv").table["prediction"]
    assert np.corrcoef(predicted, samples.molecules()["activity"][::4])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("kind", "data", "truth", "label", "place"),
    [("text", "posts.csv", "posts.csv", "oil", "start"), ("photos", "photos", "photo_tags.csv", "sun", "x0")],
)
def test_labels_from_raw_files(run, kind, data, truth, label, place):
    fit(run, kind)
    bags = run(f"predict m.bagwise {data} --instances i.csv").table
    known = pl.read_csv(truth)
    known = dict(zip(known[:, 0], known[label], strict=True))
    expected = [known[name.removeprefix("'")] for name in bags["bag"]]
    assert (bags[f"prediction_{label}"].to_numpy() == expected).mean() > 0.9
    parts = pl.read_csv("i.csv")
    assert {place, f"score_{label}"} <= set(parts.columns)
    assert parts["row"].unique().sort().to_list() == list(range(1, len(bags) + 1))


def test_topics_are_shown_with_the_label_that_they_favour(run):
    settings = "--method plsann --param n_topics=3 --param words=terms"
    lines = run(f"fit {KINDS['text'][0]} {settings} -o m.bagwise").out.splitlines()
    assert any(" oil " in line and "crude" in line for line in lines)
    assert any(" grain " in line and "wheat" in line for line in lines)


def test_shares_give_classes_of_rows_and_rates_of_subgroups(run):
    voters, results = samples.voters()
    fit(run, "shares", "--by age --rates rates.csv --resamples 10 --instances posterior.csv")
    rates = pl.read_csv("rates.csv")
    true = voters.group_by("age").agg(pl.col("vote").mean()).sort("age")["vote"]
    assert np.allclose(rates["true"], true)
    assert np.allclose(rates["rate"], true, atol=0.1)
    assert (rates["low"] < rates["high"]).all()
    posterior = pl.read_csv("posterior.csv")["probability_green"].to_numpy()
    assert np.allclose(posterior.reshape(40, -1).mean(axis=1), results["green"], atol=0.02)

    voters.select("age", "income").write_csv("people.csv")
    run("predict m.bagwise people.csv --instances i.csv --by age --rates new.csv")
    assert (pl.read_csv("i.csv")["prediction"] == voters["vote"]).mean() > 0.85
    assert np.allclose(pl.read_csv("new.csv")["rate"], true, atol=0.1)


def test_target_labels_reach_a_fit_only_when_asked(run):
    def predictions(more=""):
        assert "distance between the domains" in fit(run, "transfer", more).out
        return run("predict m.bagwise target.csv").out

    hidden, used = predictions(), predictions("--use-target-labels")
    pl.read_csv("target.csv")[:, :8].write_csv("target.csv")
    assert predictions() == hidden != used


def test_failed_command_leaves_outputs_as_they_were(run, monkeypatch):
    fit(run, "class")
    Path("bags.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    def interrupted(*arguments, **options):
        yield from prediction_tables(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr("bagwise.workflow.outputs.prediction_tables", interrupted)
    run("predict m.bagwise cells.csv -o bags.csv --instances i.csv", status=130)
    run(f"fit {CELLS} --param C=-1 -o m.bagwise", status=2)
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


def test_the_names_of_rows_come_along(run):
    rows = samples.cells().with_row_index("n").with_columns(specimen=pl.format("S-{}", "n")).drop("n")
    rows.write_csv("named.csv")
    rows.tail(3).write_csv("new.csv")
    run("fit named.csv --bag patient --label diagnosis --method mtlsvm -o m.bagwise")
    run("predict m.bagwise new.csv --instances rows.csv")
    assert pl.read_csv("rows.csv")["specimen"].equals(rows["specimen"].tail(3))
    run("fit named.csv --ignore patient --label diagnosis --method mtlsvm -o m.bagwise")
    assert run("predict m.bagwise new.csv").table["specimen"].equals(rows["specimen"].tail(3))
