"""The frames on which the network did worst, as a sheet and on a page."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from framegate.factory.exam.segmentation.running import Report
from framegate.factory.exam.segmentation.summary import figures, introduction, scores_of
from framegate.factory.reports.pages.page import render_page
from framegate.gate.segmentation.results import Mistake
from framegate.renderer.frame import Array

_PANEL_PX, _GAP, _LINE = 400, 8, 18
_KEYS_ACROSS = 8


def _palette(classes: int) -> Array:
    """Hues far apart for neighbours in the list. What is ignored is black."""
    palette = np.zeros((256, 3), np.uint8)
    for label in range(classes):
        palette[label] = ImageColor.getrgb(
            f"hsv({label * 137.5 % 360}, {(80, 50)[label % 2]}%, {(95, 75, 60)[label % 3]}%)"
        )
    return palette


def _panels(mistake: Mistake, palette: Array) -> Image.Image:
    """The photograph, its labels and the prediction."""
    image = mistake.example.image
    tinted = (
        np.uint8(0.7 * palette[mask] + 0.3 * image)
        for mask in (mistake.example.mask, mistake.predicted)
    )
    row = Image.fromarray(np.hstack([image, *tinted]))
    return row.resize((3 * _PANEL_PX, max(round(3 * _PANEL_PX * row.height / row.width), 1)))


def _key(classes: list[str], palette: Array) -> Image.Image:
    key = Image.new("RGB", (3 * _PANEL_PX, _LINE * -(-len(classes) // _KEYS_ACROSS)), "white")
    pen = ImageDraw.Draw(key)
    for label, name in enumerate(classes):
        x, y = label % _KEYS_ACROSS * key.width // _KEYS_ACROSS, label // _KEYS_ACROSS * _LINE
        pen.rectangle((x, y + 2, x + 13, y + 15), tuple(palette[label].tolist()))
        pen.text((x + 18, y + 1), name, "black", font_size=13)
    return key


def _caption(mistake: Mistake) -> str:
    return f"{mistake.example.name}, its labels and the prediction: {mistake.wrong:.0%} wrong"


def sheet(report: Report) -> Image.Image:
    palette = _palette(len(report.result.classes))
    rows = [(_key(report.result.classes, palette), "")]
    rows += [(_panels(mistake, palette), _caption(mistake)) for mistake in report.worst]
    canvas = Image.new(
        "RGB",
        (3 * _PANEL_PX + 2 * _GAP, sum(row.height + _LINE + _GAP for row, _ in rows)),
        "white",
    )
    pen, top = ImageDraw.Draw(canvas), _GAP
    for row, caption in rows:
        canvas.paste(row, (_GAP, top))
        pen.text((_GAP, top + row.height + 2), caption, "black", font_size=13)
        top += row.height + _LINE + _GAP
    return canvas


def page(report: Report, release: str, on: str) -> str:
    result, palette = report.result, _palette(len(report.result.classes))
    return render_page(
        Path(__file__).with_name("exam.jinja"),
        release=release,
        on=on,
        headline={
            f"mIoU, trained on {name}": f"{s.miou:.3f}" for name, s in scores_of(result).items()
        },
        introduction=introduction(report),
        tables=figures(result),
        key=_key(result.classes, palette),
        mistakes=[(_panels(mistake, palette), _caption(mistake)) for mistake in report.worst],
    )
