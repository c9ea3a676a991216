"""A still in motion: what moves in it, and where all that is at each step."""

from functools import partial
from types import ModuleType

import numpy as np

from framegate.renderer.classes import CLASSES, STATES
from framegate.renderer.clips.agents import AGENT, BOX, SIGNAL, store_box
from framegate.renderer.clips.ego import ego_at
from framegate.renderer.clips.traffic import simulate
from framegate.renderer.data.library import ROLLS, WALKS, Library
from framegate.renderer.data.scene import MOVER, Scene
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import affine, box_round, compose, turned, vector
from framegate.renderer.spec.clip import ClipSection
from framegate.renderer.spec.constants import SIGNAL_CYCLE

_UNDERFOOT = [CLASSES[name] for name in ("road", "sidewalk", "terrain")]
_HEADROOM_M = 0.1  # above and below every box, since two may stand a kerb apart
_CYCLE_STATES = np.array([STATES.index(name) for name, _ in SIGNAL_CYCLE])
_CYCLE_S = np.cumsum([0, *(seconds for _, seconds in SIGNAL_CYCLE)])


@kernel
def _set_boxes(
    meshes: Array, instances: Array, backwards: Array, headings_deg: Array, boxes: Array
) -> None:
    """For each: round its foot, round what is overhead, and round both. All lie along its way."""
    for number, instance in enumerate(instances):
        mesh, to_world = meshes[instance["mesh"]], affine(instance["world_from_mesh"])
        heading_deg = arctan2(to_world[1][0], to_world[0][0]) + 180.0 * backwards[number]
        headings_deg[number], (sin, cos) = heading_deg, sin_cos(heading_deg)
        along = compose(turned(-heading_deg, 0.0, 0.0), to_world)
        for part in range(3):
            one, other = part % 2, min(part, 1)
            a, b = vector(mesh["room_low"][one]), vector(mesh["room_low"][other])
            low = min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])
            a, b = vector(mesh["room_high"][one]), vector(mesh["room_high"][other])
            high = max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])
            (x, y, z), (length, width, height) = box_round(along, low, high)
            place = x * cos - y * sin, x * sin + y * cos, cos, sin
            store_box(boxes[number, part], place + (length, width, z - height, z + height))


def _by_owner(things: Array, knob: str) -> Array:
    """It is 0 for the world itself, and for things that have no such knob."""
    has_it = knob in (things.dtype.names or ())
    return np.append(0.0, things[knob] if has_it else np.zeros(len(things)))


