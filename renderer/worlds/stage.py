"""The scene stage: from the scene seed to a camera and instances of the library's meshes."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.classes import FIRST_COUNTABLE
from framegate.renderer.data.library import Library, Variants
from framegate.renderer.frame import Array, Camera, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.record import INSTANCE, model_names, populations, sheets
from framegate.renderer.spec.constants import (
    ABREAST_GAP_M,
    CAMERA_ROOM_M,
    DETAIL_MOST_RADIUS_M,
    DETAIL_RADIUS_PX,
    FRONTAGE_DEPTH_M,
    TOUCH_M,
)
from framegate.renderer.spec.program import SIDES, ZONES, Program
from framegate.renderer.worlds.camera import intrinsics_of, mount
from framegate.renderer.worlds.ground import MOST_GROUND_PIECES, ground_meshes, lay_ground

_ROAD, _PAVEMENT = ZONES.index("road"), ZONES.index("pavement")
_LEFT = SIDES.index("left")

# A proposed thing, and the two upright boxes along the road that hold it.
_PROPOSAL = np.dtype(
    [
        ("mesh", "i8"),
        ("zone", "i8"),
        ("side", "f8"),
        ("position", "f8", 3),
        ("heading", "f8"),
        ("scale", "f8", 3),
        ("low", "f8", (2, 3)),
        ("high", "f8", (2, 3)),
    ]
)


class Scene(NamedTuple):
    camera: Camera
    instances: Array
    identities: Array  # of the things: adding a population changes no other's
    draws: dict[str, Array]


@step
def _variant(variants: Variants, thing: np.void) -> int:
    model = int(thing["model"])
    at = variants.first[model]
    while at + 1 < variants.first[model + 1] and thing["variant"] >= variants.up_to[at]:
        at += 1
    return int(variants.mesh[at])


@step
def _zone(scene: np.void, zone: int) -> tuple[float, float]:
    """How far its edges are from the centre line."""
    kerb = scene["road_width_m"] / 2
    if zone == _ROAD:
        return -kerb, kerb
    back = kerb + scene["pavement_width_m"]
    return (kerb, back) if zone == _PAVEMENT else (back, back + FRONTAGE_DEPTH_M)


@step
def _turn_room(proposal: np.void, mesh: np.void) -> None:
    """Box the mesh's room as it is scaled and turned, about the origin."""
    sin, cos = sin_cos(proposal["heading"])
    scale = proposal["scale"]
    for part in range(2):
        low, high = mesh["room_low"][part], mesh["room_high"][part]
        x = (scale[0] * high[0] + scale[0] * low[0]) / 2
        y = (scale[1] * high[1] + scale[1] * low[1]) / 2
        dx, dy = scale[0] * high[0] - x, scale[1] * high[1] - y
        middle = (x * cos - y * sin, x * sin + y * cos)
        reach = (dx * abs(cos) + dy * abs(sin), dx * abs(sin) + dy * abs(cos))
        for axis in range(2):
            proposal["low"][part, axis] = middle[axis] - reach[axis]
            proposal["high"][part, axis] = middle[axis] + reach[axis]
        proposal["low"][part, 2] = scale[2] * low[2]
        proposal["high"][part, 2] = scale[2] * high[2]


@step
def _join(proposal: np.void, leader: np.void, mesh: np.void) -> None:
    """Stand next to `leader`, facing its way, along whichever axis is nearer to abreast."""
    proposal["zone"], proposal["side"] = leader["zone"], leader["side"]
    proposal["heading"] = leader["heading"]
    _turn_room(proposal, mesh)
    sin, cos = sin_cos(proposal["heading"])
    for axis in range(2):
        proposal["position"][axis] = leader["position"][axis]
    if abs(sin) > abs(cos) + TOUCH_M:
        proposal["position"][0] = leader["high"][0, 0] + ABREAST_GAP_M + proposal["high"][0, 0]
    else:
        reach = leader["high"][0, 1] - leader["position"][1] + proposal["high"][0, 1]
        proposal["position"][1] += leader["side"] * (reach + ABREAST_GAP_M)


