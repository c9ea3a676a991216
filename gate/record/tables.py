"""A stack's records, checked so far that kernels can index with them."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from framegate.gate.clause import Declared, Evidence
from framegate.renderer.data.library import LEVELS
from framegate.renderer.data.scene import EGO, INSTANCE, MOVER, PROPOSAL
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import (
    ATTEMPTS,
    EXPOSURE,
    LANE_POINT,
    METER,
    NEIGHBOURS,
    DrawTable,
    rig_table,
    sheets,
)
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.rig import MAX_SENSORS
from framegate.renderer.spec.scene import MAX_TRIES

_MANY_A_FRAME = (
    *("counts", "things", "proposals", "instances", "paints"),
    *("requirements", "movers", "meter", "lanes"),
)


@functools.lru_cache(maxsize=1 + MAX_SENSORS)
def draw_tables_of(declared: Declared) -> dict[str, DrawTable]:
    return sheets(declared.program) if declared.program else {}


def _require(holds: ArrayLike, problem: str) -> None:
    if not np.all(holds):
        raise ValueError(f"a record is malformed: {problem}")


def _below(values: Array, stop: int | Array) -> Array:
    return (values >= 0) & (values < stop)


def _derived(program: Program) -> dict[str, np.dtype]:
    """The tables that hold no draws."""
    tables = {"proposals": PROPOSAL, "instances": INSTANCE, "exposure": EXPOSURE}
    tables |= {"attempts": ATTEMPTS} if program.scene.all_quotas() else {}
    tables |= {"lanes": LANE_POINT} if program.labels.lanes else {}
    tables |= {"ego": EGO} if program.rig else {}
    for when in ("", *(f"{name}_" for name in NEIGHBOURS)) if program.clip else ():
        tables |= {f"{when}ego": EGO, f"{when}movers": MOVER, "meter": METER}
    for name in program.rig_cameras:
        tables |= {rig_table(name, table): tables[table] for table in ("instances", "exposure")}
    return tables


def _is_finite(rows: Array) -> bool:
    names = rows.dtype.names or ()
    if "group" in names:
        return bool(np.isfinite(rows.view(np.float32)).all())
    return all(np.isfinite(rows[name]).all() for name in names)


def tables_of(evidence: Evidence) -> dict[str, Rows]:
    """Raises ValueError unless every table is there, and every reference leads somewhere."""
    record, declared = evidence.record, draw_tables_of(evidence.declared)
    types = {name: draw_table.dtype for name, draw_table in declared.items()}
    for name, dtype in (types | _derived(evidence.program)).items():
        _require(
            name in record and record[name].rows.dtype == dtype,
            f"{name} is missing or has other columns",
        )
        rows, starts = record[name]
        _require(name.endswith(_MANY_A_FRAME) or np.diff(starts) == 1, f"{name} is not one row")
        _require(_is_finite(rows), f"{name} holds NaN or infinity")
    for name, draw_table in declared.items():
        rows = record[name].rows
        _require(_below(rows["group"], len(draw_table.laws)), f"{name} names an undeclared group")
        for column, names in draw_table.names.items():
            _require(_below(rows[column], len(names)), f"{name}.{column} is no known name")

    things = np.diff(record["things"].starts)
    instances = record["instances"]
    paints = record["paints"]
    _require(things <= MAX_TRIES, "it has too many things")
    _require(np.diff(record["proposals"].starts) == things, "things and proposals differ in number")
    meshes = sum(len(model.meshes) for model in evidence.library.models.values())
    of_movers = [name for name in record if name.endswith("movers")]
    for name in ("proposals", "instances", *of_movers):
        _require(_below(record[name].rows["mesh"], meshes), "no such mesh")
    for movers in map(record.__getitem__, of_movers):
        _require(_below(movers.rows["owner"] - 1, things[movers.owners()]), "a mover is no thing")
    x, y, z = instances.rows["world_from_mesh"][..., :3].transpose(2, 0, 1)
    _require(_below(instances.rows["level"], LEVELS), "no such level of detail")
    _require((np.cross(x, y) * z).sum(axis=1) > 0, "an instance is mirrored or flat")
    _require(_below(instances.rows["owner"], things[instances.owners()] + 1), "no such owner")
    _require(_below(paints.rows["index"], things[paints.owners()] + 1), "a paint has no owner")
    return record


def first_owners(evidence: Evidence) -> Array:
    """Numbers the owners through a stack: each frame has its fixtures, and then its things."""
    return np.asarray(
        evidence.shared(tables_of)["things"].starts + np.arange(len(evidence.stack) + 1)
    )


def by_owner(evidence: Evidence, table: Rows) -> Array:
    """The `owner` of each row of a table, as `first_owners` numbers them."""
    return np.asarray(first_owners(evidence)[table.owners()] + table.rows["owner"])


def mover_of(evidence: Evidence, table: Rows) -> Array:
    """For each row of a table that has owners, its row in `movers`, or -1."""
    rows, movers = np.full(first_owners(evidence)[-1], -1), evidence.shared(tables_of)["movers"]
    rows[by_owner(evidence, movers)] = np.arange(len(movers.rows))
    return np.asarray(rows[by_owner(evidence, table)])
