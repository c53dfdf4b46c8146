import numpy as np
import pytest

from bagwise import InputError, read
from bagwise.io.formats import arff

BAGS = """% A comment
@RELATION demo
@attribute id {a, 'b, c'}
@attribute bag relational
  @attribute 'f 1' numeric
  @attribute f2 REAL
@end bag
@attribute sea {0,1}
@attribute sky {0,1}
@data
a,'1,2\\n3,?',1,0,{2}
'b, c', "5, 6,\\n", 0, ?
"""
HEAD = "@relation r\n@attribute f real\n@attribute c {x,y}\n@attribute p {0,1}\n@attribute q {0,1}\n@data\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="q"/><label name="p"/></labels>'


def test_relational(write):
    data = read(write(BAGS, "t.arff"))
    assert (data.bags.ids.tolist(), data.bags.feature_names) == (["a", "b, c"], ("f 1", "f2"))
    np.testing.assert_array_equal(data.bags.X, [[1, 2], [3, np.nan], [5, 6]])
    np.testing.assert_array_equal(data.y, [[1, 0], [0, np.nan]])


def test_the_other_labels_are_no_features(write):
    data = read(write(BAGS, "t.arff"), label="sea", ignore="f2")
    assert (data.y.tolist(), data.kind, data.bags.feature_names) == ([1, 0], "class", ("f 1",))


def test_categories_inside_a_bag(write):
    data = read(write(BAGS.replace("f2 REAL", "f2 {2,6}"), "t.arff"))
    assert data.bags.X["f2"].to_list() == ["2", None, "6"]


def test_plain_and_sparse_agree_and_find_mulans_file(write):
    write(XML, "set.xml")
    plain = read(write(HEAD + "1.5,x,0,1\n0,'y',1,0\n", "set-train.arff"))
    sparse = read(write(HEAD + "{0 1.5, 3 1}\n{1 'y',2 1}\n", "set-test.arff"))
    assert plain.label_names == sparse.label_names == ("p", "q")
    assert plain.y.tolist() == sparse.y.tolist() == [[0, 1], [1, 0]]
    assert plain.bags.X.rows() == [(1.5, "x"), (0, "y")]
    assert sparse.bags.blocks["features"].toarray().tolist() == [[1.5], [0]]
    assert sparse.bags.blocks["table"].rows() == [("x",), ("y",)]


def test_labels_that_nothing_names_are_not_guessed(write):
    text = HEAD + "1.5,x,0,1\n0,y,1,0\n"
    assert read(write(text, "t.arff")).y is None
    assert read(write(text, "t.arff"), labels_from=write(XML, "other.xml")).label_names == ("p", "q")
    assert read(write(text.replace("relation r", "relation 'r: -C -2'"), "t.arff")).label_names == ("p", "q")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BAGS.replace("3,?", "3"), "line 11: there are 1 values for 2 attributes"),
        (BAGS.replace("3,?", "3,x"), "line 11, column 'f2': 'x' is not a number"),
        (BAGS.replace("'1,2\\n3,?'", "?"), "line 11, column 'bag': the bag is empty"),
        (BAGS.replace("3,?'", "3,?"), "line 11: a quote is not closed"),
        (BAGS.replace("\n'b, c'", "\na"), "more than one line for bag 'a'"),
        (BAGS.replace("f2 REAL", "f2 relational"), "line 6"),
        (HEAD + "1,z,0,1\n", "line 7, column 'c': 'z' is not a declared value"),
        (HEAD + "{4 1}\n", "line 7: there is no attribute 4"),
        (HEAD + "{0 1,0 2}\n", "line 7: an index occurs twice"),
        (HEAD.replace("@data", ""), "no @data line"),
    ],
    ids=range(10),
)
def test_faults_name_their_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text, "t.arff"))


def test_a_long_file_gives_what_a_short_one_gives(write, monkeypatch):
    text = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@attribute class {n,y}\n@data\n"
    text += "1.5, a,n\n?,b , y\n 2e1,,n\n"
    short = read(write(text, "t.arff"))
    monkeypatch.setattr(arff, "_FEWEST_FOR_POLARS", 0)
    long = read(write(text, "t.arff"))
    assert long.bags.X.equals(short.bags.X) and long.y.tolist() == ["n", "y", "n"]
    with pytest.raises(InputError, match="line 9, column 'x'"):
        read(write(text + "much,a,n", "t.arff"))
    with pytest.raises(InputError, match="line 9: there are 2 values"):
        read(write(text + "1,a", "t.arff"))
