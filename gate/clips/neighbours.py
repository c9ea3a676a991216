"""The steps on each side of a frame, as its own record has them."""

from dataclasses import replace

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.record.tables import mover_of, tables_of
from framegate.renderer.data.outputs import FLOWS
from framegate.renderer.data.stack import Rows


def _at(evidence: Evidence, when: str) -> Evidence:
    tables = evidence.shared(tables_of)
    ego = tables[f"{when}_ego"]
    movers = tables[f"{when}_movers"]
    instances, starts = tables["instances"]
    mover, instances = mover_of(evidence, tables["instances"]), instances.copy()
    instances["world_from_mesh"][mover >= 0] = movers.rows["world_from_mesh"][mover[mover >= 0]]
    on_vehicle = np.linalg.solve(
        tables["ego"].rows["world_from_vehicle"], evidence.world_from_camera
    )
    record = tables | {"ego": ego, "movers": movers, "instances": Rows(instances, starts)}
    poses = ego.rows["world_from_vehicle"] @ on_vehicle
    stack = replace(evidence.stack, maps={}, objects=None, world_from_camera=poses, record=record)
    return Evidence(stack, evidence.declared)


def neighbours_of(evidence: Evidence) -> dict[str, Evidence]:
    """By the ending of the name of the flow that leads there. They have no pixels."""
    return {suffix: _at(evidence, when) for suffix, when in FLOWS.items()}
