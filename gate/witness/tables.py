"""A stack's records, checked so far that kernels can index with them."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from framegate.gate.clause import Declared, Evidence
from framegate.renderer.data.library import LEVELS
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import EXPOSURE, INSTANCE, DrawTable, sheets
from framegate.renderer.spec.program import MAX_THINGS

_ONE_A_FRAME = ("camera", "scene", "look", "light", "sensor", "exposure")


@functools.lru_cache(maxsize=2)
def sheets_of(declared: Declared) -> dict[str, DrawTable]:
    return sheets(declared.program) if declared.program else {}


def _require(holds: ArrayLike, problem: str) -> None:
    if not np.all(holds):
        raise ValueError(f"a record is malformed: {problem}")


def _below(values: Array, stop: int | Array) -> Array:
    return (values >= 0) & (values < stop)


def tables_of(evidence: Evidence) -> dict[str, Rows]:
    """Raises ValueError unless every table is there, and every reference leads somewhere."""
    record, declared = evidence.record, sheets_of(evidence.declared)
    types = {name: draw_table.dtype for name, draw_table in declared.items()}
    for name, dtype in (types | {"instances": INSTANCE, "exposure": EXPOSURE}).items():
        _require(
            name in record and record[name].rows.dtype == dtype,
            f"{name} is missing or has other columns",
        )
        rows, starts = record[name]
        _require(name not in _ONE_A_FRAME or np.diff(starts) == 1, f"{name} is not one row")
        floats = [rows.view(np.float32)]
        if name == "instances":
            floats = [rows["position_m"], rows["heading_deg"], rows["scale"]]
        for values in floats:
            _require(np.isfinite(values), f"{name} holds NaN or infinity")
    for name, draw_table in declared.items():
        rows = record[name].rows
        _require(_below(rows["group"], len(draw_table.laws)), f"{name} names an undeclared group")
        for column, names in draw_table.names.items():
            _require(_below(rows[column], len(names)), f"{name}.{column} is no known name")

    things = np.diff(record["things"].starts)
    instances = record["instances"]
    paints = record["paints"]
    _require(things <= MAX_THINGS, "it has too many things")
    _require(_below(instances.rows["mesh"], len(evidence.library.packed.meshes)), "no such mesh")
    _require(_below(instances.rows["level"], LEVELS), "no such level of detail")
    _require(instances.rows["scale"] > 0, "an instance's scale is not above 0")
    _require(_below(instances.rows["owner"], things[instances.owners()] + 1), "no such owner")
    _require(_below(paints.rows["index"], things[paints.owners()] + 1), "a paint has no owner")
    return record


def worst_by_frame(
    values: Array, owners: Array, frames: int, empty: float = 0.0
) -> tuple[Array, Array]:
    """Each frame's greatest value, or a NaN, and its row; `empty` and -1 if it has no rows."""
    worst, rows = np.full(frames, empty), np.full(frames, -1)
    with np.errstate(invalid="ignore"):
        np.maximum.at(worst, owners, values.astype(float))
    at_worst = np.flatnonzero((values == worst[owners]) | (values != values))
    rows[owners[at_worst]] = at_worst
    return worst, rows
