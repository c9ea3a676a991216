"""Each frame's light and paint, straight from its draws."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.numeric.transforms import about, block, bounds, vectors
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import by_owner, first_owners, tables_of
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.spec import constants
from framegate.renderer.spec.look import PAINTS, PATTERNS, LookSection
from framegate.renderer.spec.program import Program

_COLOURS = ("sun", "horizon", "zenith", "above", "below", "lamp", "walls")
_OF_THE_SKY = ("sky", "clouds", "cloud_shift", "fog_per_km")
_WEATHER = ("headlamps", "wetness", "snow", "rain", "snowfall")
_AS_DRAWN = (*_OF_THE_SKY, "windows", "contact", "gloss", "shadow_blur_m", "occlusion", *_WEATHER)
LIGHT = np.dtype(
    [
        ("sun_axes", "f8", (3, 3)),  # rows: right, down and forward, for a view along its rays
        *((name, "f8", 3) for name in _COLOURS),
        *((name, "f8") for name in (*_AS_DRAWN, "shadow_texels", "shadow_lead")),
        ("sky_texture", "i8"),  # or -1
        ("pose", "f8", (4, 4)),  # of the camera that the lattices lie round
        ("ground_m", "f8"),  # the height of what is under its vehicle
        ("step", "i8"),
    ]
)
# `tile_m` is the size of a photograph, and 0 for a built-in pattern.
TINT = np.dtype([("colour", "f8", 3), ("texture", "i8"), ("tile_m", "f8", 2), ("variant", "f8")])
HEADLAMP = np.dtype([("at", "f8", 3), ("way", "f8", 3), ("power", "f8")])
BLOCKER = np.dtype([("middle", "f8", 3), ("half", "f8", 3), ("weight", "f8")])


class Lighting(NamedTuple):
    lights: Array  # by frame
    tints: Array  # by an instance's owner, then by paint. One that was not drawn is NaN
    lamps: Rows  # positions
    lamp_instances: Array
    lamp_maps: Array  # by lamp: its place among those that cast shadows, or -1
    headlamps: Rows
    is_driven: Array  # by owner
    blockers: Rows  # what hides the sky from the street
    contacts: Rows  # (3, 4) maps that take a contact shadow to the unit disc and a height of 1


def _lights(drawn: Array, program: Program, textures: list[str]) -> Array:
    lights = np.zeros(len(drawn), LIGHT)
    pictures = (group.picture for _, group in sorted(program.look.light.items()))
    skies = [textures.index(picture.digests[0]) if picture else -1 for picture in pictures]
    lights["sky_texture"] = np.take(skies, drawn["group"].astype(int))
    lights["shadow_texels"] = program.look.shadow_texels
    lights["shadow_lead"] = program.camera.shadow_lead
    for name in _AS_DRAWN:
        lights[name] = drawn[name]
    elevation = np.radians(drawn["sun_elevation_deg"], dtype=float)[:, None]
    outward, right, up = about(2, drawn["sun_azimuth_deg"]).transpose(2, 0, 1)
    along_rays = -(outward * np.cos(elevation) + up * np.sin(elevation))
    lights["sun_axes"] = np.stack([right, np.cross(along_rays, right), along_rays], axis=1)

    sky = drawn["sky"][:, None].astype(float)
    warming = np.outer(drawn["sun_warmth"], constants.SUN_WARMING)
    blueing = np.outer(drawn["sky_blueness"], constants.ZENITH_BLUEING)
    sun = drawn["sun"][:, None] * (1 + warming)
    horizon_tint = 1 + warming / 3 + constants.HORIZON_BLUEING * blueing
    horizon = constants.HORIZON_BRIGHTNESS * sky * horizon_tint
    zenith = sky * (1 + blueing)
    above = (horizon + zenith) / 3
    below = constants.GROUND_BOUNCE * (sun * np.sin(elevation) + above)
    lamp = constants.LAMP_POWER * np.outer(drawn["lamps"], constants.LAMP_COLOUR)
    on_walls = constants.WALL_LIGHT[0] * above + constants.WALL_LIGHT[1] * sun * np.cos(elevation)
    walls = np.outer(drawn["bounce"], constants.WALL_COLOUR) * on_walls
    for name, colour in zip(
        _COLOURS, (sun, horizon, zenith, above, below, lamp, walls), strict=True
    ):
        lights[name] = colour
    return lights


def _patterns(rows: Array, look: LookSection, textures: list[str]) -> tuple[Array, Array]:
    """Each row's texture and `tile_m`."""
    built_in = [textures.index(name if name in textures else "plain") for name in PATTERNS]
    texture = np.take(built_in, rows["pattern"].astype(int), mode="clip")
    tile_m = np.zeros((len(rows), 2))
    for group, (_, paint) in enumerate(look.paints):
        if photos := paint.photos:
            own = (rows["group"] == group) & (rows["pattern"] == len(PATTERNS))
            count = len(photos.digests)
            which = (rows["variant"][own].astype(float) * count).astype(int).clip(0, count - 1)
            texture[own] = np.take([textures.index(name) for name in photos.digests], which)
            tile_m[own] = np.array(photos.tiles_m())[which]
    return texture, tile_m


