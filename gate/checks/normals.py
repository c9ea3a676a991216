"""Without a record: normals have unit length, and lie across the flat parts of the depth."""

from collections.abc import Callable
from itertools import permutations, product

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.frame import Array

_PATCHES = 24  # a side, at most
_MOST_PIXELS = 20_000  # whose length is measured
_BY_CHANCE = 12  # patches credited to the stored normals, so that a handful decides nothing
_AGREE_DEG = 25  # smooth shading and bump maps turn a normal from its face by less
_UNIT = 0.03  # twice what rounding each of three parts to 8 bits, and then again, can do

_TURNS = [
    np.eye(3)[[*order]] * signs
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]


def _from_srgb(levels: Array) -> Array:
    return np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)


def _as_colours(curve: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """A curve is applied to the stored levels, whose axes may point the other way."""
    return lambda normal: 2 * curve((normal + 1) / 2) - 1


_CURVES: dict[str, Callable[[Array], Array]] = {
    "they went through a display gamma of 2.2": _as_colours(lambda levels: levels**2.2),
    "they went through the sRGB gamma": _as_colours(_from_srgb),
    "a display gamma was taken off them": _as_colours(lambda levels: levels ** (1 / 2.2)),
    "they are stored from 0 to 1, not from -1 to 1": lambda normal: 2 * normal - 1,
    "they are stored from -1 to 1, not from 0 to 1": lambda normal: (normal + 1) / 2,
}


def _not_unit(normals: Array) -> float:
    return float(np.mean(abs(np.linalg.norm(normals, axis=1) - 1) > _UNIT))


@each_frame
def _unit_normals(evidence: Evidence, position: int) -> Finding:
    """Without a depth, a surface is where there is an id, or else a normal."""
    maps = evidence.stack.maps
    normal = maps["normal"][position]
    if DISTANCES in evidence.declared.facts:
        solid = evidence.distances_mm[position] > 0
    elif "instance" in maps and maps["instance"][position].any():
        solid = maps["instance"][position] > 0
    else:
        solid = normal.any(axis=2) if normal.any() else np.ones(normal.shape[:2], bool)
    if not (places := np.flatnonzero(solid)).size:
        return Finding(NOTHING)
    normals = normal.reshape(-1, 3)[places[:: len(places) // _MOST_PIXELS + 1]] / 127
    share = _not_unit(normals)

    def says() -> str:
        symptom = f"{share:.0%} of the normals on surfaces are not of unit length"
        if not np.ptp(normals, axis=0).any():
            return with_cause(symptom, "the normals are constant, with one value everywhere")
        undone = [
            (name, undo(normals * signs))
            for name, undo in _CURVES.items()
            for signs in product((1, -1), repeat=3)
        ]
        cause, best = min(undone, key=lambda one: abs(np.linalg.norm(one[1], axis=1) - 1).mean())
        return with_cause(
            symptom, cause if _not_unit(best) <= UNIT_NORMALS.tolerance.value else None
        )

    return Finding(share, says)


def _patches(evidence: Evidence, position: int) -> tuple[Array, Array]:
    """The plane's normal and the stored one, on flat patches of 3x3 where that is steady."""
    maps, shape = evidence.stack.maps, evidence.stack.maps["normal"].shape[1:3]
    apart = max(max(shape) // 160, 1)
    starts = [np.arange(0, side - 2 * apart, max(side // _PATCHES, 2)) for side in shape]
    corners = np.reshape(np.meshgrid(*starts), (2, -1, 1, 1))
    rows, columns = corners + apart * np.indices((3, 3))[:, None]
    depths = evidence.distances_mm[position][rows, columns].astype(float)
    stored = maps["normal"][position][rows, columns].astype(float)
    points = evidence.camera(position).rays(columns, rows) * depths[..., None]
    across, down = points[:, 1, 2] - points[:, 1, 0], points[:, 2, 1] - points[:, 0, 1]
    with np.errstate(all="ignore"):
        flat = np.cross(down, across)
        flat /= np.linalg.norm(flat, axis=1, keepdims=True)
    off = abs(np.einsum("prck,pk->prc", points - points[:, 1:2, 1:2], flat)).max(
        axis=(1, 2), initial=0
    )
    error = evidence.declared.precision.depth_error_mm(depths[:, 1, 1])
    size = np.minimum(np.linalg.norm(across, axis=1), np.linalg.norm(down, axis=1))
    steady = abs(stored - stored[:, 1:2, 1:2]).max(axis=(1, 2, 3), initial=0) <= 1
    usable = (depths > 0).all(axis=(1, 2)) & (off <= 4 * error) & (size > 20 * error) & steady
    if "semantic" in maps:  # leaves are shaded as their crown is shaped, not as they lie
        leaves = [
            n for n, name in evidence.declared.assumptions.names.items() if name == "vegetation"
        ]
        usable &= ~np.isin(maps["semantic"][position][rows[:, 1, 1], columns[:, 1, 1]], leaves)
    return flat[usable], stored[usable, 1, 1] / 127


def _named(turn: Array) -> str:
    return ", ".join("-" * int(row.sum() < 0) + "xyz"[abs(row).argmax()] for row in turn)


@each_frame
def _normals(evidence: Evidence, position: int) -> Finding:
    (flat, stored), limit = _patches(evidence, position), NORMALS.tolerance.value
    if len(flat) <= limit * _BY_CHANCE:
        return Finding(NOTHING)
    turns = {f"they would fit as ({_named(turn)})": turn.T for turn in _TURNS}
    if "camera" in evidence.declared.provides:
        turns["they are in the world's axes, not the camera's"] = evidence.world_from_camera[
            position, :3, :3
        ]
    fits = (stored @ np.array([*turns.values()]) * flat).sum(axis=2) > np.cos(
        np.radians(_AGREE_DEG)
    )
    declared = fits[0]
    rivals = np.vstack([fits, ~declared])  # the last stands for any other reading
    odds = (rivals & ~declared).sum(axis=1) / ((declared & ~rivals).sum(axis=1) + _BY_CHANCE)

    def says() -> str:
        symptom = (
            f"the normals do not fit {np.sum(~declared)} of the depth's {len(flat)} flat patches"
        )
        counts = fits.sum(axis=1)
        best = [name for name, count in zip(turns, counts, strict=True) if count == counts.max()]
        return with_cause(
            symptom, ", or ".join(best[:3]) if counts.max() >= 0.8 * len(flat) else None
        )

    return Finding(odds.max(), says)


UNIT_NORMALS = FrameClause(
    "unit-normals",
    "On surfaces, normals have unit length.",
    frozenset({"normal"}),
    Tolerance(0.5, "of pixels", "a renderer may average normals along outlines and in foliage"),
    _unit_normals,
)
NORMALS = FrameClause(
    "normals",
    "On flat surfaces, no other reading of the normals' axes fits the depth much better.",
    frozenset({"normal", DISTANCES, "intrinsics"}),
    Tolerance(3, "to 1", "clean frames, as for `flat`"),
    _normals,
    unmeasured="no frame has enough flat patches, at this precision",
)
