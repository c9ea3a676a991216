"""A stack's records, checked so far that kernels can index with them."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from framegate.gate.clause import Declared, Evidence
from framegate.renderer.data.library import LEVELS
from framegate.renderer.data.scene import INSTANCE, PROPOSAL
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import ATTEMPTS, EXPOSURE, FIRST, DrawTable, sheets
from framegate.renderer.spec.scene import MAX_TRIES

_ONE_A_FRAME = ("camera", "scene", "look", "light", "sensor", "exposure", "attempts")


@functools.lru_cache(maxsize=2)
def draw_tables_of(declared: Declared) -> dict[str, DrawTable]:
    return sheets(declared.program) if declared.program else {}


def _require(holds: ArrayLike, problem: str) -> None:
    if not np.all(holds):
        raise ValueError(f"a record is malformed: {problem}")


def _below(values: Array, stop: int | Array) -> Array:
    return (values >= 0) & (values < stop)


def tables_of(evidence: Evidence) -> dict[str, Rows]:
    """Raises ValueError unless every table is there, and every reference leads somewhere."""
    record, declared = evidence.record, draw_tables_of(evidence.declared)
    types = {name: draw_table.dtype for name, draw_table in declared.items()}
    derived = {"proposals": PROPOSAL, "instances": INSTANCE, "exposure": EXPOSURE}
    derived |= {"attempts": ATTEMPTS} if "requirements" in declared else {}
    for name, dtype in (types | derived).items():
        _require(
            name in record and record[name].rows.dtype == dtype,
            f"{name} is missing or has other columns",
        )
        rows, starts = record[name]
        _require(
            name.removeprefix(FIRST) not in _ONE_A_FRAME or np.diff(starts) == 1,
            f"{name} is not one row",
        )
        floats = rows["world_from_mesh"] if "mesh" in (dtype.names or ()) else rows.view(np.float32)
        _require(np.isfinite(floats), f"{name} holds NaN or infinity")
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
    for name in ("proposals", "instances"):
        _require(_below(record[name].rows["mesh"], meshes), "no such mesh")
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
