import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from bagwise import InputError, read
from bagwise.io.formats import json_records
from bagwise.io.options import ReadOptions
from bagwise.io.reading import read_like

FRAME = pl.DataFrame({"bag": ["007", "7", "007"], "a": [1 / 8, 1.25e-12, 0.123456789012], "y": [1, 0, 1]})


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("t.parquet", "write_parquet"),
        ("t.jsonl", "write_ndjson"),
        ("t.json", "write_json"),
        ("t.xlsx", "write_excel"),
    ],
)
def test_values_are_exact(tmp_path, write, name, method):
    getattr(FRAME, method)(tmp_path / name)
    data = read(tmp_path / name, bag="bag", label="y")
    assert (data.bags.ids.tolist(), data.y.tolist()) == (["007", "7"], [1, 0])
    assert data.bags.to_user_order(data.bags.X).ravel().tolist() == FRAME["a"].to_list()
    with pytest.raises(InputError, match=name):
        read(write((tmp_path / name).read_bytes()[:-9], name))


def test_single_precision_stays_single(tmp_path):
    FRAME.cast({"a": pl.Float32}).write_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet", bag="bag", label="y").bags.X.dtype == np.float32


def test_vectors_and_nested_objects(write):
    path = write('{"v": [0.5, 1], "o": {"y": "a"}}\n\n{"v": [2, 3], "o": {"y": "b"}}\n', "t.jsonl")
    data = read(path, label="o.y")
    assert (data.bags.X.tolist(), data.y.tolist()) == ([[0.5, 1], [2, 3]], ["a", "b"])
    assert read_like(path, data.layout).bags.feature_names == ("v[0]", "v[1]")


def test_a_stray_word_in_json_names_its_line(write):
    with pytest.raises(InputError, match="line 3, column 'a': 'high'"):
        read(write('{"a": 1.5}\n\n{"a": "high"}\n{"a": 2}\n', "t.jsonl"))


def test_the_sheet_with_the_columns_is_found(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Cells")
        for row, cells in {1: ["A title"], 3: ["bag", "a"], 4: [1, 0.5], 6: [2, "high"], 7: [3]}.items():
            sheet.write_row(row, 1, cells)
        sheet.write_formula("C8", "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match="row 7, column 'a': 'high'"):
        read(path, bag="bag")
    data = read(path, bag="bag", category="a", sheet="cells")
    assert data.bags.ids.tolist() == [1, 2, 3]
    assert "Cell 'C8'" in data.notes[-1]


@pytest.mark.parametrize(
    "odd",
    [
        '{"n": 1, "w": "at 12:30", "v": [1, 2.5]}',
        '{"v": [1, 2], "w": null, "n": null}',
        '{"n": 1.5, "w": "x", "v": [1, 2]}',
        '{"n": 1, "w": "x", "v": [1, 2], "late": 7}',
        '{"late": 7, "w": "x", "v": [1, 2]}',
        '{"n": 1, "w": "x", "v": [1, 2], "o": {"y": 1}}',
        "",
    ],
)
def test_many_json_lines_give_what_few_give(write, monkeypatch, odd):
    lines = [
        f'{{"n": {number % 7}, "w": "{"ab"[number % 2]}", "v": [0.5, {number}]}}' for number in range(300)
    ]
    path = write("\n".join([*lines, odd, *lines]), "t.jsonl")
    many = json_records.read_json(path, ReadOptions())
    monkeypatch.setattr(json_records, "_SAMPLE_LINES", 1000)
    few = json_records.read_json(path, ReadOptions())
    assert many.table.equals(few.table) and many.place(599) == few.place(599)
    np.testing.assert_array_equal(many.blocks["v"], few.blocks["v"])


def test_regular_json_lines_are_not_parsed_one_by_one(write, monkeypatch):
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda line: parsed.append(line) or loads(line))
    assert len(read(write('{"a": 1.5, "b": null}\n{"a": 2, "b": "1:0"}\n' * 500, "t.jsonl")).bags) == 1000
    assert len(parsed) == 200


def test_deep_nesting_after_many_regular_lines_is_refused(write):
    text = '{"v": [1.5]}\n' * 200 + '{"v": 1}\n' * 99_999 + '{"v": ' + "[" * 100_000 + "]" * 100_000 + "}"
    with pytest.raises(InputError, match="line 100200"):
        read(write(text, "t.jsonl"))
