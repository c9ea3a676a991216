"""Small SVG charts. Their colours come from the page's style sheet, and their text is escaped."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from markupsafe import Markup

from framegate.factory.reports.pages.page import number

_COLOURS = 8  # the classes c0 to c7 of page.css
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 16, 10, 38


@dataclass(frozen=True)
class Series:
    """Points that are not finite are left out. `low` and `high` give an interval at each x."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "dashed", "dots", "line+dots"] = "line"
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    colour: int | None = None  # by default, its place among the series


@dataclass(frozen=True)
class Axis:
    label: str = ""
    span: tuple[float, float] | None = None  # by default, that of the data
    log: bool = False
    percent: bool = False


@dataclass(frozen=True)
class _Scale:
    axis: Axis
    low: float
    high: float
    start_px: float
    stop_px: float

    @classmethod
    def fit(cls, axis: Axis, values: Iterable[float], start_px: float, stop_px: float) -> "_Scale":
        shown = [v for v in values if math.isfinite(v) and (v > 0 or not axis.log)] or [1.0]
        low, high = axis.span or (min(shown), max(shown))
        if high <= low:
            pad = abs(low) / 2 or 1
            low, high = low - pad, high + pad
        return cls(axis, low, high, start_px, stop_px)

    def __call__(self, value: float) -> float:
        warp: Callable[[float], float] = math.log if self.axis.log else float
        inside = warp(min(max(value, self.low), self.high))
        share = (inside - warp(self.low)) / (warp(self.high) - warp(self.low))
        return round(self.start_px + share * (self.stop_px - self.start_px), 1)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        if self.axis.log and self.high >= 10 * self.low:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            steps = (1, 3) if len(powers) <= 4 else (1,)
            values = [s * 10.0**p for p in powers[:: math.ceil(len(powers) / 8)] for s in steps]
        else:
            rough = (self.high - self.low) / most
            unit = 10.0 ** math.floor(math.log10(rough))
            step = next(s * unit for s in (1, 2, 5, 10) if s * unit >= rough * (1 - 1e-9))
            counts = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
            values = [count * step for count in counts]
        values = [v for v in values if self.low <= float(f"{v:.12g}") <= self.high]
        return [(self(v), f"{100 * v:g}%" if self.axis.percent else number(v, 4)) for v in values]


def _tag(name: str, css: str, text: object = "", **attributes: object) -> Markup:
    pairs = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    return Markup('<{0} class="{1}"{2}>{3}</{0}>').format(name, css, pairs, text)


def _path(css: str, points: Iterable[tuple[float, float]]) -> Markup:
    return _tag("polyline", css, points=" ".join(f"{x},{y}" for x, y in points))


def _axes(x: _Scale, y: _Scale) -> list[Markup]:
    parts = []
    for at, text in y.ticks(5):
        parts.append(_path("rule", [(x.start_px, at), (x.stop_px, at)]))
        parts.append(_tag("text", "end", text, x=x.start_px - 6, y=at + 4))
    for at, text in x.ticks(6):
        parts.append(_path("axis", [(at, y.start_px), (at, y.start_px + 4)]))
        parts.append(_tag("text", "middle", text, x=at, y=y.start_px + 16))
    across, down = (x.start_px + x.stop_px) / 2, (y.start_px + y.stop_px) / 2
    return [
        *parts,
        _path("axis", [(x.start_px, y.start_px), (x.stop_px, y.start_px)]),
        _tag("text", "middle", x.axis.label, x=across, y=y.start_px + 33),
        _tag("text", "middle", y.axis.label, transform=f"translate(11 {down}) rotate(-90)"),
    ]


def _chart(parts: list[Markup], size: tuple[int, int], keys: Mapping[str, str]) -> Markup:
    box = f"0 0 {size[0]} {size[1]}"
    svg = _tag("svg", "chart", Markup().join(parts), viewBox=box, width=size[0], role="img")
    legend = Markup().join(_tag("span", css, name) for name, css in keys.items() if name)
    return svg + _tag("div", "legend", legend) if legend else svg


