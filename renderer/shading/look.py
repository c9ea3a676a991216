"""The look stage: from the look seed to the light and to the colour of each painted surface."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.clips.ego import ego_of
from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary, textures_of
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import (
    Affine,
    affine,
    apply,
    axis_of,
    compose,
    length,
    minus,
    scaled,
    store_vector,
    stretched,
    vector,
)
from framegate.renderer.record import look_tables
from framegate.renderer.shading.canyon import add_blocker
from framegate.renderer.spec.constants import (
    CANYON_PITCH_M,
    CANYON_POINTS,
    CONTACT_AXIS_WEIGHTS,
    CONTACT_HEIGHT_M,
    CONTACT_MARGIN_M,
    CONTACT_SPREAD,
    CONTACT_WIDE_M,
    GROUND_BOUNCE,
    HEADLAMP_HEIGHT_M,
    HEADLAMP_POWER,
    HORIZON_BLUEING,
    HORIZON_BRIGHTNESS,
    LAMP_COLOUR,
    LAMP_POWER,
    LAMP_SHADOW_ASIDE_M,
    LAMP_SHADOW_LEAD_M,
    LAMP_SHADOWS,
    OWN_HEADLAMPS_AHEAD_M,
    SUN_WARMING,
    WALL_COLOUR,
    WALL_LIGHT,
    ZENITH_BLUEING,
)
from framegate.renderer.spec.look import PAINTS, PATTERNS, LookSection
from framegate.renderer.spec.pictures import MAX_PHOTOS

LIGHTING = np.dtype(
    [
        ("to_sun", "f8", 3),
        ("across_sun", "f8", 3),  # level, and at a right angle to it
        ("shadow_texel_m", "f8"),  # 0 if there is no sun
        *(
            (name, "f4", 3)
            for name in ("sun", "horizon", "zenith", "above", "below", "lamp", "walls")
        ),
        ("canyon_from", "f8", 2),  # its lattice's first point, from the camera
        *((name, "f4") for name in ("sky", "clouds", "cloud_shift", "fog_per_m")),
        *((name, "f4") for name in ("windows", "contact", "gloss", "occlusion", "headlamps")),
        *((name, "f4") for name in ("wetness", "snow", "rain", "snowfall")),
        ("ground_below_m", "f4"),  # that under the camera's vehicle, from the camera
        ("eye_below_m", "f4"),  # 0 but for the mirror image's camera
        ("sky_texture", "i4"),  # or -1
        ("lamps", "i4"),
        ("beams", "i4"),
        ("contacts", "i4"),
    ],
    align=True,
)
# Only a photograph has a size of its own; for a built-in pattern `repeats_per_m` is 0.
_PATTERN = np.dtype([("texture", "i8"), ("repeats_per_m", "f8", 2)])
TINT = np.dtype([*_PATTERN.descr, ("colour", "f4", 3), ("variant", "f4"), ("listed", "i8")])
_PHOTO = len(PATTERNS)
# The contact shadow under a thing. Like lamps, it is placed relative to the camera. `axes` take an
# offset from its middle to the unit disc, and to a height of 1; `reach` is along the world's axes.
# `again` is the share of it that is applied a second time.
CONTACT = np.dtype(
    [("middle", "f4", 3), ("axes", "f4", (3, 3)), ("reach", "f4", 3), ("again", "f4")]
)
LAMP = np.dtype([("at", "f8", 3), ("map", "i8")])  # its shadow map, or -1
HEADLAMP = np.dtype([("at", "f4", 3), ("way", "f4", 3), ("power", "f4")])


class Look(NamedTuple):
    """What shading needs beyond geometry."""

    lighting: Array  # one LIGHTING
    tints: Array  # TINT by owner and paint
    is_driven: Array  # by owner
    lamps: Array  # `lighting` says how many of these three count
    headlamps: Array
    contacts: Array
    canyon: Array


@kernel
def _list_paints(
    instances: Array, has_paint: Array, identities: Array, tints: Array, members: Array
) -> int:
    """A member for each paint on each owner."""
    rows = 0
    for instance in instances:
        owner = instance["owner"]
        for paint, tint in enumerate(tints[owner]):
            if has_paint[instance["mesh"], paint] and not tint["listed"]:
                tint["listed"], members[rows, 0], members[rows, 1] = 1, paint, owner
                members[rows, 2] = identities[owner - 1] if owner else 0
                rows += 1
    return rows


@step
def _tint(paint: np.void, photos: Array, tint: np.void) -> None:
    """HSV to RGB, squared to make it linear."""
    for channel in range(3):
        sixths = (5 - 2 * channel + paint["hue_deg"] / 60.0) % 6.0
        fade = min(max(min(sixths, 4.0 - sixths), 0.0), 1.0)
        shown = paint["value"] * (1.0 - paint["saturation"] * fade)
        tint["colour"][channel] = shown * shown
    tint["texture"], tint["variant"] = paint["pattern"], paint["variant"]
    if paint["pattern"] == _PHOTO:
        count = 0
        for photo in photos:
            count += photo["texture"] > 0
        photo = photos[min(int(np.float64(paint["variant"]) * count), count - 1)]
        tint["texture"], size = photo["texture"], photo["repeats_per_m"]
        tint["repeats_per_m"][0], tint["repeats_per_m"][1] = size[0], size[1]


@step
def _light(drawn: np.void, lighting: np.void) -> None:
    sin_up, cos_up = sin_cos(np.float64(drawn["sun_elevation_deg"]))
    sin_round, cos_round = sin_cos(np.float64(drawn["sun_azimuth_deg"]))
    to_sun = (cos_up * cos_round, cos_up * sin_round, sin_up)
    for c in range(3):
        warming = drawn["sun_warmth"] * SUN_WARMING[c]
        sun = drawn["sun"] * (1.0 + warming)
        blueing = drawn["sky_blueness"] * ZENITH_BLUEING[c]
        horizon = (
            drawn["sky"] * HORIZON_BRIGHTNESS * (1.0 + warming / 3 + HORIZON_BLUEING * blueing)
        )
        zenith = drawn["sky"] * (1.0 + blueing)
        lighting["to_sun"][c] = to_sun[c]
        lighting["sun"][c] = sun
        lighting["horizon"][c] = horizon
        lighting["zenith"][c] = zenith
        lighting["above"][c] = (horizon + zenith) / 3
        lighting["below"][c] = GROUND_BOUNCE * (sun * sin_up + lighting["above"][c])
        lighting["lamp"][c] = drawn["lamps"] * LAMP_POWER * LAMP_COLOUR[c]
        on_walls = WALL_LIGHT[0] * lighting["above"][c] + WALL_LIGHT[1] * sun * cos_up
        lighting["walls"][c] = drawn["bounce"] * WALL_COLOUR[c] * on_walls
    store_vector(lighting["across_sun"], (-sin_round, cos_round, 0.0))
    lighting["shadow_texel_m"] = drawn["shadow_blur_m"] if drawn["sun"] > 0 else 0.0
    lighting["sky"] = drawn["sky"]
    lighting["clouds"] = drawn["clouds"]
    lighting["cloud_shift"] = drawn["cloud_shift"]
    lighting["fog_per_m"] = drawn["fog_per_km"] / 1000
    lighting["windows"] = drawn["windows"]
    lighting["contact"] = drawn["contact"]
    lighting["gloss"] = drawn["gloss"]
    lighting["occlusion"], lighting["headlamps"] = drawn["occlusion"], drawn["headlamps"]
    lighting["wetness"], lighting["snow"] = drawn["wetness"], drawn["snow"]
    lighting["rain"], lighting["snowfall"] = drawn["rain"], drawn["snowfall"]


@step
def _add_headlamp(to_eye: Affine, ahead_m: float, strength: float, look: Look) -> None:
    headlamp, ahead = look.headlamps[look.lighting[0]["beams"]], axis_of(to_eye, 0)
    store_vector(headlamp["at"], apply(to_eye, (ahead_m, 0.0, HEADLAMP_HEIGHT_M)))
    store_vector(headlamp["way"], scaled(ahead, 1 / length(ahead)))
    headlamp["power"] = HEADLAMP_POWER * strength
    look.lighting[0]["beams"] += strength > 0


@step
def _contact(to_eye: Affine, mesh: np.void, occlusion: float, contact: np.void) -> None:
    """It lies in whichever face of the box round the thing's foot is lowest."""
    up, steepest = 0, 0.0
    for axis in range(3):
        steepness = (
            CONTACT_AXIS_WEIGHTS[axis] * abs(to_eye[2][axis]) / length(axis_of(to_eye, axis))
        )
        if steepness > steepest:
            up, steepest = axis, steepness
    low, high = vector(mesh["room_low"][0]), vector(mesh["room_high"][0])
    half = scaled(minus(high, low), 0.5)
    to_lowest = scaled(axis_of(to_eye, up), half[up] * np.sign(to_eye[2][up]))
    store_vector(contact["middle"], minus(apply(to_eye, minus(high, half)), to_lowest))
    contact["again"] = occlusion
    for row in range(3):
        axis = (up + 1 + row) % 3
        along, scale = axis_of(to_eye, axis), length(axis_of(to_eye, axis))
        radius = CONTACT_SPREAD * half[axis] * scale + CONTACT_MARGIN_M
        if axis == up:
            radius = CONTACT_HEIGHT_M
        else:
            contact["again"] = min(
                contact["again"], occlusion * max(radius / CONTACT_WIDE_M - 1, 0.0)
            )
        store_vector(contact["axes"][row], scaled(along, 1.0 / (scale * radius)))
        for way in range(3):
            contact["reach"][way] += abs(along[way]) / scale * radius


