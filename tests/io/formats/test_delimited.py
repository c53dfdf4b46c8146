import bz2
import gzip
import lzma

import pytest
from compression import zstd

from bagwise import InputError, read
from bagwise.io.formats import delimited

TEXT = "bag,size,part,y\n007,1200.5,0.25,yes\n007,-3,0.5,yes\n7,4,0.75,no\n"
VARIANTS = {
    "plain": TEXT,
    "byte-order mark": "\ufeff" + TEXT,
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "tabs": TEXT.replace(",", "\t"),
    "spaces": TEXT.replace(",", "   "),
    "space after comma": TEXT.replace(",", ", ").replace("no", '"no"'),
    "decimal commas": TEXT.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands": TEXT.replace("1200.5", '"1,200.5"'),
    "typography": TEXT.replace("-3", "−3").replace("1200", "$1\u00a0200").replace("0.25", "25%"),
    "title": "Results, by bag\n\nExported,today,,\n" + TEXT,
    "separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "empty rows": TEXT.replace("yes\n", "yes\n\n,,,\n") + "  \n",
    "trailing separator": TEXT.replace("\n", ",\n"),
    "totals": TEXT + "Total,1201.5,1.5,\n",
    "pasted": TEXT.replace("\n7,", "\nbag,size,part,y\n7,"),
    "numpy header": "# " + TEXT,
    "letter case": TEXT.replace("bag", " BAG ").replace("0.5,yes", "0.5,Yes"),
}


@pytest.fixture(autouse=True, params=["csv module", "polars"])
def parser(request, monkeypatch):
    if request.param == "polars":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


def check(data):
    assert (data.bags.ids.tolist(), data.y.tolist()) == (["007", "7"], ["yes", "no"])
    assert data.bags.X.tolist() == [[1200.5, 0.25], [-3, 0.5], [4, 0.75]]


@pytest.mark.parametrize("variant", VARIANTS)
def test_ways_of_saving_one_table(write, variant):
    check(read(write(VARIANTS[variant]), bag="bag", label="y"))


@pytest.mark.parametrize("start", ["", "A title\n\n"])
@pytest.mark.parametrize("text", [TEXT, TEXT.partition("\n")[2]], ids=["header", "none"])
def test_the_header_is_found_without_its_names(write, start, text):
    check(read(write(start + text), bag=0, label="3"))


@pytest.mark.parametrize(("module", "ending"), [(gzip, "gz"), (lzma, "XZ"), (bz2, "bz2"), (zstd, "zst")])
def test_compression(write, module, ending):
    data = module.compress(TEXT.encode())
    check(read(write(data, f"t[1].csv.{ending}"), bag="bag", label="y"))
    with pytest.raises(InputError, match="cannot be read as a compressed file"):
        read(write(data[:-12], f"t.csv.{ending}"))


def test_another_encoding_must_be_named(write):
    path = write(TEXT.replace("size", "größe").encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(path, bag="bag", label="y")
    check(read(path, bag="bag", label="y", encoding="cp1252"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "8,1", "row 5: there are 2 cells, but the table has 4 columns"),
        (TEXT + "8,1,2,no,3\n", "row 5: there are 5 cells"),
        (TEXT + '8,"1,2,no\n', "row 5: a quotation mark is not closed"),
        (
            TEXT + "\n" + "8,1,2,no\n" * 200 + "9,1,about 2,no\n",
            "row 206, column 'part': 'about 2' is not a number",
        ),
        (TEXT + "8,1,2,no\n" * 200 + "9,1\n", "row 205: there are 2 cells"),
        ("bag,size,y\nu,1,5,yes\nv,2,5,no\n", "the header has 3 names, but the rows below it have 4"),
        (TEXT.replace("part", "size"), "more than one column is named 'size'"),
        ("\n\n", "is empty"),
    ],
    ids=range(8),
)
def test_faults_name_their_row(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write(text), bag="bag", label="y")


@pytest.mark.parametrize(("cell", "as_point", "as_comma"), [("1,200", 1200, 1.2), ("1.200", 1.2, 1200)])
def test_an_unclear_mark_is_asked_for(write, cell, as_point, as_comma):
    path = write(f"bag;size\nu;{cell}\nv;800\n")
    with pytest.raises(InputError, match="could mark decimals or thousands"):
        read(path, bag="bag")
    assert [read(path, bag="bag", decimal=mark).bags.X[0, 0] for mark in ".,"] == [as_point, as_comma]


def test_na_is_missing_among_numbers_but_can_be_an_id(write):
    data = read(write("bag,a\nNA,NA\nEU,1.5\nUS,?\n"), bag="bag")
    assert (data.bags.ids.tolist(), str(data.bags.X.ravel().tolist())) == (
        ["NA", "EU", "US"],
        "[nan, 1.5, nan]",
    )


def test_row_names_and_numbered_columns(write):
    assert read(write('"a" "b"\n"1" 5.5 6\n"2" 7.5 8\n')).bags.X.tolist() == [[5.5, 6], [7.5, 8]]
    assert read(write(",0,1,2\n0,5.5,6,7\n1,7.5,8,9\n")).bags.X.tolist() == [[5.5, 6, 7], [7.5, 8, 9]]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('y\tbody\n1\t"Hi" she said\n0\tbye\n', '"Hi" she said'),
        ('body\n"one,\ntwo"\nthree four\n', "one,\ntwo"),
    ],
)
def test_texts(write, text, first):
    assert read(write(text), text="body").bags.blocks.popitem()[1][0] == first