def line_chart(
    series: Sequence[Series], x: Axis, y: Axis, size: tuple[int, int] = (520, 300)
) -> Markup:
    across = _Scale.fit(x, (v for one in series for v in one.x), _LEFT + 10, size[0] - _RIGHT)
    heights = (v for one in series for v in (*one.y, *one.low, *one.high))
    up = _Scale.fit(y, heights, size[1] - _BOTTOM, _TOP)
    parts, keys = _axes(across, up), {}
    for place, one in enumerate(series):
        colour = f"c{(place if one.colour is None else one.colour) % _COLOURS}"
        keys[one.name] = css = f"{colour} {one.style.removesuffix('+dots')}"
        pairs = [pair for pair in zip(one.x, one.y, strict=True) if math.isfinite(sum(pair))]
        points = [(across(a), up(b)) for a, b in pairs]
        for at, low, high in zip(one.x, one.low, one.high, strict=False):
            if math.isfinite(at + low + high):
                ends = [(across(at), up(low)), (across(at), up(high))]
                parts.append(_path(f"{colour} whisker", ends))
        if one.style != "dots":
            parts.append(_path(css, points))
        if one.style.endswith("dots"):
            parts += [_tag("circle", colour, cx=a, cy=b, r=3) for a, b in points]
    return _chart(parts, size, keys)


def histogram(
    edges: Sequence[float],
    observed: Sequence[float],
    expected: Sequence[float] = (),
    label: str = "",
    size: tuple[int, int] = (340, 150),
) -> Markup:
    """A bar for each count between two edges, under a stepped line of the expected counts."""
    across = _Scale.fit(Axis(label), edges, _LEFT, size[0] - _RIGHT)
    up = _Scale.fit(Axis(), [0, 1, *observed, *expected], size[1] - _BOTTOM, _TOP)
    bins = list(pairwise(map(across, edges)))
    parts = _axes(across, up)
    for (left, right), count in zip(bins, observed, strict=True):
        width, height = round(max(right - left - 1, 1), 1), round(up(0) - up(count), 1)
        parts.append(_tag("rect", "c0 bar", x=left + 0.5, y=up(count), width=width, height=height))
    steps = [(x, up(count)) for ends, count in zip(bins, expected, strict=False) for x in ends]
    return _chart([*parts, _path("due", steps)], size, {})


def bar_chart(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    expected: Sequence[float] = (),
    text: Callable[[float], str] = number,
    width: int = 340,
) -> Markup:
    """A row for each label, with a bar for each series and a tick at the expected value."""
    thick = 13 if len(series) == 1 else 11
    pitch = thick * len(series) + 6
    left = min(width // 2, 12 + 6 * max(map(len, labels), default=0))
    values = [0, *expected, *(value for column in series.values() for value in column)]
    across = _Scale.fit(Axis(span=(0, max(values) or 1)), values, left, width - 60)
    parts = []
    for row, label in enumerate(labels):
        top = 4 + row * pitch
        parts.append(_tag("text", "end", label, x=left - 6, y=top + pitch / 2))
        for place, column in enumerate(series.values()):
            end, y = across(column[row]), top + place * thick
            css = f"c{place % _COLOURS} bar"
            parts.append(
                _tag("rect", css, x=left, y=y, width=round(end - left, 1), height=thick - 1)
            )
            beyond = max(end, across(expected[row])) if len(expected) else end
            parts.append(_tag("text", "value", text(column[row]), x=beyond + 5, y=y + thick - 3))
        if len(expected):
            at = across(expected[row])
            parts.append(_path("due", [(at, top - 2), (at, top + pitch - 5)]))
    keys = {name: f"c{place % _COLOURS} bar" for place, name in enumerate(series)}
    return _chart(parts, (width, 6 + pitch * len(labels)), keys if len(keys) > 1 else {})
