"""An export's one table of classes: those of all its releases, merged and renamed as asked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.gate.errors import InputError
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Array, Frame
from framegate.renderer.spec.classes import FIRST_OWN_ID, LAST_OWN_ID

_HAS_STATES = "traffic_light"


class _Entry(NamedTuple):
    """A class of one release, or those of its objects that are in one state."""

    release: int
    label: int
    state: int | None
    key: str  # as `--rename` names it
    name: str  # in the export


def _entries(tables: Sequence[Classes], rename: Mapping[str, str]) -> Iterator[_Entry]:
    known = []
    for release, table in enumerate(tables):
        for label, name in table.names.items():
            yield _Entry(release, label, None, name, rename.get(name, name))
            states = table.states[1:] if name == _HAS_STATES and name in table.countable else ()
            keys = [f"{name}.{state}" for state in states]
            known += [name, *keys]
            for state, key in enumerate(keys, 1):
                if key in rename:
                    yield _Entry(release, label, state, name, rename[key])
    if unknown := [key for key in rename if key not in known]:
        names = ", ".join(dict.fromkeys(known))
        raise InputError(f"--rename: {unknown[0]!r} is not one of {names}")


def _ids(entries: Sequence[_Entry]) -> dict[str, int]:
    """A class keeps its id, and a new name takes its first class's, unless that is taken."""
    ids: dict[str, int] = {}
    for entry in sorted(entries, key=lambda e: (e.state is not None, e.name != e.key)):
        if entry.name not in ids:
            wanted = chain([entry.label] * (entry.state is None), range(FIRST_OWN_ID, LAST_OWN_ID))
            if (free := next((n for n in wanted if n not in ids.values()), None)) is None:
                raise InputError("the releases have too many classes for one byte; merge some")
            ids[entry.name] = free
    return ids


class Renaming:
    def __init__(self, tables: Sequence[Classes], rename: Mapping[str, str]) -> None:
        entries = list(_entries(tables, rename))
        ids, states = _ids(entries), max((table.states for table in tables), key=len)
        # By release, label and state.
        self._labels = np.tile(np.arange(256, dtype=np.uint8)[:, None], (len(tables), 1, 256))
        for release, label, state, _, name in entries:
            self._labels[release, label, slice(None) if state is None else state] = ids[name]

        def become(names: Sequence[str], release: int) -> list[str]:
            return [e.name for n in names for e in entries if (e.release, e.key) == (release, n)]

        stuff = {e.name for e in entries if e.key not in tables[e.release].countable}
        countable = (
            name for at, table in enumerate(tables) for name in become(table.countable, at)
        )
        posed = (name for at, table in enumerate(tables) for name in become(table.posed, at))
        self.classes = Classes(
            names=dict(sorted((label, name) for name, label in ids.items())),
            countable=[name for name in dict.fromkeys(countable) if name not in stuff],
            keypoints=tables[0].keypoints,
            posed=list(dict.fromkeys(posed)),
            states=states,
        )

    @cached_property
    def _keeps_ids(self) -> Array:
        """By release."""
        return np.asarray((self._labels == np.arange(256)[:, None]).all(axis=(1, 2)))

    def apply(self, release: int, frame: Frame, unseen: Array | None) -> None:
        """Give the export's ids to a frame of that release, its rig, and the rows it lacks."""
        if self._keeps_ids[release]:
            return
        labels, cameras = self._labels[release], [frame, *cameras_of(frame).values()]
        tables = [rows for rows in (unseen, *(c.objects for c in cameras)) if rows is not None]
        states = np.zeros(2**16, np.uint8)  # by instance
        for rows in tables:
            if "state" in (rows.dtype.names or ()):
                states[rows["instance"]] = rows["state"]
        for camera in cameras:
            if camera.semantic is not None:
                state = 0 if camera.instance is None else states[camera.instance]
                camera.semantic = labels[camera.semantic, state]
        for rows in [*tables, *(sweep.points for sweep in sweeps_of(frame).values())]:
            rows["label"] = labels[rows["label"], states[rows["instance"]]]
