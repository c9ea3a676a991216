"""The objects that KITTI and nuScenes are due to hold, worked out afresh from their corners."""

from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from framegate.factory.exports.plan import Exported, Plan
from framegate.renderer.frame import Array


def due_objects(exported: Exported, plan: Plan) -> list[Any]:
    """A row's `rides` is kept only if its bicycle has become a part of it."""
    listed = exported.frame.objects
    if listed is None or exported.unseen is None or not plan.boxes_3d:
        return [] if listed is None else list(listed)
    assert exported.frame.image is not None
    rows = {int(row["instance"]): row for row in (*listed.copy(), *exported.unseen.copy())}
    for number in exported.with_mirrors:
        rows[number]["size_m"][1] = rows[number]["base_width_m"]
    apart = set(exported.classes.names.values()) - set(plan.options.classes) | {"person"}
    for row in list(rows.values()):
        if exported.classes.names[row["label"]] in apart or row["rides"] not in rows:
            row["rides"] = 0
        else:
            _add(row, rows.pop(row["rides"]), *exported.frame.image.shape[:2])
    return list(rows.values())


def _corners(row: Any) -> Array:
    turn = Rotation.from_euler("z", float(row["heading_deg"]), degrees=True)
    signs = np.array(list(product((-0.5, 0.5), repeat=3)))
    return np.asarray(turn.apply(signs * row["size_m"]) + row["centre_m"])


def _add(whole: Any, part: Any, height: int, width: int) -> None:
    turn = Rotation.from_euler("z", float(whole["heading_deg"]), degrees=True)
    corners = turn.apply(np.vstack([_corners(whole), _corners(part)]), inverse=True)
    whole["size_m"] = np.ptp(corners, axis=0)
    whole["centre_m"] = turn.apply(corners.min(axis=0) + np.ptp(corners, axis=0) / 2)
    for count, name in {"pixels": "box", "amodal_pixels": "amodal_box"}.items():
        if not whole[count]:
            whole[name] = part[name]
        elif part[count]:
            whole[name][:2] = np.minimum(whole[name], part[name])[:2]
            whole[name][2:] = np.maximum(whole[name], part[name])[2:]
        whole[count] += part[count]
    for name in ("visible", "visible_fraction"):
        whole[name] = max(whole[name], part[name])
    left, top, right, bottom = whole["amodal_box"].tolist()
    inside = (min(right, width) - max(left, 0)) * (min(bottom, height) - max(top, 0))
    whole["truncation"] = 1 - inside / max((right - left) * (bottom - top), 1)
