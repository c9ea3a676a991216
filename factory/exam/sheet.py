"""The people whom the detector missed worst, and the background that fooled it most."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from framegate.gate.exam.grading import Exam
from framegate.gate.exam.windows import cut_windows

_WORST = 24
_SHEET_WIDTH, _GAP, _LINE = 1256, 8, 14


class Mistake(NamedTuple):
    picture: str
    score: float
    image: Image.Image


def worst_mistakes(exam: Exam) -> dict[str, list[Mistake]]:
    order, person = np.argsort(exam.scores), exam.samples.person
    return {
        "Worst misses": [_mistake(exam, row) for row in order[person[order]][:_WORST]],
        "Worst false alarms": [_mistake(exam, row) for row in order[~person[order]][::-1][:_WORST]],
    }


def _mistake(exam: Exam, row: int) -> Mistake:
    picture = exam.pictures[exam.samples.picture[row]]
    if picture.scored_whole:
        image = Image.fromarray(picture.pixels()).resize((288, 72), Image.Resampling.NEAREST)
    else:
        (window,) = cut_windows(picture.pixels(), exam.samples.box[row : row + 1])
        image = Image.fromarray(window).resize((96, 192), Image.Resampling.BICUBIC)
    return Mistake(picture.name, float(exam.scores[row]), image)


def sheet(exam: Exam) -> Image.Image:
    """Each mistake as the detector saw it, over its score and the end of its picture's name."""
    canvas = Image.new("RGB", (_SHEET_WIDTH, 2 * _WORST * 240), "white")
    pen, top = ImageDraw.Draw(canvas), _GAP
    for title, mistakes in worst_mistakes(exam).items():
        pen.text((_GAP, top), title, "black", font_size=18)
        top += 2 * _LINE
        width, height = mistakes[0].image.size
        across, step = (_SHEET_WIDTH - _GAP) // (width + _GAP), height + 2 * _LINE + _GAP
        for number, (name, score, image) in enumerate(mistakes):
            x, y = _GAP + number % across * (width + _GAP), top + number // across * step
            canvas.paste(image, (x, y))
            pen.text((x, y + height), f"{score:+.1f}\n{name[-width // 6 :]}", "black", spacing=2)
        top += -(-len(mistakes) // across) * step + _GAP
    return canvas.crop((0, 0, _SHEET_WIDTH, top))
