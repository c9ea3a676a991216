"""An exam's scores as a table with a row for each scene, for `framegate study`."""

import io
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from framegate.factory.reports.saving import save
from framegate.gate.exam.grading import Exam

_FORMULA = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet runs a cell that begins with one


def scene_table(exam: Exam) -> pa.Table:
    """The first two siblings of a scene are its two passes; without a sibling, `second` is null.

    A frame stands for its tallest person or, if it has none, for its most person-like window.
    A later step of a clip is no sibling, once that person has moved.
    """
    samples, passes = exam.samples, defaultdict(list)
    starts = np.flatnonzero(np.diff(samples.picture, prepend=-1))
    for start, scores in zip(starts, np.split(exam.scores, starts[1:]), strict=True):
        row = start if samples.person[start] else start + scores.argmax()
        passes[exam.pictures[samples.picture[start]].scene].append(row)

    table = []
    boxes = samples.box * samples.person[:, None]
    for first, *later in passes.values():
        second = next((row for row in later if (boxes[row] == boxes[first]).all()), None)
        left, top, right, bottom = boxes[first].tolist()
        table.append(
            {
                "scene": exam.pictures[samples.picture[first]].name,
                "person": int(samples.person[first]),
                "height_px": float(bottom - top),
                "width_px": float(right - left),
                "column_px": (left + right) / 2,
                "first": float(exam.scores[first]),
                "second": None if second is None else float(exam.scores[second]),
                "first_brightness": float(samples.brightness[first]),
                "second_brightness": None if second is None else float(samples.brightness[second]),
            }
        )
    return pa.Table.from_pylist(table)


def write_scene_table(exam: Exam, path: Path) -> None:
    table, content = scene_table(exam), io.BytesIO()
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, content)
    else:
        names = [
            "'" * name.lstrip(" ").startswith(_FORMULA) + name
            for name in table["scene"].to_pylist()
        ]
        pyarrow.csv.write_csv(table.set_column(0, "scene", pa.array(names)), content)
    save(path, content.getvalue())
