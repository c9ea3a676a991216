"""How high a road's ground is over the flat map on which things are placed, and how they lean."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.numeric.transforms import about, block, vectors
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import UPRIGHT_FOOT_M
from framegate.renderer.spec.worlds.street import CLIMB_SECTION_M, CLIMB_SECTIONS, MARK_LIFT_M

# All zeros is a plane.
RELIEF = np.dtype(
    [
        *((name, "f8") for name in ("grade", "climb_at_m", "camber", "median_m", "kerb_m")),
        *((name, "f8") for name in ("bend_at_m", "radius_m", "turn")),  # leftwards, in radians
        *((name, "f8") for name in ("start_m", "end_m")),  # along the road
        ("rough_m", "f8"),  # how far flat pieces, and what is laid on them, may be from its camber
    ]
)
CLIMB_M = CLIMB_SECTIONS * CLIMB_SECTION_M

UPRIGHT, TILTS, SHEARS, LIES_FLAT = range(4)


class Surface(NamedTuple):
    """At some points of the map."""

    height_m: Array
    grade: Array  # along x
    station: Array  # along the main road's centre line,
    offset: Array  # and to its left
    heading: Array  # in radians


@inline
def climb_m(relief: np.void, x: float) -> float:
    """On chords of a parabola, and then straight on."""
    sections = min(max((x - relief["climb_at_m"]) / CLIMB_SECTION_M, 0.0), CLIMB_SECTIONS)
    whole, beyond_m = np.floor(sections), max(x - relief["climb_at_m"] - CLIMB_M, 0.0)
    chords = whole * whole / 2 + (sections - whole) * (whole + 0.5)
    return float(relief["grade"] * (chords * (CLIMB_SECTION_M / CLIMB_SECTIONS) + beyond_m))


@inline
def crown_m(relief: np.void, offset: float) -> float:
    return float(relief["camber"] * max(relief["kerb_m"] - max(abs(offset), relief["median_m"]), 0))


@kernel
def _survey(reliefs: Array, xs: Array, ys: Array, out: Array) -> None:
    for at, relief in enumerate(reliefs):
        x, y, left, turn = xs[at], ys[at], np.sign(relief["turn"]), abs(relief["turn"])
        ahead, outward = x - relief["bend_at_m"], relief["radius_m"] - left * y
        angle = math.atan2(ahead, outward)
        angle = min(max(angle + 2 * np.pi * (angle < turn / 2 - np.pi), 0.0), turn)
        station = relief["bend_at_m"] + relief["radius_m"] * angle
        station += ahead * math.cos(angle) - outward * math.sin(angle)
        inward = relief["radius_m"] - ahead * math.sin(angle) - outward * math.cos(angle)
        offset = left * inward if angle else y
        out[0, at] = climb_m(relief, x) + crown_m(relief, offset)
        out[1, at] = relief["grade"] * min(max((x - relief["climb_at_m"]) / CLIMB_M, 0.0), 1.0)
        out[2, at], out[3, at], out[4, at] = station if angle else x, offset, left * angle


def surface_at(relief: Array, x: Array, y: Array) -> Surface:
    relief, x, y = np.broadcast_arrays(relief, x, y)
    out = np.empty((len(Surface._fields), x.size))
    _survey(relief.flatten(), x.astype(float).flatten(), y.astype(float).flatten(), out)
    return Surface(*out.reshape(len(out), *x.shape))


def on_map(relief: Array, station: Array, offset: Array) -> tuple[Array, Array]:
    """As x + iy, and the road's heading there."""
    arc_m = relief["radius_m"] * abs(relief["turn"])
    within = np.clip(station - relief["bend_at_m"], 0, arc_m)
    arm = np.sign(relief["turn"]) * relief["radius_m"]
    heading = within / np.where(arm, arm, 1)
    way, straight_m = np.exp(1j * heading), station - relief["bend_at_m"] - within
    return relief["bend_at_m"] + 1j * arm * (1 - way) + way * (straight_m + 1j * offset), heading


def stances(meshes: Array, mesh: Array, is_countable: Array, on_the_map: Array) -> Array:
    """How each thing meets a slope."""
    label, last = meshes["label"], mesh + meshes["has_next_part"][mesh]
    foot = (meshes["room_high"][:, 0, :2].astype(float) - meshes["room_low"][:, 0, :2])[mesh]
    is_short = (foot * np.linalg.norm(on_the_map[..., :2], axis=1)).max(axis=1) < UPRIGHT_FOOT_M
    is_object = is_countable[label[mesh]] | is_countable[label[last]]
    return np.select(
        [meshes["layer"][mesh] > 0, is_short, is_object], [LIES_FLAT, UPRIGHT, TILTS], SHEARS
    )


def leaning(relief: Array, stance: Array, places: Array) -> Array:
    """(n, 3, 4): what each one's axes are multiplied by, and what is added to its origin."""
    ground, lies_flat = surface_at(relief, places[:, 0], places[:, 1]), stance == LIES_FLAT
    cambered = (relief["median_m"] < abs(ground.offset)) & (abs(ground.offset) < relief["kerb_m"])
    fall = lies_flat * cambered * relief["camber"] * np.sign(ground.offset)
    lift_m = MARK_LIFT_M * lies_flat * (relief["camber"] > 0)
    lean = block(vectors(0, 0, ground.height_m + lift_m), np.ones(3))
    lean[..., :3] = about(1, -np.degrees(np.arctan(ground.grade * (stance == TILTS))))
    lean[:, 2, 0] += ground.grade * (stance >= SHEARS) + fall * np.sin(ground.heading)
    lean[:, 2, 1] -= fall * np.cos(ground.heading)
    return lean


def set_on_ground(lean: Array, on_the_map: Array) -> Array:
    return np.dstack([lean[..., :3] @ on_the_map[..., :3], lean[..., 3] + on_the_map[..., 3]])


def flattened(lean: Array, in_world: Array) -> Array:
    axes = np.linalg.solve(lean[..., :3], in_world[..., :3])
    return np.dstack([axes, in_world[..., 3] - lean[..., 3]])
