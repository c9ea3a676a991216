"""The clause that ties each step of a clip to the one before."""

from collections.abc import Iterator

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.tables import draw_tables_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import ACCELERATION_MPS2


def jumps_of(before: Array, now: Array, seconds: float) -> Iterator[str]:
    _, one, other = np.intersect1d(before["instance"], now["instance"], return_indices=True)
    before, now = before[one], now[other]
    for number in now["instance"][before["label"] != now["label"]][:1]:
        yield f"the id {number} had another class a step before"
    if {"centre_m", "size_m", "velocity_mps"} <= set(now.dtype.names or ()):
        speed = np.linalg.norm([before["velocity_mps"], now["velocity_mps"]], axis=2).max(axis=0)
        reach_m = (speed + ACCELERATION_MPS2 * seconds) * seconds + now["size_m"].max(axis=1)
        apart_m = np.linalg.norm((now["centre_m"] - before["centre_m"])[:, :2], axis=1)
        for number in now["instance"][apart_m > reach_m][:1]:
            yield f"the id {number} has jumped further than its speed takes it"


def _records(before: dict[str, Array], now: dict[str, Array], drawn: list[str]) -> Iterator[str]:
    pairs = {f"its {name} has changed": (before[name], now[name]) for name in (*drawn, "proposals")}
    for name in ("ego", "movers"):
        pairs[f"its {name} is not what the step before led to"] = before[f"next_{name}"], now[name]
        pairs[f"its previous_{name} is not the step before's"] = (
            before[name],
            now[f"previous_{name}"],
        )
    earlier = now["meter"][1:]
    pairs["its meter's readings are not the earlier steps'"] = (
        before["meter"][: len(earlier)],
        earlier,
    )
    yield from (text for text, (one, other) in pairs.items() if one.tobytes() != other.tobytes())


def _tracks(evidence: Evidence) -> Reading:
    assert evidence.program.clip
    measured, found = np.full(len(evidence.stack), NOTHING), dict[int, list[str]]()
    for earlier, position, at in evidence.consecutive():
        objects = earlier.objects.of(position), evidence.objects.of(at)
        found[at] = [*jumps_of(*objects, 1 / evidence.program.clip.rate_hz)]
        before, now = (
            {name: table.of(n) for name, table in each.record.items()}
            for each, n in ((earlier, position), (evidence, at))
        )
        found[at] += _records(before, now, list(draw_tables_of(evidence.declared)))
        measured[at] = len(found[at])
    return Reading(measured, lambda at: "; ".join(found[at]))


TRACKS = FrameClause(
    "tracks",
    "From one step to the next, an id keeps its class and does not jump. The draws stay the same, "
    "and each step's record goes on from the last one's.",
    frozenset({"record", "objects", "a clip"}),
    Tolerance(0, "problems", "exact; a centre may move by its speed and its own size"),
    _tracks,
)
