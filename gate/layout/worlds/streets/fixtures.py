"""The pieces that a street's plan calls for. Each array is by frame, and then by section."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from framegate.gate.layout.proposed import Columns, Fixture
from framegate.gate.layout.relief import on_map, surface_at
from framegate.gate.numeric.transforms import about, vectors
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import GROUND_HALF_SIDE_M
from framegate.renderer.spec.worlds import street

_LEFT_WEDGE, _RIGHT_WEDGE, _CORNER = map(
    street.PIECES.index, ("left_wedge", "right_wedge", "corner")
)
_CREASES_M = street.CLIMB_SECTION_M * np.arange(street.CLIMB_SECTIONS + 1)


def _piece(
    mesh: ArrayLike, there: ArrayLike, origin: Array, x: Array, y: Array, up: ArrayLike = 0
) -> Fixture:
    """`up` is the height of one that is raised."""
    columns = np.broadcast_arrays(x, y, vectors(0, 0, np.where(up, up, 1)), origin)
    mesh = np.broadcast_to(np.where(there, mesh, -1), columns[0].shape[:-1])
    return Fixture(mesh, np.stack(columns, axis=-1))


def _in_turn(pieces: Sequence[Fixture]) -> Fixture:
    """Section by section."""
    return Fixture(*(np.stack(each, axis=2) for each in zip(*pieces, strict=True)))


class _Street:
    def __init__(self, plan: Columns, first_mesh: dict[str, int]) -> None:
        self.plan = plan = {name: values[:, None] for name, values in plan.items()}
        self.first, self.relief = first_mesh, plan["relief"]
        relief, steps = self.relief, np.arange(plan["bend_sections"].max() + 1)
        in_bend = relief["bend_at_m"] + steps * plan["arc"] / np.maximum(plan["bend_sections"], 1)
        stations = [
            relief["start_m"],
            np.where(plan["mouth"], plan["junction"] + (-1, 1) * plan["mouth"], np.inf),
            np.where(relief["grade"], relief["climb_at_m"] + _CREASES_M, np.inf),
            np.where((plan["arc"] > 0) & (steps <= plan["bend_sections"]), in_bend, np.inf),
            relief["end_m"],
        ]
        ends = np.minimum(np.sort(np.hstack(stations)), relief["end_m"])
        used = (np.diff(ends) > street.SHORTEST_SECTION_M).any(axis=0)
        self.start, self.end = ends[:, :-1][:, used], ends[:, 1:][:, used]
        self.there, middle = (
            self.end - self.start > street.SHORTEST_SECTION_M,
            (self.start + self.end) / 2,
        )
        self.in_junction = abs(middle - plan["junction"]) < plan["mouth"]
        self.turn = np.sign(relief["turn"]) * (
            abs(middle - relief["bend_at_m"] - plan["arc"] / 2) < plan["arc"] / 2
        )

    def _surface(self, model: str, name: str | None = None) -> Array:
        surface = street.SURFACES.index(name) if name else self.plan[model]
        return np.asarray(self.first[model] + len(street.PIECES) * surface, int)

    def _named(self, names: Sequence[str], kind: str, column: str) -> Array:
        meshes = np.array([self.first.get(f"{name}_{kind}", -1) for name in names])
        return meshes.take(self.plan[column].astype(int))

    def _point(self, station: Array, offset: Array) -> Array:
        place = on_map(self.relief, station, offset)[0]
        return vectors(
            place.real, place.imag, surface_at(self.relief, place.real, place.imag).height_m
        )

    def _strip(
        self, mesh: ArrayLike, there: ArrayLike, edges: tuple[Array, Array], up: ArrayLike = 0
    ) -> list[Fixture]:
        right, left, there = np.minimum(*edges), np.maximum(*edges), self.there & there
        (a, b), (c, d) = (
            [self._point(s, t) for t in (right, left)] for s in (self.start, self.end)
        )
        to_left = self.turn[..., None] > 0
        short, long = np.where(to_left, d - b, c - a), np.where(to_left, c - a, d - b)
        wedge = mesh + np.where(self.turn > 0, _RIGHT_WEDGE, _LEFT_WEDGE)
        return [
            _piece(mesh, there, a, short, b - a, up),
            _piece(wedge, there & (self.turn != 0), a + short, long - short, b - a, up),
        ]

    def _has_side_road(self, side: int) -> Array:
        return self.plan["left" if side > 0 else "right"]

    def sections(self) -> Fixture:
        plan, road = self.plan, self.first["road"]
        middle = np.where(self.in_junction, road, self._surface("roadside", "paving"))
        raised = plan["kerb_height_m"] * ~self.in_junction
        pieces = self._strip(middle, plan["median"] > 0, (-plan["median"], plan["median"]), raised)
        is_laid = plan["frontage"] != street.SURFACES.index("grass")
        for side in (-1, 1):
            median, kerb, back = (side * plan[name] for name in ("median", "kerb", "back"))
            unbroken = ~(self.in_junction & self._has_side_road(side))
            end = back + side * street.FRONTAGE_DEPTH_M
            pieces += self._strip(road, True, (median, kerb))
            pieces += self._strip(
                self._surface("roadside"), unbroken, (kerb, back), plan["pavement_height"]
            )
            pieces += self._strip(self._surface("frontage"), is_laid, (back, end))
        return _in_turn(pieces)

    def _line(self, mesh: Array, there: Array, start: Array, end: Array, across: Array) -> Fixture:
        dashes = np.floor(np.linalg.norm(end - start, axis=-1) / street.DASH_PITCH_M + 0.5)
        more = (mesh == self.first["dashed_line"]) * (dashes.clip(1, street.MOST_DASHES) - 1)
        return _piece(mesh + more.astype(int), there & (mesh >= 0), start, end - start, across)

    def _along(self, mesh: ArrayLike, there: ArrayLike, offset: Array, is_broken: Array) -> Fixture:
        heading, relief = on_map(self.relief, self.start, offset)[1], self.relief
        rise = -relief["camber"] * np.sign(offset) - relief["grade"] * np.sin(heading)
        ends = self._point(self.start, offset), self._point(self.end, offset)
        there = self.there & there & ~(is_broken & self.in_junction)
        return self._line(
            np.asarray(mesh), there, *ends, vectors(-np.sin(heading), np.cos(heading), rise)
        )

    def markings(self) -> Iterator[Fixture]:
        plan, width = self.plan, self.plan["kerb"] - self.plan["median"]
        lanes = np.floor(width / plan["lane_width_m"]).clip(1, street.MOST_LANES)
        centre_line = self._named(street.CENTRE_LINES, "line", "centre_line")
        yield self._along(centre_line, plan["median"] == 0, 0 * width, plan["island"] > 0)
        for side in (-1, 1):
            for lane in range(1, int(lanes.max())):
                offset = side * (plan["median"] + lane * width / lanes)
                yield self._along(
                    self.first["dashed_line"], lane < lanes, offset, plan["mouth"] > 0
                )
            edge_line = self._named(street.EDGE_LINES, "line", "edge_line")
            offset = plan["kerb"] - street.EDGE_LINE_INSET_M
            yield self._along(edge_line, True, side * offset, self._has_side_road(side))
            right = self._point(
                np.nan_to_num(plan["crossing"]), plan["median"] if side > 0 else -plan["kerb"]
            )
            across = vectors(0, width, -side * self.relief["camber"] * width)
            yield _piece(
                self.first["zebra"], ~np.isnan(plan["crossing"]), right, vectors(1, 0, 0), across
            )

    def side_road(self, side: int) -> Iterator[Fixture]:
        plan, there, roadside = self.plan, self._has_side_road(side), self._surface("roadside")
        corner, mouth, kerb, pavement = (
            plan[name][..., None] for name in ("corner", "mouth", "side_kerb", "pavement_width_m")
        )
        ahead, left, up = vectors(0, side, 0), vectors(-side, 0, 0), plan["pavement_height"]
        start = vectors(plan["junction"], side * (plan["kerb"] + plan["corner"]), 0)
        along, road = street.SIDE_ROAD_LENGTH_M * ahead, self.first["road"]
        yield _piece(
            road, there, start - corner * ahead - mouth * left, corner * ahead, 2 * mouth * left
        )
        yield _piece(road, there, start - kerb * left, along, 2 * kerb * left)
        for right in (-kerb - pavement, kerb):
            yield _piece(roadside, there, start + right * left, along, pavement * left, up)
        for way, x, y in ((-1, left, -ahead), (1, -ahead, -left)):
            yield _piece(
                roadside + _CORNER, there, start + way * mouth * left, corner * x, corner * y, up
            )
        centre_line = self._named(street.CENTRE_LINES, "line", "centre_line")
        yield self._line(centre_line, there, start, start + along, left)

    def terrain(self) -> Fixture:
        reach, relief = GROUND_HALF_SIDE_M, self.relief
        creases = np.where(relief["grade"], relief["climb_at_m"] + _CREASES_M, reach)
        xs = np.pad(creases, ((0, 0), (1, 1)), constant_values=(-reach, reach))
        level = relief.copy()
        level["camber"] = 0
        corners = vectors(xs, -reach, surface_at(level, xs, 0 * xs).height_m)
        along, across = np.diff(corners, axis=1), vectors(0, 2 * reach, 0)
        return _piece(self.first["terrain"], np.diff(xs) > 0, corners[:, :-1], along, across)

    def island(self) -> Fixture:
        plan, mesh = self.plan, self._surface("roadside", "paving") + _CORNER
        x, y, _ = (
            about(2, 90 * np.arange(4)).transpose(2, 0, 1)[:, None] * plan["island"][..., None]
        )
        return _piece(
            mesh, plan["island"] > 0, vectors(plan["junction"], 0, 0), x, y, plan["kerb_height_m"]
        )

    def skyline(self) -> Fixture:
        numbers = np.arange(street.SKYLINE_PIECES)
        first = self._named(street.SKYLINES, "skyline", "skyline")
        turns = about(2, 360 * (numbers + self.plan["offset_m"]) / street.SKYLINE_PIECES)
        place, level = street.SKYLINE_RADIUS_M * turns[..., 0], self.relief.copy()
        level["camber"] = 0
        ground = surface_at(level, place[..., 0], place[..., 1])
        place[..., 2] = ground.height_m
        turns[..., 2, :] = ground.grade[..., None] * turns[..., 0, :]
        return _piece(
            first + numbers % street.SKYLINE_VARIANTS,
            first >= 0,
            place,
            turns[..., 0],
            turns[..., 1],
        )


def fixtures_of(plan: Columns, first_mesh: dict[str, int]) -> list[Fixture]:
    laid = _Street(plan, first_mesh)
    side_roads = [*laid.side_road(-1), *laid.side_road(1)]
    return [
        laid.terrain(),
        laid.sections(),
        *laid.markings(),
        *side_roads,
        laid.island(),
        laid.skyline(),
    ]
