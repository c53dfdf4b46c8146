from pathlib import Path

import polars as pl
import pytest

from tests.cli.samples import KINDS

CELLS = KINDS["class"][0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("info absent.csv", "absent.csv"),
        ("evaluat cells.csv", "evaluate"),
        (f"evaluate {CELLS} --cv many", "--cv"),
        (f"evaluate {CELLS} --cv 1", "at least 2"),
        (f"evaluate {CELLS} --cv 99", "40 bags"),
        (f"fit {CELLS}", "--output"),
        ("evaluate cells.csv --bag patient", "--label"),
        ("evaluate cells.csv --bag patient --label sick", "sick"),
        ("evaluate cells.csv --bag patient --label stain", "more than one"),
        ("evaluate cells.csv --label diagnosis", "--bag patient"),
        (f"evaluate {CELLS} --method mtmian", "did you mean MtMiAnL?"),
        (f"evaluate {CELLS} --method mi-svm", "BagMISVM (MI-SVM) or InstanceMISVM"),
        (f"evaluate {CELLS} --method invcal", "choose from AutoMIL"),
        (f"evaluate {CELLS} --method miles:published", "NAME:published"),
        (f"evaluate {CELLS} --method mtlsvm --param c=1", "no setting 'c'"),
        (f"evaluate {CELLS} --method mtlsvm --param C=big", "C must be"),
        (f"evaluate {CELLS} --param C", "KEY=VALUE"),
        (f"evaluate {CELLS} --cv 3 --split stain", "only one of --cv and --split"),
        (f"evaluate {CELLS} --model m.bagwise --method miles", "only one of --model and --method"),
        (f"evaluate {CELLS} --by stain", "for shares"),
        (f"evaluate {CELLS} --encoder resnet18", "photographs or text"),
        (f"evaluate {CELLS} --use-target-labels", "--target"),
        (f"evaluate {CELLS} --report nowhere/report.html", "does not exist"),
        (f"evaluate {CELLS} --report cells.csv", "also an input"),
        (f"fit {CELLS} --method miles,mtlsvm -o m.bagwise", "one method"),
        (f"fit {CELLS} -o ./cells.csv", "also an input"),
        (f"fit {CELLS} -o m.bagwise --instances i.xlsx", ".xlsx"),
        (f"fit {KINDS['shares'][0]} -o results.csv", "also an input"),
        (f"fit {KINDS['shares'][0]} -o m.bagwise --rates r.csv", "--by"),
        (f"fit {KINDS['transfer'][0]} -o target.csv", "also an input"),
        ("fit source.csv --label 8:10 --target cells.csv -o m.bagwise", "'f0'"),
        ("predict cells.csv cells.csv", "not a bagwise model"),
    ],
)
def test_mistake_is_one_sentence(run, line, words):
    outcome = run(line, status=2)
    assert not outcome.out
    assert outcome.err.startswith("Error: ") and outcome.err.count("\n") == 1
    assert words in outcome.err


def test_mistakes_with_a_saved_model(run):
    run(f"fit {CELLS} --method mtlsvm -o m.bagwise")
    cells = pl.read_csv("cells.csv")
    cells.drop("texture").write_csv("short.csv")
    cells.drop("diagnosis").write_csv("unlabelled.csv")
    cells.with_columns(pl.col("diagnosis").replace("normal", "scar")).write_csv("other.csv")
    Path("cut.bagwise").write_bytes(Path("m.bagwise").read_bytes()[:-200])
    for line, words in {
        "predict m.bagwise short.csv": "'texture'",
        "predict m.bagwise cells.csv -o m.bagwise": "also an input",
        "predict cut.bagwise cells.csv": "cut.bagwise",
        "evaluate unlabelled.csv --model m.bagwise": "no labels",
        "evaluate other.csv --model m.bagwise": "'scar'",
    }.items():
        assert words in run(line, status=2).err


def test_rows_that_stand_alone_need_no_bag(run):
    run("fit source.csv --label sea --ignore 9:10 --method mtlsvm -o m.bagwise")
    run("fit cells.csv --label diagnosis --feature patient --method mtlsvm -o m.bagwise")


def test_class_with_one_bag_cannot_be_cross_validated(run):
    pl.read_csv("cells.csv")[:18].write_csv("cells.csv")
    assert "'normal' has one bag" in run(f"evaluate {CELLS}", status=2).err


def test_grades_ask_for_their_kind(run):
    pl.read_csv("molecules.csv").with_columns(pl.col("activity").round().cast(int)).write_csv("molecules.csv")
    assert "--kind" in run(f"evaluate {KINDS['number'][0]}", status=2).err


def test_ctrl_c_in_compiled_code_is_no_crash(run, monkeypatch):
    def interrupted(*arguments):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("bagwise.cli.inputs.read_data", interrupted)
    assert run(f"info {CELLS}", status=130).err == ""
