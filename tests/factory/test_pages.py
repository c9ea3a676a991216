import math
from xml.etree import ElementTree

import pytest

from framegate.factory.reports.pages.charts import Axis, Series, bar_chart, histogram, line_chart
from framegate.factory.reports.pages.grid import Grid
from framegate.factory.reports.pages.page import number
from framegate.gate.clause import Result


def parsed(chart):
    return ElementTree.fromstring(f"<div>{chart}</div>")


def test_bars_are_as_long_as_their_values_and_text_stays_text():
    chart = parsed(bar_chart(["<b>", 'a"&'], {"<i>": [10, 40], "other": [0, 20]}))
    widths = [float(bar.get("width")) for bar in chart.iter("rect")]
    assert [width / max(widths) for width in widths] == pytest.approx([0.25, 0, 1, 0.5])
    assert {"<b>", 'a"&', "<i>"} <= set(chart.itertext())


def test_a_log_axis_spaces_powers_evenly_and_skips_what_is_not_finite():
    series = Series("", [1, 10, 50, 100], [0, 0.5, math.nan, 1], "dots")
    chart = parsed(line_chart([series], Axis(log=True), Axis(percent=True)))
    first, middle, last = (float(dot.get("cx")) for dot in chart.iter("circle"))
    assert middle == pytest.approx((first + last) / 2)
    assert "100%" in set(chart.itertext())


def test_charts_of_nothing_or_of_one_value_still_draw():
    flat = line_chart([Series("", [3], [3])], Axis(log=True), Axis())
    for chart in (flat, line_chart([], Axis(), Axis()), histogram([0, 1], [0]), bar_chart([], {})):
        assert parsed(chart).find("svg") is not None and "nan" not in chart


def test_counts_are_written_in_full():
    values = [7, 999, 999.7, 1234567, 0.012345, None]
    assert list(map(number, values)) == ["7", "999", "1,000", "1,234,567", "0.0123", "\N{EN DASH}"]


def test_a_column_of_the_grid_holds_the_worst_of_its_batches():
    grid = Grid(80)
    for batch in range(80):
        wrong = {10: 3, 11: 9, 50: 4}.get(batch, 0)
        exact = Result("label", "frame", "fail" if wrong else "pass", wrong, 0)
        grid.add(batch, batch + 1, [exact, Result("ground", "frame", "pass", batch / 100, 1)])
    column = grid.columns[5]
    assert (len(grid.columns), column.first, column.stop) == (40, 10, 12)
    assert column.findings["ground"].closest.measured == 0.11
    assert grid.findings["label"].closest.measured == 9
    assert grid.findings["label"].statuses == {"pass": 77, "fail": 3}
