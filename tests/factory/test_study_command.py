import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from framegate.factory.cli.app import build_app
from framegate.factory.formats.tables import read_table
from framegate.gate.errors import InputError, RefusedError


def study(name, table, options):
    result = CliRunner().invoke(
        build_app(), ["study", name, str(table), *options.split(), "--json"]
    )
    return json.loads(result.stdout), result.exception


def test_the_notes_referee_figures(test_data):
    options = "--first first --second second --referee referee --leftover leftover"
    found, _ = study("referee", test_data / "methods/referee.csv", options)
    for name, first, second, reading in [
        ("uncontrolled", 0.403, 0.382, "both"),
        ("controlled", 0.055, 0.041, "neither"),
    ]:
        assert [found[name]["first"], found[name]["second"]] == pytest.approx(
            [first, second], abs=0.001
        )
        assert found[name]["reading"] == reading
        assert found[name]["second_interval"][0] > 0


def test_the_notes_persistence_figures(test_data):
    options = "--first first --second second --inputs x"
    found, _ = study("persistence", test_data / "methods/persistence.csv", options)
    assert found["linear"]["correlation"] == pytest.approx(0.671, abs=0.001)
    assert found["flexible"]["correlation"] == pytest.approx(-0.011, abs=0.001)
    assert found["misfit_alone"] == pytest.approx(0.671, abs=0.01)


@pytest.mark.parametrize(
    ("knots", "r2", "largest"), [("fixed", -0.344, 30.6), ("percentile", -0.0001, 0.52)]
)
def test_the_notes_dry_run_figures(test_data, knots, r2, largest):
    options = f"--inputs cover --group group --outcome outcome --knots {knots}"
    found, error = study("dry-run", test_data / "methods/dry-run.csv", options)
    assert found["r2"] == pytest.approx(r2, abs=0.001)
    assert found["largest_prediction"] == pytest.approx(largest, abs=0.01)
    assert isinstance(error, RefusedError) == (knots == "fixed")


def test_inputs_can_be_listed_or_repeated(tmp_path):
    a, b, c, d = np.random.default_rng(0).random((4, 200))
    pq.write_table(
        pa.table({"a": a + d, "b": b + d, "c": c, "d": d}), path := tmp_path / "t.parquet"
    )
    listed, repeated, one = (
        study("persistence", path, f"--inputs {inputs} --first a --second b")[0]
        for inputs in ("c d", "c --inputs d", "c")
    )
    assert listed == repeated
    assert (listed["reading"], one["reading"]) == ("none", "persistent")


@pytest.mark.parametrize(
    ("text", "dropped"),
    [
        ("x,y,g\n1.5,2,a\n-3,4e-1,b", 0),
        ("\ufeffX;y;g\r\n1,5;2;a\r\n;;\r\n-3;0,4;b\r\n\r\n", 0),
        ("\n,,\nx, y, g,,\n1.5, 2, a,,\n7,,c\n7,8\n-3, .4 ,b\n", 2),
        ('"x"\t"y"\t"g"\t"notes, all"\n"1.5"\t2\ta\tone, two\n-3\t0.4\tb\t\n', 0),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, dropped):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(path, ["x", "y"], "g")
    assert {name: values.tolist() for name, values in table.numbers.items()} == {
        "x": [1.5, -3],
        "y": [2, 0.4],
    }
    assert (table.groups.tolist(), table.dropped_rows) == (["a", "b"], dropped)


def test_a_group_is_one_however_its_name_is_typed(tmp_path):
    names = ["Z\u00fcrich", "Bern", "zu\u0308rich", "Z\u00dcRICH\u00a0", "BERN", "Zurich"]
    (path := tmp_path / "t.csv").write_text("x,g\n" + "".join(f"1,{n}\n" for n in names), "utf-8")
    assert read_table(path, ["x"], "g").groups.tolist() == [names[n] for n in (0, 1, 0, 0, 1, 5)]


def test_parquet_nulls_are_dropped_and_flags_are_numbers(tmp_path):
    pq.write_table(pa.table({"x": [1, None, 3], "y": [True, True, False]}), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", ["x", "y"])
    assert (table.numbers["y"].tolist(), table.dropped_rows) == ([1, 0], 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x,y1\n1,2", "no column 'y'; did you mean 'y1'"),
        (b"x,y\n1,\n2,", "each of its 2 rows has an empty cell"),
        (b"name,x,y\na,1,2\nb,2,-3\nc,4,2\nTotal,7,1\n\n", ":5: is the sum of the rows above"),
        (b"My results\nx,y\n1,2", "its first row holds 'My results'"),
        (b"", "no column 'x'"),
        (b"x,y,y\n1,2,3", "2 columns named 'y'"),
        (b"x,y\n1,2\n3,n/a", r"t.csv:3: column 'y' holds 'n/a'"),
        (b"x,y\n1,inf", "holds 'inf'"),
        (b'x,y\n1,"1,234"', "'.' as its decimal mark"),
        (b"x;y\n1,5;1.234", "',' as its decimal mark"),
        (b"x,y\n1,5,2,5", "4 cells under a header of 2"),
        ("x,y\n1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(path, ["x", "y"])
