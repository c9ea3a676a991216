"""Without a record: where depth is flat and the stored normal is steady, the two must agree."""

from itertools import permutations, product

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.classes import CLASSES
from framegate.renderer.frame import Array

_PATCHES = 24  # a side, at most
_BY_CHANCE = 12  # patches credited to the stored normals, so that a handful decides nothing
_AGREE_DEG = 25  # smooth shading and bump maps turn a normal from its face by less
_UNIT = 0.87  # rounding each of three parts to a step moves the length by this, at most
_MOST_NOT_UNIT = 0.1  # of the pixels, as a renderer may blend normals along outlines

_TURNS = [
    np.eye(3)[[*order]] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]


def _patches(evidence: Evidence) -> tuple[Array, Array, Array]:
    """For patches of 3x3 points: the plane's normal, the stored one, and whether both hold."""
    maps, (height, width) = evidence.stack.maps, evidence.stack.maps["normal"].shape[1:3]
    apart = max(max(height, width) // 160, 1)
    starts = [np.arange(0, side - 2 * apart, max(side // _PATCHES, 2)) for side in (height, width)]
    corners = np.reshape(np.meshgrid(*starts), (2, -1, 1, 1))
    rows, columns = corners + apart * np.indices((3, 3))[:, None]
    depths = maps["depth_mm"][:, rows, columns].astype(float)
    stored = maps["normal"][:, rows, columns].astype(float)
    rays = [evidence.camera(at).rays(columns, rows) for at in range(len(depths))]
    points = np.array(rays) * depths[..., None]
    across, down = points[:, :, 1, 2] - points[:, :, 1, 0], points[:, :, 2, 1] - points[:, :, 0, 1]
    with np.errstate(all="ignore"):
        flat = np.cross(down, across)
        flat /= np.linalg.norm(flat, axis=2, keepdims=True)
    heights = np.einsum("fprck,fpk->fprc", points - points[:, :, 1:2, 1:2], flat)
    off = abs(heights).max(axis=(2, 3), initial=0)
    error = evidence.declared.precision.depth_error_mm(depths[:, :, 1, 1])
    size = np.minimum(np.linalg.norm(across, axis=2), np.linalg.norm(down, axis=2))
    steady = abs(stored - stored[:, :, 1:2, 1:2]).max(axis=(2, 3, 4), initial=0) <= 1
    usable = (depths > 0).all(axis=(2, 3)) & (off <= 4 * error) & (size > 20 * error) & steady
    if "semantic" in maps:  # leaves are shaded as their crown is shaped, not as they lie
        usable &= maps["semantic"][:, rows[:, 1, 1], columns[:, 1, 1]] != CLASSES["vegetation"]
    return flat, stored[:, :, 1, 1] / 127, usable


def _measure(evidence: Evidence) -> Reading:
    normal, solid = evidence.stack.maps["normal"], evidence.stack.maps["depth_mm"] > 0
    lengths = np.sqrt(np.einsum("...k,...k", normal, normal, dtype=np.float32))
    unlike = (abs(lengths - 127 * solid) > _UNIT).mean(axis=(1, 2))
    flat, stored, usable = _patches(evidence)

    def agreeing(normals: Array) -> Array:
        return np.asarray(usable & ((normals * flat).sum(axis=2) > np.cos(np.radians(_AGREE_DEG))))

    declared = agreeing(stored)
    rivals = {f"they would fit as ({_named(turn)})": agreeing(stored @ turn.T) for turn in _TURNS}
    rivals["they fit the world's axes, not the camera's"] = agreeing(
        stored @ evidence.world_from_camera[:, :3, :3]
    )
    rivals["they do not lie across the surfaces that the depth shows"] = usable & ~declared
    fits = np.array(list(rivals.values()))
    against = (fits & ~declared).sum(axis=2)
    odds = against / ((declared & ~fits).sum(axis=2) + _BY_CHANCE)

    def explain(position: int) -> str:
        if unlike[position] > _MOST_NOT_UNIT:
            return f"{unlike[position]:.0%} of them are not of unit length on surfaces and 0 on sky"
        named = np.where(odds > NORMALS.tolerance.value, fits.sum(axis=2), -1)[:-1, position]
        best = int(named.argmax()) if named.max() >= 0 else -1
        return f"{list(rivals)[best]}, on {against[best, position]} flat patches"

    measured = np.where(usable.any(axis=1), odds.max(axis=0), NOTHING)
    return Reading(np.where(unlike > _MOST_NOT_UNIT, np.inf, measured), explain)


def _named(turn: Array) -> str:
    return ", ".join("-" * int(row.sum() < 0) + "xyz"[abs(row).argmax()] for row in turn)


NORMALS = FrameClause(
    "normals",
    "Normals have unit length, and on flat surfaces no other reading of their axes fits the "
    "depth much better.",
    frozenset({"normal", "depth_mm", "camera"}),
    Tolerance(3, "to 1", "clean frames, as for `flat`"),
    _measure,
)