class Timeline:
    """Its first agent is the camera's vehicle."""

    def __init__(
        self,
        clip: ClipSection,
        world: ModuleType,
        library: Library,
        meshes: Array,
        is_countable: Array,
        still: Scene,
        steps: int,
    ) -> None:
        """It runs for so many steps and one more. The still's record has the clip's draws."""
        self._still, self._rate_hz = still, clip.rate_hz
        drawn = still.record["scene"][0]
        self._ground_m = partial(world.ground_m, drawn)
        self._incline = partial(getattr(world, "incline", lambda *_: (0.0, 0.0)), drawn)
        set_on_ground = getattr(world, "set_on_ground", lambda *_: None)
        self._set_on_ground = partial(set_on_ground, drawn, meshes, is_countable)
        instances, owner = still.instances, still.instances["owner"]
        firsts = instances[(owner == 0) | (owner != np.roll(owner, 1))]  # of each thing's parts
        own, things, is_thing = meshes[firsts["mesh"]], still.record["things"], firsts["owner"] > 0
        on_the_map = still.record["proposals"]["world_from_mesh"][firsts["owner"][is_thing] - 1]
        firsts["world_from_mesh"][is_thing] = on_the_map
        speeds, turns, variants = (
            _by_owner(things, name)[firsts["owner"]] for name in ("speed_mps", "turn", "variant")
        )
        boxes, headings_deg = np.zeros((len(firsts), 3), BOX), np.zeros(len(firsts))
        _set_boxes(meshes, firsts, speeds < 0, headings_deg, boxes)
        self._above_ground(boxes)
        solid = (own["layer"] == 0) & ~np.isin(own["label"], _UNDERFOOT)
        moves = solid & (speeds != 0)

        agents = blank_rows(1 + moves.sum(), AGENT)
        agents["body"][1:], agents["heading_deg"][1:] = boxes[moves, 2], headings_deg[moves]
        agents["wanted_mps"][1:], agents["turn"][1:] = abs(speeds[moves]), turns[moves]
        agents["is_person"][1:] = (own["has_keypoints"] & (own["motion"] != ROLLS))[moves]
        self._set_camera(agents[:1])
        for leg in agents["legs"].T:
            leg["x"], leg["y"] = agents["body"]["x"], agents["body"]["y"]
            leg["heading_deg"] = agents["heading_deg"]
        agents["second_leg_m"] = agents["corner_m"] = np.inf
        if hasattr(world, "set_routes"):
            world.set_routes(drawn, agents)

        first_light = library.first_mesh.get("traffic_light", len(meshes))
        state = np.take(meshes["state"], firsts["mesh"] + own["has_next_part"])
        is_light, signals = state > 0, np.zeros((state > 0).sum(), SIGNAL)
        for name in ("x", "y", "cos", "sin"):
            signals[name] = boxes[is_light, 0][name]
        phase = (state[is_light, None] == _CYCLE_STATES).argmax(axis=1)
        into_s = 3 * variants[is_light] % 1 * np.diff(_CYCLE_S)[phase]
        signals["start_s"] = self._starts_s = _CYCLE_S[phase] + into_s
        obstacles = boxes[solid & ~moves, :2].ravel()
        standing = signals[~moves[is_light]]  # only these control traffic
        self._states = simulate(agents, obstacles, standing, clip.rate_hz, steps + 1)

        changes = moves | is_light | (own["motion"] == WALKS)
        self._movers = blank_rows(changes.sum(), MOVER)
        for name in ("owner", "mesh", "world_from_mesh"):
            self._movers[name] = firsts[name][changes]
        self._moves = moves[changes]
        self._is_light = is_light[changes]
        self._first_light = first_light
        self._ways = np.sign(speeds[moves])

    def _above_ground(self, boxes: Array) -> None:
        """Their heights, with room for how the ground rises and falls under each."""
        x, y, reach = boxes["x"], boxes["y"], boxes["half_length"] + boxes["half_width"]
        ground = self._ground_m(x, y)
        relief = sum(abs(self._ground_m(*at) - ground) for at in ((x + reach, y), (x, y + reach)))
        boxes["low"] -= ground + relief + _HEADROOM_M
        boxes["high"] -= ground - relief - _HEADROOM_M

    def _set_camera(self, agent: Array) -> None:
        (low, high), record = self._still.camera_room, self._still.record
        speed = float(record["camera"]["speed_mps"][0])
        middle, half, way = (low + high) / 2, (high - low) / 2, -1.0 if speed < 0 else 1.0
        agent["body"] = (*middle[:2], way, 0, *half[:2], low[2], high[2])
        self._above_ground(agent["body"])
        agent["heading_deg"], agent["wanted_mps"] = 90 - 90 * way, abs(speed)
        agent["turn"] = record["clip"]["turn"]

    def _rise_m(self, start: Array, now: Array) -> Array:
        return np.asarray(
            self._ground_m(now["x"], now["y"]) - self._ground_m(start["x"], start["y"])
        )

    def ego(self, step: int) -> Array:
        start, now = self._states[1, :1], self._states[1 + step, :1]
        (start_m, _), (now_m, grade) = (self._incline(*at[["x", "y"]][0]) for at in (start, now))
        rise_m = float(self._rise_m(start, now)[0]) + now_m - start_m
        return ego_at(self._still, step / self._rate_hz, start[0], now[0], (rise_m, grade))

    def movers(self, step: int) -> Array:
        start, now, movers = self._states[1, 1:], self._states[1 + step, 1:], self._movers.copy()
        into_s = (self._starts_s + step / self._rate_hz) % _CYCLE_S[-1]
        states = np.take(_CYCLE_STATES, np.searchsorted(_CYCLE_S, into_s, "right") - 1, mode="wrap")
        movers["mesh"][self._is_light] = self._first_light + 2 * (states - 1)  # a post and a head

        maps = movers["world_from_mesh"][self._moves]
        maps[:, :2, 3] -= np.column_stack([start["x"], start["y"]])
        sin, cos = sin_cos((now["heading_deg"] - start["heading_deg"])[:, None])
        maps[:, 0], maps[:, 1] = (
            cos * maps[:, 0] - sin * maps[:, 1],
            sin * maps[:, 0] + cos * maps[:, 1],
        )
        maps[..., 3] += np.column_stack([now["x"], now["y"], self._rise_m(start, now)])
        sin, cos = sin_cos(now["heading_deg"])
        grades = [self._incline(x, y)[1] for x, y in maps[:, :2, 3].tolist()]
        velocities = now["speed_mps"][:, None] * np.column_stack([cos, sin, cos * grades])
        movers["world_from_mesh"][self._moves] = maps
        movers["velocity_mps"][self._moves] = velocities
        movers["travelled_m"][self._moves] = now["travelled_m"] * self._ways
        self._set_on_ground(movers)
        return movers
