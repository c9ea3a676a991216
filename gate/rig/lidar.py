"""The clause on lidar points: each lies on its beam, and is what the witness's ray meets there."""

import functools

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.numeric.uniforms import uniforms
from framegate.gate.record.posing import posed_of
from framegate.gate.record.tables import tables_of
from framegate.gate.rig.beams import rays_of, stored_rays
from framegate.gate.witness.geometry import Geometry, geometry_for
from framegate.gate.witness.grey_levels import NOISE_REACH_SD
from framegate.gate.witness.lighting import lighting_of
from framegate.gate.witness.motion import own_motion, velocities_of
from framegate.gate.witness.rays import FOR_SIGHT, RAY, aim, cast, is_sure
from framegate.gate.witness.vectors import vector
from framegate.renderer.data.library import Library
from framegate.renderer.frame import POINT, Array, blank_rows
from framegate.renderer.numeric.jit import int64, kernel
from framegate.renderer.record import rig_table
from framegate.renderer.spec.constants import LUMA, NEAR_M

WITH_A_LIDAR = frozenset({"record", "camera", "rig", "a lidar"})

# A ray that the witness casts, and any point that is stored for it.
CAST = np.dtype(
    [
        *((name, "i8") for name in ("frame", "number")),  # the second counts firing by firing
        ("is_random", "?"),  # or else it was chosen for its stored point
        ("returns", "?"),  # surely
        ("is_silent", "?"),  # likewise
        ("is_stored", "?"),
        ("due", POINT),
        ("range_m", "f8"),
        ("stored", POINT),
    ]
)

_RANDOM_RAYS = 256  # half of them are the same in many frames, to show noise that repeats
_FRAMES_AN_ANCHOR = 64
_ROUNDING = 1e-6  # of float32, as a share
_INTENSITY_ROUNDING = 1e-4


@kernel
def _cast(geometry: Geometry, frames: Array, eyes: Array, rays: Array, sure: Array) -> None:
    for i, ray in enumerate(rays):
        aim(ray, vector(ray["way"]), ray["time_s"])
        cast(
            geometry, frames[i], vector(eyes[frames[i]]), NEAR_M, int64(FOR_SIGHT), rays[i : i + 1]
        )
        sure[i] = is_sure(ray)


@functools.lru_cache(maxsize=2)
def _mean_colours(library: Library) -> Array:
    """By texture, and then a row of ones."""
    means = [
        np.square(image[..., :3] / 255).mean(axis=(0, 1)) for image in library.textures.values()
    ]
    return np.array([*means, np.ones(3)])


def _intensities(evidence: Evidence, geometry: Geometry, rays: Array) -> Array:
    meshes = posed_of(evidence).meshes
    placed, faces = geometry.instances[rays["instance"]], geometry.faces[rays["face"]]
    a, b, c = (faces["corners"] @ placed["world_from_mesh"][..., :3].swapaxes(1, 2)).swapaxes(0, 1)
    normal = np.cross(b - a, c - a)
    cos = abs((normal * rays["way"]).sum(axis=1)) / np.linalg.norm(normal, axis=1)
    materials = meshes.materials[meshes.triangles["material"][faces["number"]]]
    tints = evidence.shared(lighting_of).tints["colour"][placed["owner"], materials["paint"]]
    colour = materials["colour"] * np.where(materials["paint"][:, None] >= 0, tints, 1)
    colour *= _mean_colours(evidence.library)[materials["texture"]]
    return np.asarray(np.minimum(colour @ LUMA / 256, 1) * cos)


