"""How many things of each population were asked for, placed and seen, by the stored tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from framegate.factory.store.meanings import Draws
from framegate.renderer.data.stack import Stack

TABLES = ("counts", "things", "instances", "requirements", "attempts")  # of the record
COLUMNS = ("instance", "visible")  # of the objects
HEADS = ("Population", "Asked for", "Placed", "Seen")

_COUNTS = ("asked", "placed", "seen", "not_counted")  # the last are placed, and have no instance id


@dataclass
class PopulationCounts:
    """Sums over frames. A thing is seen if one of its objects is `visible`."""

    frames: int = 0
    things: dict[str, dict[str, int]] = field(default_factory=dict)  # by population, then `_COUNTS`
    requirements: dict[str, int] = field(default_factory=dict)  # the frames that were dealt each
    attempts: int = 0  # scenes that were drawn to meet them
    in_clips: bool = False

    def add(self, stack: Stack, draws: Mapping[str, Draws]) -> None:
        """Frames without these tables add nothing; nor do malformed ones, which are refused."""
        try:
            self.merge(_counted(stack, draws))
        except (LookupError, ValueError):
            return

    def merge(self, other: "PopulationCounts") -> None:
        self.frames, self.attempts = self.frames + other.frames, self.attempts + other.attempts
        self.in_clips |= other.in_clips
        for name, counts in other.things.items():
            self._add_things(name, counts)
        for path, frames in other.requirements.items():
            self.requirements[path] = self.requirements.get(path, 0) + frames

    def _add_things(self, name: str, counts: Mapping[str, int]) -> None:
        own = self.things.get(name, {})
        self.things[name] = {key: own.get(key, 0) + counts[key] for key in _COUNTS}

    def rows(self) -> list[tuple[str, ...]]:
        """Under `HEADS`."""
        return [
            (name, f"{counts['asked']:,}", f"{counts['placed']:,}", _seen(counts))
            for name, counts in sorted(self.things.items())
        ]

    def notes(self) -> list[str]:
        made = "are of clips whose first step was made" if self.in_clips else "were made"
        each = "clip" if self.in_clips else "frame"
        notes = [
            f"{frames:,} of {self.frames:,} frames {made} to meet {path}."
            for path, frames in self.requirements.items()
        ]
        if notes:
            notes.append(f"That took {self.attempts / self.frames:.1f} scenes a {each}.")
        if self.in_clips and self.things:
            notes.append("A thing counts once in each frame of its clip.")
        if any(counts["not_counted"] for counts in self.things.values()):
            notes.append(
                "Stuff, such as a tree, has no instance id, and is not counted as seen. "
                "A building is counted only by a sign on its wall."
            )
        return notes

    def lines(self) -> list[str]:
        """For a terminal."""
        if not self.things:
            return self.notes()
        rows = [(f"In {self.frames:,} frame{'s' * (self.frames > 1)}", *HEADS[1:]), *self.rows()]
        name, asked, placed, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
        table = [f"{a:<{name}}  {b:>{asked}}  {c:>{placed}}  {d}" for a, b, c, d in rows]
        return [*table, *self.notes()]


def _seen(counts: Mapping[str, int]) -> str:
    if not counts["not_counted"]:
        return f"{counts['seen']:,}"
    countable = counts["placed"] - counts["not_counted"]
    return f"{counts['seen']:,} of the {countable:,} counted" if countable else "not counted"


def _counted(stack: Stack, draws: Mapping[str, Draws]) -> PopulationCounts:
    if stack.record is None or stack.objects is None:
        raise LookupError("it takes a record and objects")
    counts, things, instances = (stack.record[name] for name in TABLES[:3])
    owned = instances.rows["owner"] > 0
    frame, ids = instances.owners()[owned], instances.rows["instance"][owned]
    row = things.starts[frame] + instances.rows["owner"][owned] - 1
    objects = stack.objects.rows
    visible = (stack.objects.owners() << 32 | objects["instance"])[objects["visible"]]
    chosen = (row, row[np.isin(frame << 32 | ids, visible)], np.setdiff1d(row, row[ids > 0]))
    paths = list(draws["things"].groups)
    sums = [np.bincount(counts.rows["group"].astype(int), counts.rows["count"], len(paths))] + [
        np.bincount(things.rows["group"][np.unique(rows)].astype(int), minlength=len(paths))
        for rows in chosen
    ]
    found = PopulationCounts(len(stack), in_clips="clip" in draws)
    for path, own in zip(paths, np.array(sums, int).T.tolist(), strict=True):
        name = path.removeprefix("scene.things.").split()[0]  # less a remark, as "(behind)"
        found._add_things(name, dict(zip(_COUNTS, own, strict=True)))
    if "requirements" in draws:
        names = draws["requirements"].names["requirement"]
        dealt = stack.record["requirements"].rows["requirement"].astype(int)
        frames = np.bincount(dealt, minlength=len(names)).tolist()
        found.requirements = dict(zip(names[1:], frames[1:], strict=True))
        found.attempts = int(stack.record["attempts"].rows["scene"].sum())
    return found