@step
def _stand(proposal: np.void, thing: np.void, mesh: np.void, scene: np.void, row: Array) -> None:
    """Stand where the draws say. `row` holds where each side's row ends so far, or NaN."""
    side = int(thing["side"])
    proposal["zone"] = int(thing["zone"])
    proposal["side"] = 1.0 if side == _LEFT else -1.0
    proposal["heading"] = thing["heading_deg"] + (180.0 if side == _LEFT else 0.0)
    _turn_room(proposal, mesh)
    half_length, half_width = proposal["high"][0, 0], proposal["high"][0, 1]
    inner, outer = _zone(scene, proposal["zone"])
    nearest, furthest = max(inner + half_width, 0.0), outer - half_width
    proposal["position"][1] = proposal["side"] * (nearest + thing["across"] * (furthest - nearest))
    proposal["position"][0] = thing["along_m"]
    if not np.isnan(row[side]):
        proposal["position"][0] += row[side] + half_length
        row[side] = proposal["position"][0] + half_length


@step
def _fits(proposal: np.void, scene: np.void) -> bool:
    low, high = proposal["low"][0], proposal["high"][0]
    inner, outer = _zone(scene, proposal["zone"])
    near, far = (low[1], high[1]) if proposal["side"] > 0 else (-high[1], -low[1])
    if near < inner - TOUCH_M or far > outer + TOUCH_M:
        return False
    if proposal["zone"] == _ROAD or not scene["junction"]:
        return True
    at, half = scene["junction_at_m"], scene["junction_width_m"] / 2
    return bool(high[0] < at - half + TOUCH_M or low[0] > at + half - TOUCH_M)


@step
def _collide(one: np.void, other: np.void) -> bool:
    for mine in range(2):
        for theirs in range(2):
            overlap = np.inf
            for axis in range(3):
                start = max(one["low"][mine, axis], other["low"][theirs, axis])
                end = min(one["high"][mine, axis], other["high"][theirs, axis])
                overlap = min(overlap, end - start)
            if overlap > TOUCH_M:
                return True
    return False


@step
def _level(instance: np.void, mesh: np.void, world_from_camera: Array, focal_px: float) -> int:
    size = distance = 0.0
    for axis in range(3):
        side = (np.float64(mesh["high"][axis]) - mesh["low"][axis]) * instance["scale"][axis]
        away = instance["position_m"][axis] - world_from_camera[axis, 3]
        size += side * side
        distance += away * away
    radius_px = focal_px * min(np.sqrt(size) / 2, DETAIL_MOST_RADIUS_M) / np.sqrt(distance)
    return int(radius_px < DETAIL_RADIUS_PX[0]) + int(radius_px < DETAIL_RADIUS_PX[1])


@kernel
def _list_things(counts: Array, keys: Array, members: Array) -> int:
    row = 0
    for group in range(len(counts)):
        for index in range(int(counts[group]["count"])):
            members[row, 0], members[row, 1], members[row, 2] = group, index, keys[group] + index
            row += 1
    return row


