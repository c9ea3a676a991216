"""Reads runs, released or refused, and says how two of them differ."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from framegate.factory.store.batches import Batch
from framegate.factory.store.locations import Location
from framegate.factory.store.release import Release
from framegate.gate.verdict import Verdict
from framegate.renderer.frame import Array, Frame, Sweep


def fired_in(verdicts: Iterable[Verdict]) -> dict[str, int]:
    """The clauses and audits that failed, each with how many frames it named."""
    fired: dict[str, int] = {}
    for result in (result for verdict in verdicts for result in verdict.failures):
        fired[result.clause] = fired.get(result.clause, 0) + len(result.frames)
    return fired


def stored_batches(folder: Location) -> list[Batch]:
    """Released or refused, in order."""
    release = Release(folder)
    return sorted(release.batches() + release.refused(), key=lambda batch: batch.first)


def paired_frames(one: Path, other: Path) -> tuple[list[Frame], list[Frame]]:
    """Those that two small runs both hold, in order. Either may have withheld some."""
    ours, theirs = _stored_frames(one), _stored_frames(other)
    numbers = sorted(ours.keys() & theirs.keys())
    return [ours[number] for number in numbers], [theirs[number] for number in numbers]


def _stored_frames(folder: Path) -> dict[int, Frame]:
    stacks = (s for batch in stored_batches(folder) for s in batch.stacks(batch.manifest()))
    return {number: s.frame(at) for s in stacks for at, number in enumerate(s.numbers.tolist())}


class Difference(NamedTuple):
    """In one field. Values are compared only where both frames have as many."""

    frames: float  # the share that differ
    values: float  # the share that differ
    mean: float  # the size of a difference, over the values that differ, in the field's own unit
    largest: float


def _fields(sensor: Frame | Sweep) -> dict[str, Array]:
    fields = dict(vars(sensor))
    tables = {name: fields.pop(name) for name in fields.keys() & {"objects", "points"}}
    if isinstance(sensor, Frame):
        fields |= sensor.camera.matrices() if sensor.camera else {}
        tables |= {f"record.{name}": rows for name, rows in (sensor.record or {}).items()}
        for name, own in (sensor.rig or {}).items():
            fields |= {f"rig.{name}.{field}": values for field, values in _fields(own).items()}
    for name, rows in tables.items():
        fields |= {f"{name}.{column}": rows[column] for column in rows.dtype.names or ()}
    return {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}


def _unequal(one: Array, other: Array) -> Array:
    """A NaN, as in flow that leads nowhere, equals another."""
    return np.asarray((one != other) & ((one == one) | (other == other)))


def differences(sound: Sequence[Frame], other: Sequence[Frame]) -> dict[str, Difference]:
    """By field, for those that differ."""
    values: dict[str, int] = defaultdict(int)
    found: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
    for ours, theirs in zip(map(_fields, sound), map(_fields, other), strict=True):
        for name, one in ours.items():
            values[name] += one.size
            if one.shape != theirs[name].shape:
                found[name].append((0, 0, 0))
            elif (unequal := _unequal(one, theirs[name])).any():
                sizes = np.nan_to_num(abs(one[unequal].astype(float) - theirs[name][unequal]))
                found[name].append((len(sizes), sizes.sum(), sizes.max()))
    summed = {}
    for name in (name for name in values if name in found):
        counts, sums, largest = zip(*found[name], strict=True)
        share, mean = sum(counts) / max(values[name], 1), sum(sums) / max(sum(counts), 1)
        summed[name] = Difference(len(counts) / len(sound), share, mean, max(largest))
    return summed
