import numpy as np
import polars as pl
import pytest

from bagwise import InputError, read
from bagwise.io.labels import require_kind


def labelled(cells, **options):
    return read(pl.DataFrame({"a": np.linspace(5.1, 5.9, len(cells)), "y": cells}), label="y", **options)


@pytest.mark.parametrize(
    ("cells", "y"),
    [
        ("Yes yes YES no yes", ["yes", "yes", "yes", "no", "yes"]),
        ("Y yes yes No", ["yes", "yes", "yes", "No"]),
        ("1. 0. 1", [1, 0, 1]),
        ("+1 -1 1.0e+00", [1, -1, 1]),
        ("sick sick. sick None", ["sick", "sick", "sick", "None"]),
        ("007 7 007", ["007", "7", "007"]),
    ],
)
def test_spellings_of_a_class(write, cells, y):
    data = read(write("a,y\n" + "".join(f"0.5,{cell}\n" for cell in cells.split())), label="y")
    assert (data.kind, data.y.tolist()) == ("class", y)


def test_the_kind_is_inferred_where_it_is_clear():
    assert labelled([1.5, 20.25, -3.0]).kind == "number"
    assert labelled(np.arange(30) ** 2).kind == "number"
    assert labelled([0.2, 0.5], kind="shares").kind == "shares"
    assert labelled([0, 3, 5], kind="class").y.tolist() == [0, 3, 5]


@pytest.mark.parametrize(
    ("cells", "question"), [([0, 3, 5], "--kind class"), ([0.2, 0.5, 1.0], "--kind shares")]
)
def test_the_kind_is_asked_for_where_it_is_not(cells, question):
    data = labelled(cells)
    assert data.y.tolist() == cells
    with pytest.raises(InputError, match=question):
        require_kind(data)


def test_the_positive_class_is_spelled_as_in_the_data():
    assert labelled(["Sick", "well"], positive="sick").positive == "Sick"
    assert labelled([-1, 1], positive="+1").positive == 1
    with pytest.raises(InputError, match="'ill', but the classes are 'Sick', 'well'"):
        labelled(["Sick", "well"], positive="ill")


def test_several_labels_may_be_unknown(write):
    data = read(write("a,tag_sea,tag_sky\n0.5,1,no\n0.7,-1,\n0.9,?,TRUE\n"), label="tag_*")
    np.testing.assert_array_equal(data.y, [[1, 0], [0, np.nan], [np.nan, 1]])
    assert (data.kind, data.label_names) == ("labels", ("tag_sea", "tag_sky"))


def test_blanks_beside_crosses_are_absent_labels(write):
    assert read(write("a,sea,sky\n0.5,x,\n0.7,,X\n"), label="sea,sky").y.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "cells", [["sky; sea", "", "sky"], ["['sky', 'sea']", "[]", "['sky']"], [["sky", "sea"], [], ["sky"]]]
)
def test_a_column_of_lists(cells):
    data = labelled(cells, kind="labels")
    assert (data.label_names, data.y.tolist()) == (("sea", "sky"), [[1, 1], [0, 0], [0, 1]])


def test_a_label_that_is_no_mark_is_named(write):
    with pytest.raises(InputError, match="row 3, column 'sky': 2 is not 0, 1"):
        read(write("a,sea,sky\n0.5,1,0\n0.7,0,2\n"), label="sea,sky")


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["sea", "Sky", "sea, sky", "sea"], ("sea", "sky")),
        (["a|b", "b|c", "a|b|c", "a|c"], ("a", "b", "c")),
        (["Paris, Texas", "Paris", "Austin, Texas", "Rome"], None),
        (["II, low", "II, high", "I, low", "I, high"], None),
    ],
)
def test_text_is_a_list_of_labels_only_if_its_parts_show_that(cells, names):
    table = pl.DataFrame({"x": [0.5, 1.5, 2.5, 0.1], "tags": cells})
    data = read(table, label="tags")
    assert (data.kind, tuple(map(str.lower, data.label_names))) == (
        ("labels", names) if names else ("class", ("tags",))
    )
    assert read(table, label="tags", kind="class").y.shape == (4,)
