"""What a stack's records say is there: bodies, light and paint, in the witness's own terms."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.tables import tables_of
from framegate.renderer.data.library import Library
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.record import PAINTS
from framegate.renderer.spec import constants

BODY = np.dtype(
    [
        ("to_world", "f8", (3, 4)),
        ("centre", "f8", 3),  # of its bounds
        ("scale", "f8", 3),
        ("repeats", "f8", 2),
        ("lamp", "f8", 3),
        ("blot", "f8", (2, 2)),  # takes an offset on the ground to the unit disc
        ("radius", "f8"),
        ("triangles", "i8", (2, 2)),  # start and stop: as the camera sees it, then the sun
        ("first_vertex", "i8", 2),
        *((name, "i8") for name in ("layer", "label", "instance", "owner")),
        *((name, "i8") for name in ("has_lamp", "has_blot")),
    ]
)

# A colour is red, green, blue and a spare 0, so that it fills the lanes.
_COLOURS = ("sun", "horizon", "zenith", "above", "below", "lamp")
SETTING = np.dtype(
    [
        ("eye", "f8", 3),
        ("axes", "f8", (3, 3)),  # rows: the camera's right, down and forward
        ("focal", "f8", 2),
        ("principal", "f8", 2),
        ("sun_axes", "f8", (3, 3)),  # the same for a view along the sun's rays
        ("heading", "f8", 3),
        *((name, "f8", LANES) for name in _COLOURS),
        *((name, "f8") for name in ("sky", "clouds", "cloud_shift", "fog_per_km", "windows")),
        *((name, "f8") for name in ("contact", "gloss", "shadow_blur_m", "shadow_texels")),
    ]
)

TINT = np.dtype([("colour", "f8", 3), ("pattern", "i8")])


class Solids(NamedTuple):
    """The library's triangles, for rays."""

    triangles: Array
    vertices: Array


class Case(NamedTuple):
    bodies: Rows
    settings: Array  # by frame
    tints: Array  # by a body's `owner`, then by paint


def solids_of(library: Library) -> Solids:
    return Solids(library.packed.triangles, library.packed.vertices)


def turn_about_z(degrees: Array) -> Array:
    """(n, 3, 3) rotations."""
    angle, turn = np.radians(degrees, dtype=float), np.zeros((len(degrees), 3, 3))
    turn[:, 0, 0] = turn[:, 1, 1] = np.cos(angle)
    turn[:, 1, 0], turn[:, 2, 2] = np.sin(angle), 1
    turn[:, 0, 1] = -turn[:, 1, 0]
    return turn


def place(to_world: Array, points: Array) -> Array:
    """Each (3, 4) map applied to its own point."""
    return np.asarray(np.einsum("nij,nj->ni", to_world[..., :3], points) + to_world[..., 3])


def _bodies(instances: Rows, first_owner: Array, meshes: Array) -> Rows:
    rows = instances.rows
    mesh, scale, turn = rows["mesh"], rows["scale"].astype(float), turn_about_z(rows["heading_deg"])
    bodies = np.zeros(len(rows), BODY)
    bodies["to_world"][..., :3] = turn * scale[:, None]
    bodies["to_world"][..., 3] = rows["position_m"]
    low, high = meshes["low"][mesh].astype(float), meshes["high"][mesh].astype(float)
    bodies["centre"] = place(bodies["to_world"], (low + high) / 2)
    bodies["radius"] = np.linalg.norm((high - low) * scale, axis=1) / 2
    bodies["scale"] = scale
    bodies["repeats"] = np.where(meshes["stretches"][mesh, None], scale[:, :2], 1)
    for view, level in enumerate(
        (rows["level"], np.maximum(rows["level"], constants.SHADOW_FINEST_LEVEL))
    ):
        start = meshes["first_triangle"][mesh, level]
        bodies["triangles"][:, view] = np.column_stack(
            [start, start + meshes["triangle_count"][mesh, level]]
        )
        bodies["first_vertex"][:, view] = meshes["first_vertex"][mesh, level]
    for name in ("layer", "label", "has_lamp"):
        bodies[name] = meshes[name][mesh]
    bodies["instance"] = rows["instance"]
    bodies["owner"] = first_owner[instances.owners()] + rows["owner"]
    bodies["lamp"] = place(bodies["to_world"], meshes["lamp"][mesh])
    escort = np.roll(meshes["escorted"], 1)[mesh] > 0
    bodies["has_blot"] = (rows["owner"] > 0) & (bodies["layer"] == 0) & ~escort
    radii = (
        constants.CONTACT_SPREAD * meshes["room_high"][mesh, 0, :2] * scale[:, :2]
        + constants.CONTACT_MARGIN_M
    )
    bodies["blot"] = turn[:, :2, :2].swapaxes(1, 2) / radii[..., None]
    return Rows(bodies, instances.starts)


