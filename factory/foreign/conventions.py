"""When the poses do not fit and the gate cannot say why, tries every other way to read them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, get_args

from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.factory.foreign.sections import Pose
from framegate.gate.checks.causes import cause_in, with_cause
from framegate.gate.clause import Result
from framegate.gate.judge import Inspection
from framegate.renderer.data.stack import Stack

_OF_POSES = ("camera", "ground", "reprojection", "flow")
_MOST_NAMED = 3


def _readings(pose: Pose) -> Iterator[dict[str, Any]]:
    """Each as its changes to the layout, the fewest first."""
    keys = [key for key in ("axes", "maps", "order", "up") if key != "order" or not pose.rotation]
    choices = {key: get_args(Pose.model_fields[key].annotation) for key in keys}
    choices["column_major"] = (pose.column_major,) if pose.quaternion else (False, True)
    changes = (
        {
            key: value
            for key, value in zip(choices, values, strict=True)
            if value != getattr(pose, key)
        }
        for values in product(*choices.values())
    )
    yield from sorted(filter(None, changes), key=len)


def _fitting(
    folder: Folder, pose: Pose, entries: list[Entry], clause: str
) -> Iterator[dict[str, Any]]:
    """Readings that give the same poses are tried once."""
    stack = Stack.of([entry.number for entry in entries], list(map(folder.read, entries)))
    gate, tried = folder.gate(), set()
    gate = replace(gate, clauses=[own for own in gate.clauses if own.name in ("camera", clause)])
    assert stack.world_from_camera is not None
    for changes in _readings(pose):
        other = pose.model_copy(update=changes)
        try:
            stack.world_from_camera[:] = [
                folder.main.pose(e, "camera.pose", other, folder.ground_z_m) for e in entries
            ]
        except (FileError, ContentError):
            continue
        if (poses := stack.world_from_camera.tobytes()) not in tried:
            tried.add(poses)
            (inspection := Inspection(gate)).add(stack)
            if all(result.status == "pass" for result in inspection.finish(0, 1).results):
                yield changes


def with_convention(result: Result, folder: Folder, entries: list[Entry]) -> Result:
    pose = folder.layout.camera and folder.layout.camera.pose
    if not (pose and result.frames and result.clause in _OF_POSES) or cause_in(result.detail):
        return result
    frame = min(result.frames)
    pair = entries[frame - (result.clause in ("reprojection", "flow")) : frame + 1]
    found = list(_fitting(folder, pose, pair, result.clause))
    simplest = [changes for changes in found if len(changes) == len(found[0])][:_MOST_NAMED]
    keys = (
        ", ".join(f"{key}: {str(value).lower()}" for key, value in one.items()) for one in simplest
    )
    cause = found and f"the poses would fit with {', or with '.join(keys)} in camera.pose"
    return replace(result, detail=with_cause(result.detail, cause or None))
