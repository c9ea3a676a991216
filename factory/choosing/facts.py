"""What a frame's record and objects say, under the names that a selection and the tags use."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.store.release import Header
from framegate.factory.store.spec import FrameSpec
from framegate.renderer.frame import Array, Frame
from framegate.renderer.record import FIRST

_OF_MANY_ROWS = ("counts", "things", "paints", "requirements")
_BOX_SIDES = {"width_px": (0, 2), "height_px": (1, 3)}


class Fact(NamedTuple):
    """A column of numbers, which stand for `names` if it has any."""

    table: str
    column: str
    names: Sequence[str] = ()

    def read(self, rows: Array) -> Array:
        values: Array = rows[self.column]
        if not self.names:
            return values
        known = (values >= 0) & (values < len(self.names))
        return np.array([*self.names, ""]).take(np.where(known, values, -1).astype(int))


def _short(paths: Collection[str]) -> list[str]:
    """`look.light.night` is known as `night`."""
    return [path.rpartition(".")[2] for path in paths]


class Facts:
    """Those that the frames of one run have, as seen by the camera of `spec`."""

    def __init__(self, header: Header, spec: FrameSpec | None = None) -> None:
        self.classes = header.classes
        self.of_frames: dict[str, Fact] = {}
        self.of_objects: dict[str, Fact] = {}
        for table, draws in header.draws.items():
            columns = dict.fromkeys(column for group in draws.groups.values() for column in group)
            facts = {c: Fact(table, c, _short(draws.names.get(c, ()))) for c in columns}
            if table == "things" and "instances" in header.form.record:
                self.of_objects = facts | {"population": Fact(table, "group", _short(draws.groups))}
            elif table not in _OF_MANY_ROWS and not table.startswith(FIRST):
                section = table if table == "light" else next(iter(draws.groups), table)
                for column, fact in facts.items():
                    self.of_frames[f"{section}.{column}".removeprefix("look.")] = fact
        self.object_columns = [name for name, _, _ in (spec or header.form).objects or ()]
        for name, _, shape in (spec or header.form).objects or ():
            if not shape and name not in ("instance", "label", "visible"):
                names = self.classes.states if name == "state" else ()
                self.of_objects[name] = Fact("objects", name, names)
        if self.object_columns:
            self.of_objects |= {name: Fact("box", name) for name in _BOX_SIDES}

    def conditions(self, record: Mapping[str, Array]) -> dict[str, str | float]:
        """Every fact of a frame itself, with a float32 in the fewest digits that name it."""
        values = {name: fact.read(record[fact.table])[0] for name, fact in self.of_frames.items()}
        return {
            name: str(value) if self.of_frames[name].names else float(str(value))
            for name, value in values.items()
        }

    def shown(self, frame: Frame, name: str | None) -> Array:
        """The rows of the objects of a class, or of any, that are `visible`."""
        rows = frame.objects
        assert rows is not None
        shows = rows["visible"] if "visible" in self.object_columns else rows["pixels"] > 0
        if name is not None:
            shows = shows & (rows["label"] == self.classes.ids.get(name, -1))
        return np.asarray(rows[shows])

    def of_each(self, name: str, objects: Array, record: Mapping[str, Any]) -> Array:
        """A fact of each of these objects."""
        fact = self.of_objects[name]
        if fact.table == "objects":
            return fact.read(objects)
        if fact.table == "box":
            low, high = _BOX_SIDES[name]
            return np.asarray(objects["box"][:, high] - objects["box"][:, low])
        owners = np.zeros(2**16, int)  # 0 for what the world itself put there
        owners[record["instances"]["instance"]] = record["instances"]["owner"]
        blank = "" if fact.names else np.float32(np.nan)
        values = np.append(blank, fact.read(record["things"]))
        return np.asarray(values[owners[objects["instance"]]])