def _settings(evidence: Evidence, light: Array, yaw_deg: Array) -> Array:
    settings = np.zeros(len(light), SETTING)
    pose, k = evidence.world_from_camera, evidence.intrinsics
    settings["eye"], settings["axes"] = pose[:, :3, 3], pose[:, :3, :3].swapaxes(1, 2)
    settings["focal"], settings["principal"] = k[:, (0, 1), (0, 1)], k[:, :2, 2]
    settings["heading"] = turn_about_z(yaw_deg)[:, :, 0]
    settings["shadow_texels"] = evidence.program.look.shadow_texels
    for name in set(SETTING.names or ()) & set(light.dtype.names or ()) - {"sun"}:
        settings[name] = light[name]

    elevation = np.radians(light["sun_elevation_deg"], dtype=float)[:, None]
    outward, right, up = turn_about_z(light["sun_azimuth_deg"]).transpose(2, 0, 1)
    along_rays = -(outward * np.cos(elevation) + up * np.sin(elevation))
    settings["sun_axes"] = np.stack([right, np.cross(along_rays, right), along_rays], axis=1)

    sky = light["sky"][:, None].astype(float)
    warming = np.outer(light["sun_warmth"], constants.SUN_WARMING)
    blueing = np.outer(light["sky_blueness"], constants.ZENITH_BLUEING)
    sun = light["sun"][:, None] * (1 + warming)
    horizon = (
        constants.HORIZON_BRIGHTNESS * sky * (1 + warming / 3 + constants.HORIZON_BLUEING * blueing)
    )
    zenith = sky * (1 + blueing)
    above = (horizon + zenith) / 3
    below = constants.GROUND_BOUNCE * (sun * np.sin(elevation) + above)
    lamp = constants.LAMP_POWER * np.outer(light["lamps"], constants.LAMP_COLOUR)
    for name, colour in zip(_COLOURS, (sun, horizon, zenith, above, below, lamp), strict=True):
        settings[name][:, :3] = colour
    return settings


def _tints(paints: Rows, first_owner: Array) -> Array:
    rows = paints.rows
    sixths = rows["hue_deg"][:, None].astype(float) / 60
    pure = np.clip(abs((sixths + (0, 4, 2)) % 6 - 3) - 1, 0, 1)
    shown = rows["value"][:, None] * (1 + rows["saturation"][:, None] * (pure - 1))
    tints = np.zeros((first_owner[-1], len(PAINTS)), TINT)
    where = first_owner[paints.owners()] + rows["index"].astype(int), rows["group"].astype(int)
    tints["colour"][where], tints["pattern"][where] = shown**2, rows["pattern"]
    return tints


def case_of(evidence: Evidence) -> Case:
    tables = evidence.shared(tables_of)
    first_owner = tables["things"].starts + np.arange(len(evidence.stack) + 1)
    return Case(
        _bodies(tables["instances"], first_owner, evidence.library.packed.meshes),
        _settings(evidence, tables["light"].rows, tables["camera"].rows["yaw_deg"]),
        _tints(tables["paints"], first_owner),
    )
