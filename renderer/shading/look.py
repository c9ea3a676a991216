"""The look stage: from the look seed to the light and to the colour of each painted surface."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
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
from framegate.renderer.spec.constants import (
    CONTACT_AXIS_WEIGHTS,
    CONTACT_HEIGHT_M,
    CONTACT_MARGIN_M,
    CONTACT_SPREAD,
    GROUND_BOUNCE,
    HORIZON_BLUEING,
    HORIZON_BRIGHTNESS,
    LAMP_COLOUR,
    LAMP_POWER,
    SUN_WARMING,
    ZENITH_BLUEING,
)
from framegate.renderer.spec.look import LookSection

LIGHTING = np.dtype(
    [
        ("to_sun", "f8", 3),
        ("across_sun", "f8", 3),  # level, and at a right angle to it
        ("shadow_texel_m", "f8"),  # 0 if there is no sun
        *((name, "f4", 3) for name in ("sun", "horizon", "zenith", "above", "below", "lamp")),
        *((name, "f4") for name in ("sky", "clouds", "cloud_shift", "fog_per_m")),
        *((name, "f4") for name in ("windows", "contact", "gloss")),
        ("lamps", "i4"),
        ("contacts", "i4"),
    ],
    align=True,
)
TINT = np.dtype([("colour", "f4", 3), ("pattern", "i4")])
# The contact shadow under a thing. Like lamps, it is placed relative to the camera. `axes` take an
# offset from its middle to the unit disc, and to a height of 1; `reach` is along the world's axes.
CONTACT = np.dtype([("middle", "f4", 3), ("axes", "f4", (3, 3)), ("reach", "f4", 3)])


class Look(NamedTuple):
    """What shading needs beyond geometry."""

    lighting: Array  # one LIGHTING
    tints: Array  # TINT by owner and paint
    lamps: Array  # positions; `lighting` says how many of these and of the contacts count
    contacts: Array


@kernel
def _list_paints(
    instances: Array, has_paint: Array, identities: Array, tints: Array, members: Array
) -> int:
    """A member for each paint on each owner. A tint's pattern marks those that are listed."""
    rows = 0
    for instance in instances:
        owner = instance["owner"]
        for paint, tint in enumerate(tints[owner]):
            if has_paint[instance["mesh"], paint] and not tint["pattern"]:
                tint["pattern"], members[rows, 0], members[rows, 1] = 1, paint, owner
                members[rows, 2] = identities[owner - 1] if owner else 0
                rows += 1
    return rows


@step
def _tint(paint: np.void, tint: np.void) -> None:
    """HSV to RGB, squared to make it linear."""
    for channel in range(3):
        sixths = (5 - 2 * channel + paint["hue_deg"] / 60.0) % 6.0
        fade = min(max(min(sixths, 4.0 - sixths), 0.0), 1.0)
        shown = paint["value"] * (1.0 - paint["saturation"] * fade)
        tint["colour"][channel] = shown * shown
    tint["pattern"] = paint["pattern"]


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
    store_vector(lighting["across_sun"], (-sin_round, cos_round, 0.0))
    lighting["shadow_texel_m"] = drawn["shadow_blur_m"] if drawn["sun"] > 0 else 0.0
    lighting["sky"] = drawn["sky"]
    lighting["clouds"] = drawn["clouds"]
    lighting["cloud_shift"] = drawn["cloud_shift"]
    lighting["fog_per_m"] = drawn["fog_per_km"] / 1000
    lighting["windows"] = drawn["windows"]
    lighting["contact"] = drawn["contact"]
    lighting["gloss"] = drawn["gloss"]


@step
def _contact(to_eye: Affine, mesh: np.void, contact: np.void) -> None:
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
    for row in range(3):
        axis = (up + 1 + row) % 3
        along, scale = axis_of(to_eye, axis), length(axis_of(to_eye, axis))
        radius = CONTACT_SPREAD * half[axis] * scale + CONTACT_MARGIN_M
        radius = CONTACT_HEIGHT_M if axis == up else radius
        store_vector(contact["axes"][row], scaled(along, 1.0 / (scale * radius)))
        for way in range(3):
            contact["reach"][way] += abs(along[way]) / scale * radius


@kernel
def _dress(
    light: Array, paints: Array, instances: Array, meshes: Array, pose: Array, look: Look
) -> None:
    lighting = look.lighting[0]
    _light(light[0], lighting)
    for paint in paints:
        _tint(paint, look.tints[int(paint["index"]), int(paint["group"])])
    owner, from_world = 0, stretched((1.0, 1.0, 1.0), (-pose[0, 3], -pose[1, 3], -pose[2, 3]))
    for instance in instances:
        mesh = meshes[instance["mesh"]]
        if instance["owner"] == owner or mesh["layer"]:
            continue
        owner = instance["owner"]
        to_eye = compose(from_world, affine(instance["world_from_mesh"]))
        if mesh["has_lamp"] and light[0]["lamps"] > 0:
            store_vector(look.lamps[lighting["lamps"]], apply(to_eye, vector(mesh["lamp"])))
            lighting["lamps"] += 1
        if lighting["contact"] > 0:
            _contact(to_eye, mesh, look.contacts[lighting["contacts"]])
            lighting["contacts"] += 1


class LookStage:
    def __init__(self, look: LookSection, packed: PackedLibrary) -> None:
        self._which, self._light, self._paints = map(Sampler, look_tables(look).values())
        self._packed = packed

    def __call__(self, scene: Scene, seed: np.uint64) -> tuple[Look, dict[str, Array]]:
        """The look, and the draws that it came from."""
        which = self._which.one_of_each(seed)
        light = self._light.one_of(seed, int(which["light"][0]))
        owners = len(scene.identities) + 1
        meshes, has_paint = self._packed.meshes, self._packed.has_paint
        look = Look(
            blank_rows(1, LIGHTING),
            blank_rows(owners * has_paint.shape[1], TINT).reshape(owners, -1),
            np.zeros((owners, 3), np.float32),
            blank_rows(owners, CONTACT),
        )
        members = np.empty((look.tints.size, 3), np.int64)
        count = _list_paints(scene.instances, has_paint, scene.identities, look.tints, members)
        paints = self._paints.rows(seed, members[:count])
        _dress(light, paints, scene.instances, meshes, scene.camera.world_from_camera, look)
        return look, {"look": which, "light": light, "paints": paints}