def _chosen(evidence: Evidence, name: str) -> Array:
    """Random rays, and that of one point of each object; with their stored points."""
    lidar, numbers = evidence.program.lidars[name], evidence.stack.numbers
    points = evidence.stack.sweeps[name].points
    total, frame = lidar.beams * lidar.firings, points.owners()
    chances = [
        uniforms(f"{name} {n}", numbers // n, _RANDOM_RAYS // 2) for n in (1, _FRAMES_AN_ANCHOR)
    ]
    random = (total * np.hstack(chances)).astype(int) + total * np.arange(len(numbers))[:, None]
    keys = frame * total + points.rows["firing"].astype(int) * lidar.beams + points.rows["ring"]
    objects = np.flatnonzero(points.rows["instance"])
    ids = frame[objects] << 16 | points.rows["instance"][objects]
    firsts = np.unique(ids, return_index=True)[1]
    chosen = np.union1d(random, keys[objects[firsts]].clip(0, total * len(numbers) - 1))
    casts, at = blank_rows(len(chosen), CAST), np.searchsorted(keys, chosen)
    casts["frame"], casts["number"] = np.divmod(chosen, total)
    casts["is_random"] = np.isin(chosen, random)
    casts["is_stored"] = np.append(keys, -1)[at] == chosen
    casts["stored"][casts["is_stored"]] = points.rows[at[casts["is_stored"]]]
    return casts


def _traced(evidence: Evidence, name: str) -> Array:
    lidar, poses = evidence.program.lidars[name], evidence.stack.sweeps[name].world_from_sensor
    casts, frame = _chosen(evidence, name), evidence.shared(tables_of)["instances"].owners()
    velocities = evidence.shared(velocities_of) - own_motion(evidence, poses)[0][frame]
    geometry = geometry_for(
        evidence, 0 * frame, velocities, np.full(len(poses), 0.5 / lidar.rate_hz)
    )
    aimed = rays_of(evidence, name, casts["frame"], *np.divmod(casts["number"], lidar.beams))
    rays, sure = blank_rows(len(casts), RAY), np.zeros(len(casts), bool)
    rays["way"], rays["time_s"] = aimed.ways, aimed.times_s
    _cast(geometry, casts["frame"].copy(), poses[:, :3, 3].copy(), rays, sure)
    placed, met = geometry.instances[rays["instance"]], rays["instance"] >= 0
    casts["range_m"] = range_m = rays["nearest"] / placed["bias"]
    margin = np.minimum(range_m / lidar.least_range_m - 1, 1 - range_m / lidar.most_range_m)
    casts["returns"], casts["is_silent"] = sure & (margin > _ROUNDING), sure & (margin < -_ROUNDING)
    casts["due"]["label"], casts["due"]["instance"] = placed["label"], placed["instance"]
    casts["due"]["intensity"][met] = _intensities(evidence, geometry, rays[met])
    return casts


def casts_of(evidence: Evidence) -> dict[str, Array]:
    return {name: _traced(evidence, name) for name in evidence.program.lidars}


def _off_its_beam(evidence: Evidence, name: str) -> dict[str, Array]:
    """For every stored point."""
    lidar, (table, poses) = evidence.program.lidars[name], evidence.stack.sweeps[name]
    points, rays, frame = table.rows, stored_rays(evidence, name), table.owners()
    due = rays.own * points["range_m"][:, None]
    if lidar.compensated:
        in_world = rays.ways * points["range_m"][:, None] + rays.shifts_m
        due = np.einsum("nij,ni->nj", poses[frame, :3, :3], in_world)
    order = (frame << 32) + (points["firing"].astype(int) << 8) + points["ring"]
    off_m = np.linalg.norm(points["position_m"] - due, axis=1)
    return {
        "is of no declared beam": (points["ring"] >= lidar.beams)
        | (points["firing"] >= lidar.firings),
        "repeats another, or is out of order": np.diff(order, prepend=-1) <= 0,
        "has not its firing's time": ~(abs(points["time_s"] - rays.times_s) <= _ROUNDING),
        "does not lie along its beam at its range": ~(
            off_m <= _ROUNDING * (10 + points["range_m"])
        ),
    }


def _unlike_its_ray(evidence: Evidence, name: str) -> dict[str, Array]:
    """For every cast."""
    casts = evidence.shared(casts_of)[name]
    drawn = evidence.shared(tables_of)[rig_table(name, "lidar")].rows[casts["frame"]]
    stored, due, both = casts["stored"], casts["due"], casts["returns"] & casts["is_stored"]
    leeway_m = NOISE_REACH_SD * drawn["range_noise_m"] + _ROUNDING * stored["range_m"]
    return {
        "is where its ray meets nothing in range": casts["is_silent"] & casts["is_stored"],
        "is missing, though none drop out": casts["returns"]
        & ~casts["is_stored"]
        & (drawn["dropout"] == 0),
        "has another range than its ray finds": both
        & ~(abs(stored["range_m"] - casts["range_m"]) <= leeway_m),
        "has another class or id than its ray finds": both
        & ((stored["label"] != due["label"]) | (stored["instance"] != due["instance"])),
        "has another intensity than its ray finds": both
        & ~(abs(stored["intensity"] - due["intensity"]) <= _INTENSITY_ROUNDING),
    }


def _lidar(evidence: Evidence) -> Reading:
    counts, frames = dict[str, Array](), len(evidence.stack)
    for name in evidence.program.lidars:
        for frame, problems in (
            (evidence.stack.sweeps[name].points.owners(), _off_its_beam(evidence, name)),
            (evidence.shared(casts_of)[name]["frame"], _unlike_its_ray(evidence, name)),
        ):
            counts |= {
                f"a point of {name} {text}": np.bincount(frame[wrong], minlength=frames)
                for text, wrong in problems.items()
            }
    return Reading(
        np.array(list(counts.values()), float).sum(axis=0),
        lambda at: "; ".join(
            f"{text} ({count[at]})" for text, count in counts.items() if count[at]
        ),
    )


LIDAR = FrameClause(
    "lidar",
    "Every point lies on its declared beam at its firing's time. Range, class, id and intensity "
    "are those that a ray through the scene, as it is at that time, finds.",
    WITH_A_LIDAR,
    Tolerance(0, "points", "float32 rounding, and the furthest that the declared noise reaches"),
    _lidar,
    of_each_camera=False,
)
