"""What one frame's record says of all that moves, at its own step and at those beside it."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.clips.bodies import Bodies, bodies_of, flat
from framegate.gate.layout.clause import judgement_of, proposed_of, relief_of
from framegate.gate.layout.proposed import invariants_of
from framegate.gate.layout.relief import TILTS, flattened, leaning, stances, surface_at
from framegate.gate.numeric.transforms import about, block
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import tables_of
from framegate.renderer.classes import ROAD, SIDEWALK, STATES, TERRAIN
from framegate.renderer.data.library import ROLLS, WALKS
from framegate.renderer.frame import Array
from framegate.renderer.spec import constants

_STATES = np.array([STATES.index(name) for name, _ in constants.SIGNAL_CYCLE])
_STARTS_S = np.cumsum([0, *(seconds for _, seconds in constants.SIGNAL_CYCLE)])


class Moment(NamedTuple):
    """The camera's vehicle and then the movers, at one step."""

    number: int
    ego: np.void
    movers: Array
    vehicle: Array  # its pose over the flat map
    maps: Array  # likewise. The vehicle's has no bounce, pitch or panning, and carries its room
    grades: Array  # of the ground under each, along x
    velocities: Array  # x + iy
    travelled_m: Array  # forwards is positive
    bodies: Bodies


def is_solid(meshes: Array) -> Array:
    return np.asarray((meshes["layer"] == 0) & ~np.isin(meshes["label"], (ROAD, SIDEWALK, TERRAIN)))


class Recorded:
    """What one frame's draws say of all that can move in it."""

    def __init__(self, evidence: Evidence, at: int) -> None:
        assert evidence.program.clip
        self.tables = {name: table.of(at) for name, table in evidence.shared(tables_of).items()}
        self.library, self.rate_hz = meshes_of(evidence.library).rows, evidence.program.clip.rate_hz
        self.number = int(evidence.stack.numbers[at]) % evidence.program.steps
        self.camera, proposed = self.tables["camera"][0], evidence.shared(proposed_of)
        self._scene = {name: values[at : at + 1] for name, values in proposed.scene.items()}
        self._world, judged = invariants_of(proposed.section.world), evidence.shared(judgement_of)
        self._relief = evidence.shared(relief_of)[at : at + 1]
        self.origin = judged.eye[at] - (0, 0, self.camera["height_m"])
        self.origin[2] -= surface_at(self._relief, *self.origin[:2]).height_m[0]

        things, proposals = self.tables["things"], self.tables["proposals"]
        meshes = self.library[proposals["mesh"]]
        speeds = things["speed_mps"] * is_solid(meshes).astype(float)
        states = self.library["state"][proposals["mesh"] + meshes["has_next_part"]]
        changes = (speeds != 0) | (states > 0) | (meshes["motion"] == WALKS)
        rows = np.flatnonzero(proposed.placed[proposed.frame == at] & changes)
        self.owners = rows + 1
        self.meshes = proposals["mesh"][rows]
        self.states = states[rows]
        own = meshes[rows]
        self.variants = things["variant"][rows].astype(float)
        self.wanted = np.append(self.camera["speed_mps"], speeds[rows])
        turns = things["turn"][rows] if "turn" in (things.dtype.names or ()) else 0 * rows
        turns = turns + self._world.must_turn(self._scene, proposals["world_from_mesh"][rows])
        self._turns = np.append(self.tables["clip"]["turn"], turns) > 0
        self.is_person = np.append(False, (own["has_keypoints"] > 0) & (own["motion"] != ROLLS))
        room = judged.camera_room[at] - self.origin
        self.low = np.vstack([room[0], own["room_low"].min(axis=1)])
        self.high = np.vstack([room[1], own["room_high"].max(axis=1)])
        self.start = np.vstack(
            [block(self.origin, np.ones(3))[None], proposals["world_from_mesh"][rows]]
        )
        is_countable = evidence.declared.classes.is_countable()
        self._stances = np.append(
            TILTS, stances(self.library, self.meshes, is_countable, self.start[1:])
        )

    def surface_m(self, places: Array) -> Array:
        return np.asarray(self._world.surface_m(self._scene, places.real, places.imag))

    def curvature(self, step: Moment, reach_m: Array) -> Array:
        """Of the tightest way that each may have to take within its reach."""
        return self._world.curvature(self._scene, step.bodies.middle, reach_m)

    def may_turn(self, curvature: Array) -> Array:
        is_tight = curvature >= 1 / constants.TURNING_RADIUS_M[0]
        return np.asarray(self._turns | (is_tight & ~self.is_person))

    def bumps(self, travelled_m: float) -> tuple[float, float]:
        """The vehicle's bounce and pitch."""
        drawn = self.tables["clip"][0]
        angle = 2 * np.pi * travelled_m / float(drawn["bump_m"])
        pitch_deg = drawn["pitch_deg"] * np.sin(angle / constants.PITCH_BUMPS)
        return drawn["bounce_m"] * np.sin(angle), pitch_deg

    def step(self, when: str, ahead: int) -> Moment:
        ego, movers = self.tables[f"{when}ego"][0], self.tables[f"{when}movers"]
        maps = np.vstack([ego["world_from_vehicle"][None, :3], movers["world_from_mesh"]])
        maps = flattened(leaning(self._relief, self._stances, maps[..., 3]), maps)
        pose, panned_deg = maps[0].copy(), self.camera["turn_deg_per_s"] * ego["time_s"]
        level = about(2, np.angle(flat(pose[:, 0]), deg=True) - panned_deg)
        maps[0] = np.column_stack([level, pose[:, 3] - (0, 0, self.bumps(ego["travelled_m"])[0])])
        grades = surface_at(self._relief, maps[:, 0, 3], maps[:, 1, 3]).grade
        velocities = flat(np.vstack([ego["velocity_mps"], movers["velocity_mps"]]))
        travelled_m = np.append(
            ego["travelled_m"], movers["travelled_m"] * np.sign(self.wanted[1:])
        )
        bodies = bodies_of(maps, self.low, self.high)
        return Moment(
            self.number + ahead, ego, movers, pose, maps, grades, velocities, travelled_m, bodies
        )

    def lights(self, step: Moment) -> Array:
        """By mover, what it should show, or 0."""
        phase = (self.states[:, None] == _STATES).argmax(axis=1)
        start_s = _STARTS_S[phase] + 3 * self.variants % 1 * np.diff(_STARTS_S)[phase]
        into_s = (start_s + step.number / self.rate_hz) % _STARTS_S[-1]
        return np.asarray(
            (self.states > 0) * _STATES[(into_s[:, None] >= _STARTS_S[:-1]).sum(axis=1) - 1]
        )
