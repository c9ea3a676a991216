"""The street in a clip: where each agent goes, and how high the ground is under it."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.spec.clip import TURNS
from framegate.renderer.spec.constants import KERB_RAMP_M, TURNING_RADIUS_M

_ALONG_THE_ROAD = 0.7  # the least cosine of a heading that follows it
_DETOUR_M = 3.0  # that someone who crosses may make to each side


def ground_m(scene: np.void, x: Array, y: Array) -> Array:
    """The pavement's height, which ramps down beyond its edges."""
    kerb, width = np.float64(scene["road_width_m"]) / 2, np.float64(scene["pavement_width_m"])
    off_m = abs(abs(y) - kerb - width / 2) - width / 2
    if scene["junction"]:
        opening = np.float64(scene["junction_width_m"]) / 2
        off_m = np.maximum(off_m, opening - abs(x - scene["junction_at_m"]))
    return np.asarray(scene["kerb_height_m"] * (1 - off_m / KERB_RAMP_M).clip(0, 1))


def _along_x(agent: np.void, x: float, y: float, way: float, edges: tuple[float, float]) -> Array:
    """A leg on which it keeps between two values of y."""
    margin = agent["body"]["half_width"]
    ends = sorted(way * (edge - y) for edge in (min(edges) + margin, max(edges) - margin))
    return np.array([x, y, 90 - 90 * way, min(ends[0], 0), max(ends[1], 0)])


def _turn_off(scene: np.void, agent: np.void, way: float) -> None:
    """Into the side road, on the hand that it drives on."""
    body, left = agent["body"], 1.0 if TURNS[agent["turn"]] == "left" else -1.0
    hand = 1.0 if way * body["y"] <= 0 else -1.0
    x = scene["junction_at_m"] + hand * way * left * np.float64(scene["junction_width_m"]) / 4
    if (before_m := way * (x - body["x"]) - TURNING_RADIUS_M[0]) >= 0:
        agent["legs"][1], agent["second_leg_m"] = (x, body["y"], 90 * way * left, 0, 0), before_m


def set_routes(scene: np.void, agents: Array) -> None:
    """What heads along the road or a pavement follows it. People who cross go on along the far
    pavement. All else goes straight on."""
    kerb = float(scene["road_width_m"]) / 2
    back = kerb + float(scene["pavement_width_m"])
    for agent in agents:
        x, y, cos, sin = (float(agent["body"][name]) for name in ("x", "y", "cos", "sin"))
        way, side = 1.0 if cos >= 0 else -1.0, 1.0 if y > 0 else -1.0
        on_road = abs(y) < kerb
        if abs(cos) >= _ALONG_THE_ROAD and abs(y) < back:
            edges = (-kerb, kerb) if on_road else (side * kerb, side * back)
            agent["legs"][0] = tuple(_along_x(agent, x, y, way, edges))
            if on_road and scene["junction"] and agent["turn"] and not agent["is_person"]:
                _turn_off(scene, agent, way)
        elif agent["is_person"] and abs(y) < back:
            far = 1.0 if sin > 0 else -1.0
            middle = far * (kerb + back) / 2
            agent["legs"][0]["least_m"], agent["legs"][0]["most_m"] = -_DETOUR_M, _DETOUR_M
            agent["legs"][1] = tuple(_along_x(agent, x, middle, way, (far * kerb, far * back)))
            agent["second_leg_m"] = (middle - y) / sin - 1
