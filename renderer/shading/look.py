"""The look stage: from the look seed to the light and to the colour of each painted surface."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.record import PAINTS, sheets
from framegate.renderer.spec.constants import (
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
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import Scene

_PAINT_COUNT = len(PAINTS)

LIGHTING = np.dtype(
    [
        ("to_sun", "f8", 3),
        ("shadow_texel_m", "f8"),  # 0 if there is no sun
        *((name, "f4", 3) for name in ("sun", "horizon", "zenith", "above", "below", "lamp")),
        *((name, "f4") for name in ("sky", "clouds", "cloud_shift", "fog_per_m")),
        *((name, "f4") for name in ("windows", "contact", "gloss")),
        ("lamps", "i4"),
        ("blots", "i4"),
    ],
    align=True,
)
TINT = np.dtype([("colour", "f4", 3), ("pattern", "i4")])
# The dark ellipse under a thing. Like lamps, it is placed relative to the camera.
BLOT = np.dtype([("middle", "f4", 3), ("along", "f4", 2), ("across", "f4", 2), ("reach", "f4", 2)])


class Look(NamedTuple):
    """What shading needs beyond geometry."""

    lighting: Array  # one LIGHTING
    tints: Array  # TINT by owner and paint
    lamps: Array  # positions; `lighting` says how many of these and of the blots count
    blots: Array


@kernel
def _list_paints(instances: Array, meshes: Array, identities: Array, members: Array) -> int:
    """A member for each paint on each owner. An owner's instances come one after another."""
    rows, owner, listed = 0, -1, 0
    for instance in instances:
        if instance["owner"] != owner:
            owner, listed = instance["owner"], 0
        fresh = meshes[instance["mesh"]]["paints"] & ~listed
        listed |= fresh
        for paint in range(_PAINT_COUNT):
            if fresh >> paint & 1:
                members[rows, 0], members[rows, 1] = paint, owner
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
    lighting["shadow_texel_m"] = drawn["shadow_blur_m"] if drawn["sun"] > 0 else 0.0
    lighting["sky"] = drawn["sky"]
    lighting["clouds"] = drawn["clouds"]
    lighting["cloud_shift"] = drawn["cloud_shift"]
    lighting["fog_per_m"] = drawn["fog_per_km"] / 1000
    lighting["windows"] = drawn["windows"]
    lighting["contact"] = drawn["contact"]
    lighting["gloss"] = drawn["gloss"]


@kernel
def _dress(
    light: Array, paints: Array, instances: Array, meshes: Array, pose: Array, look: Look
) -> None:
    lighting = look.lighting[0]
    _light(light[0], lighting)
    for paint in paints:
        _tint(paint, look.tints[int(paint["index"]), int(paint["group"])])
    owner = 0
    for instance in instances:
        mesh, scale = meshes[instance["mesh"]], instance["scale"]
        if instance["owner"] == owner or mesh["layer"]:
            continue
        owner = instance["owner"]
        sin, cos = sin_cos(np.float64(instance["heading_deg"]))
        at = instance["position_m"]
        origin = (at[0] - pose[0, 3], at[1] - pose[1, 3], at[2] - pose[2, 3])
        if mesh["has_lamp"] and light[0]["lamps"] > 0:
            x, y = mesh["lamp"][0] * scale[0], mesh["lamp"][1] * scale[1]
            lamp = look.lamps[lighting["lamps"]]
            lamp[0], lamp[1] = origin[0] + x * cos - y * sin, origin[1] + x * sin + y * cos
            lamp[2] = origin[2] + mesh["lamp"][2] * scale[2]
            lighting["lamps"] += 1
        if lighting["contact"] > 0:
            length = CONTACT_SPREAD * mesh["room_high"][0, 0] * scale[0] + CONTACT_MARGIN_M
            width = CONTACT_SPREAD * mesh["room_high"][0, 1] * scale[1] + CONTACT_MARGIN_M
            blot = look.blots[lighting["blots"]]
            blot["middle"][0], blot["middle"][1], blot["middle"][2] = origin
            blot["along"][0], blot["along"][1] = cos / length, sin / length
            blot["across"][0], blot["across"][1] = -sin / width, cos / width
            blot["reach"][0] = length * abs(cos) + width * abs(sin)
            blot["reach"][1] = length * abs(sin) + width * abs(cos)
            lighting["blots"] += 1


class LookStage:
    def __init__(self, program: Program, library: Library) -> None:
        declared = sheets(program)
        self._which, self._light, self._paints = (
            Sampler(declared[name]) for name in ("look", "light", "paints")
        )
        self._meshes = library.packed.meshes

    def __call__(self, scene: Scene, seed: np.uint64) -> tuple[Look, dict[str, Array]]:
        """The look, and the draws that it came from."""
        which = self._which.one_of_each(seed)
        light = self._light.one_of(seed, int(which["light"][0]))
        owners = len(scene.identities) + 1
        members = np.empty((owners * _PAINT_COUNT, 3), np.int64)
        count = _list_paints(scene.instances, self._meshes, scene.identities, members)
        paints = self._paints.rows(seed, members[:count])
        look = Look(
            blank_rows(1, LIGHTING),
            blank_rows(owners * _PAINT_COUNT, TINT).reshape(owners, -1),
            np.zeros((owners, 3), np.float32),
            blank_rows(owners, BLOT),
        )
        _dress(light, paints, scene.instances, self._meshes, scene.camera.world_from_camera, look)
        return look, {"look": which, "light": light, "paints": paints}
