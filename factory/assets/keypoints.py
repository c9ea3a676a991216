"""Finds COCO's 17 keypoints on a humanoid rig, by the names of its joints."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from framegate.factory.assets.affine import apply, determinant, direction, dot, inverse
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import cross

# What rigs call the bone that starts at each joint, in COCO's order, the surest name first.
_LIMBS = (
    ("upperarm", "uparm", "armupper", "arm", "shldr", "shldrbend", "shoulder"),
    ("lowerarm", "forearm", "armlower", "forearmbend", "elbow"),
    ("wrist", "hand", "palm"),
    ("upperleg", "upleg", "legupper", "thigh", "thighbend", "hip"),
    ("lowerleg", "leglower", "calf", "shin", "knee", "leg"),
    ("ankle", "foot"),
)
_HEAD = ("head", "spine006")  # the second is Rigify's
_BONES = {name for names in (*_LIMBS, _HEAD) for name in names}
_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
_CONTROLS = {"ik", "fk", "mch", "ctrl", "control", "pole", "target", "twist", "tweak", "roll"}

# Nose, eyes and ears, from the middle of the head's box, in its half sides: ahead, left and up.
_FACE = np.array(
    [(1.0, 0, -0.2), (0.8, 0.36, 0.08), (0.8, -0.36, 0.08), (-0.1, 1, -0.1), (-0.1, -1, -0.1)]
)


class Humanoid(NamedTuple):
    head: int  # a node
    limbs: list[int]  # the nodes of COCO's last twelve keypoints


def _bone(name: str) -> tuple[str, str]:
    """`mixamorig:LeftForeArm_09` is ("left", "forearm")."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if _CONTROLS & set(words):
        return "", ""
    if re.search(r"spine\.?006", name):
        return "", _HEAD[1]
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    words = [word for word in words if word not in (*_SIDES, "jnt", "joint", "bone")]
    endings = ("".join(words[start:]) for start in range(len(words)))
    return side, next((ending for ending in endings if ending in _BONES), "")


def find_humanoid(joints: Mapping[int, str], rest: Array) -> Humanoid | None:
    """`joints` has parents before their children, and `rest` holds each node's matrix."""
    nodes = {_bone(name): node for node, name in reversed(list(joints.items()))}
    wanted = [("", _HEAD), *((side, names) for names in _LIMBS for side in ("left", "right"))]
    found = [[nodes[side, n] for n in names if (side, n) in nodes] for side, names in wanted]
    if not all(found):
        return None
    head, *limbs = (options[0] for options in found)
    shoulders, _, _, hips, _, ankles = (
        rest[limbs[i], :, 3] + rest[limbs[i + 1], :, 3] for i in range(0, len(limbs), 2)
    )
    # Rigs of four-legged animals use the same names, but their backs lie across their legs.
    upright = dot(direction(shoulders - hips), direction(hips - ankles)) > 0.6
    return Humanoid(head, limbs) if upright and determinant(rest[head]) else None


def face_on(humanoid: Humanoid, rest: Array, head_points: Array) -> Array:
    """The five points of the face in the head joint's frame, estimated from its vertices."""
    left_shoulder, right_shoulder, *_, left_ankle, right_ankle = rest[humanoid.limbs, :, 3]
    up = direction(left_shoulder + right_shoulder - left_ankle - right_ankle)
    ahead = direction(cross(left_shoulder - right_shoulder, up))
    axes = np.array([ahead, cross(up, ahead), up])
    along = dot(head_points[:, None], axes)
    low, high = along.min(axis=0), along.max(axis=0)
    face = dot(((low + high) / 2 + _FACE * (high - low) / 2)[:, None], axes.T)
    return apply(inverse(rest[humanoid.head]), face)


def keypoints_of(humanoid: Humanoid, face: Array, pose: Array) -> Array:
    return np.concatenate([apply(pose[humanoid.head], face), pose[humanoid.limbs, :, 3]])