def _tints(paints: Rows, first_owner: Array, look: LookSection, textures: list[str]) -> Array:
    rows = paints.rows
    sixths = rows["hue_deg"][:, None].astype(float) / 60
    pure = np.clip(abs((sixths + (0, 4, 2)) % 6 - 3) - 1, 0, 1)
    shown = rows["value"][:, None] * (1 + rows["saturation"][:, None] * (pure - 1))
    tints = np.zeros((first_owner[-1], len(PAINTS)), TINT)
    tints["colour"] = np.nan
    where = first_owner[paints.owners()] + rows["index"].astype(int), rows["group"].astype(int)
    tints["colour"][where], tints["variant"][where] = shown**2, rows["variant"]
    tints["texture"][where], tints["tile_m"][where] = _patterns(rows, look, textures)
    return tints


def _contacts(to_world: Array, low: Array, high: Array) -> Array:
    """Each lies in the lowest face of the box round its thing's foot."""
    scale = np.linalg.norm(to_world[..., :3], axis=1)
    axes, each = (to_world[..., :3] / scale[:, None]).swapaxes(1, 2), np.arange(len(scale))
    up = np.argmax(abs(axes[..., 2]) * constants.CONTACT_AXIS_WEIGHTS, axis=1)
    half, rising = (high.astype(float) - low) / 2 * scale, axes[each, up]
    down = half[each, up] * np.sign(rising[:, 2])
    middle = bounds(to_world, low, high)[0] - rising * down[:, None]
    radii = constants.CONTACT_SPREAD * half + constants.CONTACT_MARGIN_M
    radii[each, up] = constants.CONTACT_HEIGHT_M
    to_disc = (axes / radii[..., None])[each[:, None], (up[:, None] + (1, 2, 3)) % 3]
    return np.dstack([to_disc, -np.einsum("nij,nj->ni", to_disc, middle)])


def _blockers(to_world: Array, meshes: Array) -> Array:
    high = np.column_stack([meshes["room_high"][:, 0, :2], meshes["high"][:, 2]])
    blockers = np.empty(len(meshes), BLOCKER)
    blockers["middle"], blockers["half"] = _, half = bounds(
        to_world, meshes["room_low"][:, 0], high
    )
    blockers["weight"] = (half[:, :2].min(axis=1) - 1).clip(0, 1) * (half[:, 2] - 1).clip(0, 1)
    return blockers


def _lamp_maps(lamps: Rows, poses: Array) -> Array:
    frame = lamps.owners()
    focus = (
        poses[:, :2, 3]
        + constants.LAMP_SHADOW_LEAD_M * poses[:, :2, 2]
        + constants.LAMP_SHADOW_ASIDE_M
    )
    order = np.lexsort([np.linalg.norm(lamps.rows[:, :2] - focus[frame], axis=1), frame])
    ranks = np.argsort(order) - lamps.starts[frame]
    return np.where(ranks < constants.LAMP_SHADOWS, ranks, -1)