@kernel
def _dress(
    light: Array,
    paints: Array,
    photos: Array,
    instances: Array,
    meshes: Array,
    pose: Array,
    vehicle: Array,
    look: Look,
) -> None:
    lighting = look.lighting[0]
    _light(light[0], lighting)
    for paint in paints:
        group = int(paint["group"])
        _tint(paint, photos[group], look.tints[int(paint["index"]), group])
    owner, from_world = 0, stretched((1.0, 1.0, 1.0), (-pose[0, 3], -pose[1, 3], -pose[2, 3]))
    for axis in range(2):
        first = np.floor(pose[axis, 3] / CANYON_PITCH_M + 0.25) - CANYON_POINTS // 2
        lighting["canyon_from"][axis] = first * CANYON_PITCH_M - pose[axis, 3]
    lighting["ground_below_m"] = pose[2, 3] - vehicle[2, 3]
    own = compose(from_world, affine(vehicle))
    _add_headlamp(own, OWN_HEADLAMPS_AHEAD_M, np.float64(light[0]["own_headlamps"]), look)
    for instance in instances:
        mesh = meshes[instance["mesh"]]
        if instance["owner"] == owner or mesh["layer"]:
            continue
        owner = instance["owner"]
        to_eye = compose(from_world, affine(instance["world_from_mesh"]))
        if mesh["has_lamp"] and light[0]["lamps"] > 0:
            store_vector(look.lamps[lighting["lamps"]]["at"], apply(to_eye, vector(mesh["lamp"])))
            lighting["lamps"] += 1
        if mesh["has_headlamps"] and look.is_driven[owner]:
            nose_m = np.float64(mesh["room_high"][0, 0])
            _add_headlamp(to_eye, nose_m, np.float64(lighting["headlamps"]), look)
        add_blocker(to_eye, mesh, lighting, look.canyon)
        if lighting["contact"] > 0:
            _contact(
                to_eye, mesh, np.float64(lighting["occlusion"]), look.contacts[lighting["contacts"]]
            )
            lighting["contacts"] += 1