@kernel
def _lay_out(
    draws: tuple[Array, Array, Array],
    stock: tuple[Array, Variants, Array],
    row_starts: Array,
    focal_px: float,
    scratch: tuple[Array, Array, Array],
    world_from_camera: Array,
    instances: Array,
) -> int:
    camera, scene, things = draws[0][0], draws[1][0], draws[2]
    meshes, variants, ground = stock
    proposals, placed, row = scratch
    mount(camera, np.float64(scene["road_width_m"]), world_from_camera)
    count = lay_ground(scene, ground[0], instances)

    # The camera's own vehicle is proposal 0, and is always placed.
    for part in range(2):
        for axis in range(3):
            proposals[0]["low"][part, axis] = world_from_camera[axis, 3] - CAMERA_ROOM_M[axis]
            proposals[0]["high"][part, axis] = world_from_camera[axis, 3] + CAMERA_ROOM_M[axis]
        proposals[0]["low"][part, 2] = 0.0
    placed[0], placed_count, next_id = 0, 1, 1

    for owner in range(1, len(things) + 1):
        thing, proposal = things[owner - 1], proposals[owner]
        if thing["index"] == 0:
            row[0] = row[1] = row_starts[int(thing["group"])]
        proposal["mesh"] = _variant(variants, thing)
        mesh = meshes[proposal["mesh"]]
        proposal["scale"][2] = thing["scale"]
        proposal["scale"][0] = proposal["scale"][1] = proposal["scale"][2] * thing["girth"]
        if thing["beside"] and thing["index"] > 0:
            _join(proposal, proposals[owner - 1], mesh)
        else:
            _stand(proposal, thing, mesh, scene, row)
        raised = proposal["zone"] == _PAVEMENT and not mesh["layer"]
        proposal["position"][2] = scene["kerb_height_m"] if raised else 0.0
        for part in range(2):
            for axis in range(3):
                proposal["low"][part, axis] += proposal["position"][axis]
                proposal["high"][part, axis] += proposal["position"][axis]

        free = _fits(proposal, scene)
        for other in range(placed_count):
            free = free and not _collide(proposal, proposals[placed[other]])
        if not free:
            continue
        placed[placed_count] = owner
        placed_count += 1
        for number in range(proposal["mesh"], proposal["mesh"] + 1 + mesh["escorted"]):
            instance = instances[count]
            count += 1
            instance["mesh"], instance["owner"] = number, owner
            instance["heading_deg"] = proposal["heading"]
            for axis in range(3):
                instance["position_m"][axis] = proposal["position"][axis]
                instance["scale"][axis] = proposal["scale"][axis]
            instance["level"] = _level(instance, meshes[number], world_from_camera, focal_px)
            if meshes[number]["label"] >= FIRST_COUNTABLE:
                instance["instance"] = next_id
                next_id += 1
    return count


class SceneStage:
    def __init__(self, program: Program, library: Library) -> None:
        declared, groups = sheets(program), populations(program)
        names = ("camera", "scene", "counts", "things")
        self._camera, self._scene, self._counts, self._things = (
            Sampler(declared[n]) for n in names
        )
        self._intrinsics = intrinsics_of(program.camera)
        variants = library.variants(model_names(program))
        self._stock = (library.packed.meshes, variants, ground_meshes(library))
        self._keys = np.array([key_of(name) >> 2 for name in groups], np.int64)
        self._row_starts = np.array([group.row_from_m for group in groups.values()], float)
        self._most = int(sum(group.count.high for group in groups.values()))
        room = self._most + 1
        self._scratch = (np.zeros(room, _PROPOSAL), np.zeros(room, np.int64), np.zeros(2))

    def __call__(self, seed: np.uint64) -> Scene:
        camera, scene = self._camera.one_of_each(seed), self._scene.one_of_each(seed)
        counts = self._counts.one_of_each(seed)
        members = np.empty((self._most, 3), np.int64)
        members = members[: _list_things(counts, self._keys, members)]
        things = self._things.rows(seed, members)
        pose = np.zeros((4, 4))
        instances = blank_rows(MOST_GROUND_PIECES + 2 * len(things), INSTANCE)
        count = _lay_out(
            (camera, scene, things),
            self._stock,
            self._row_starts,
            self._intrinsics[0, 0],
            self._scratch,
            pose,
            instances,
        )
        draws = {"camera": camera, "scene": scene, "counts": counts, "things": things}
        return Scene(
            Camera(self._intrinsics.copy(), pose), instances[:count], members[:, 2].copy(), draws
        )