def _vehicles(evidence: Evidence) -> Array:
    """(frames, 3, 4): the pose of the one that carries the camera."""
    tables = evidence.shared(tables_of)
    if "ego" in tables:
        return np.asarray(tables["ego"].rows["world_from_vehicle"][:, :3])
    under = evidence.world_from_camera[:, :3, 3] - vectors(0, 0, tables["camera"].rows["height_m"])
    return block(under, np.ones(3))


def _headlamps(evidence: Evidence, driven: Array, noses_m: Array) -> Rows:
    """Those of the camera's vehicle, and of these instances."""
    tables, frames = evidence.shared(tables_of), np.arange(len(evidence.stack))
    instances, drawn = tables["instances"], tables["light"].rows
    to_world = np.vstack([_vehicles(evidence), instances.rows["world_from_mesh"][driven]])
    frame = np.append(frames, instances.owners()[driven])
    headlamps = np.empty(len(to_world), HEADLAMP)
    ahead_m = np.append(0 * frames + constants.OWN_HEADLAMPS_AHEAD_M, noses_m)
    place = vectors(ahead_m, 0, constants.HEADLAMP_HEIGHT_M)
    headlamps["at"], ahead = bounds(to_world, place, place)[0], to_world[..., 0]
    headlamps["way"] = ahead / np.linalg.norm(ahead, axis=1, keepdims=True)
    strength = np.append(drawn["own_headlamps"], drawn["headlamps"][frame[len(frames) :]])
    headlamps["power"] = constants.HEADLAMP_POWER * strength.astype(float)
    lit = np.flatnonzero(strength)[np.argsort(frame[strength > 0], kind="stable")]
    return Rows(headlamps[lit], np.searchsorted(frame[lit], np.arange(len(frames) + 1)))


def lighting_of(evidence: Evidence) -> Lighting:
    tables, meshes = evidence.shared(tables_of), meshes_of(evidence.library).rows
    instances = tables["instances"]
    mesh, to_world = instances.rows["mesh"], instances.rows["world_from_mesh"]
    is_later_part = np.roll(meshes["has_next_part"], 1)[mesh] > 0
    things = (instances.rows["owner"] > 0) & (meshes["layer"][mesh] == 0) & ~is_later_part
    solid, lit = np.flatnonzero(things), np.flatnonzero(things & (meshes["has_lamp"][mesh] > 0))
    places = bounds(to_world[lit], *[meshes["lamp"][mesh[lit]]] * 2)[0]
    feet = (meshes[name][mesh[solid], 0] for name in ("room_low", "room_high"))
    contacts = _contacts(to_world[solid], *feet)
    program, textures = evidence.program, list(evidence.library.textures)
    lights = _lights(tables["light"].rows, program, textures)
    lights["pose"], lights["ground_m"] = evidence.world_from_camera, _vehicles(evidence)[:, 2, 3]
    lights["step"] = evidence.stack.numbers % program.steps
    lamps = Rows(np.ascontiguousarray(places), np.searchsorted(lit, instances.starts))
    speeds = np.insert(tables["things"].rows["speed_mps"], tables["things"].starts[:-1], 0)
    driven = (
        things & (meshes["has_headlamps"][mesh] > 0) & (speeds[by_owner(evidence, instances)] != 0)
    )
    blockers = _blockers(to_world[solid], meshes[["room_low", "room_high", "high"]][mesh[solid]])
    large = blockers["weight"] > 0
    return Lighting(
        lights,
        _tints(tables["paints"], first_owners(evidence), program.look, textures),
        lamps,
        lit,
        _lamp_maps(lamps, evidence.world_from_camera),
        _headlamps(evidence, driven, meshes["room_high"][mesh[driven], 0, 0]),
        speeds != 0,
        Rows(blockers[large], np.searchsorted(solid[large], instances.starts)),
        Rows(np.ascontiguousarray(contacts), np.searchsorted(solid, instances.starts)),
    )