def _give_shadow_maps(lamps: Array, pose: Array) -> None:
    x, y = (lamps["at"][:, :2] - LAMP_SHADOW_LEAD_M * pose[:2, 2] - LAMP_SHADOW_ASIDE_M).T
    nearest = np.argsort(x * x + y * y, kind="stable")[:LAMP_SHADOWS]
    lamps["map"] = -1
    lamps["map"][nearest] = np.arange(len(nearest))


def _photos(look: LookSection, textures: list[str]) -> Array:
    """By paint, its photographs and then rows of zeros."""
    table = np.zeros((len(PAINTS), MAX_PHOTOS), _PATTERN)
    for rows, (_, paint) in zip(table, look.paints, strict=True):
        if photos := paint.photos:
            rows["texture"][: len(photos.digests)] = list(map(textures.index, photos.digests))
            rows["repeats_per_m"][: len(photos.digests)] = 1 / np.array(photos.tiles_m())
    return table


class LookStage:
    def __init__(self, look: LookSection, library: Library, packed: PackedLibrary) -> None:
        self._which, self._light, self._paints = map(Sampler, look_tables(look).values())
        self._packed, textures = packed, list(textures_of(library))
        self._photos = _photos(look, textures)
        self._skies = [
            textures.index(group.picture.digests[0]) if group.picture else -1
            for _, group in sorted(look.light.items())
        ]

    def __call__(self, scene: Scene, seed: np.uint64) -> tuple[Look, dict[str, Array]]:
        """The look, and the draws that it came from."""
        which = self._which.one_of_each(seed)
        light = self._light.one_of(seed, int(which["light"][0]))
        owners = len(scene.identities) + 1
        meshes, has_paint = self._packed.meshes, self._packed.has_paint
        look = Look(
            blank_rows(1, LIGHTING),
            blank_rows(owners * has_paint.shape[1], TINT).reshape(owners, -1),
            np.append(False, scene.record["things"]["speed_mps"] != 0),
            blank_rows(owners, LAMP),
            blank_rows(owners, HEADLAMP),
            blank_rows(owners, CONTACT),
            np.zeros((CANYON_POINTS if light["occlusion"][0] else 0, CANYON_POINTS, 2)),
        )
        members = np.empty((look.tints.size, 3), np.int64)
        count = _list_paints(scene.instances, has_paint, scene.identities, look.tints, members)
        paints = self._paints.rows(seed, members[:count])
        look.lighting["sky_texture"] = self._skies[int(which["light"][0])]
        pose, ego = scene.camera.world_from_camera, scene.record.get("ego")
        vehicle = (ego_of(scene) if ego is None else ego)["world_from_vehicle"][0]
        _dress(light, paints, self._photos, scene.instances, meshes, pose, vehicle, look)
        if lamps := look.lighting["lamps"][0]:
            _give_shadow_maps(look.lamps[:lamps], pose)
        return look, {"look": which, "light": light, "paints": paints}
