"""Builds meshes from quads, boxes and lofts."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from framegate.renderer.data.library import JOINT, JOINTS, LEVELS, ONE_SIDED, REVERSED_BACK, ROLLS
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos

Points = Any  # anything that numpy reads as an array of coordinates

_NEXT, _LAST = np.array([(1, 2, 0), (2, 0, 1)])  # of each axis
_WHOLE_TEXTURE = ((0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0))


class Map(NamedTuple):
    """A texture, and the affine map from a vertex's uv to its own."""

    texture: str
    from_uv: tuple[tuple[float, float, float], ...] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))


class Pbr(NamedTuple):
    """What glTF's material has beyond its base colour. docs/picture.md gives the formulas."""

    metallic: float = 0.0
    roughness: float = 1.0
    emissive: tuple[float, float, float] = (0.0, 0.0, 0.0)  # linear
    normal_scale: float = 1.0
    cutoff: float = 0.0  # it is absent where the base texture's alpha, from 0 to 1, is under this
    opacity: float | None = None  # makes it glass, which covers this share, times its alphas
    transmission: float = 0.0  # of glass: the share that lets light through in its own colour
    normal: Map | None = None  # plain bytes, with x to the image's right and y to its top
    metallic_roughness: Map | None = None  # plain bytes: roughness in green, and metal in blue
    emission: Map | None = None  # coded as a colour texture is

    @property
    def maps(self) -> tuple[Map | None, ...]:
        return self.normal, self.metallic_roughness, self.emission


class Material(NamedTuple):
    colour: tuple[float, float, float] = (1.0, 1.0, 1.0)  # linear
    paint: str | None = None
    texture: str | None = None
    gloss: float = 0.0
    glow: float = 0.0
    emission: float = 0.0
    tile_m: float = 1.0  # how much of a surface one repeat of its texture covers
    beam: float = 0.0
    cells: tuple[int, int] = (1, 1)  # across and down its texture, if that is a sheet of pictures
    cut_out: bool = False  # it is absent where its texture's alpha is under a half
    pbr: Pbr | None = None  # takes the place of gloss, glow and emission


def grey(level: float) -> tuple[float, float, float]:
    return level, level, level


class Dice:
    """Seeded choices for a variant. It uses only the one stream that numpy promises to keep."""

    def __init__(self, name: str, variant: int = 0) -> None:
        self.variant = variant
        self._bits = np.random.PCG64([*name.encode(), variant])

    def fractions(self, *shape: int) -> Array:
        return (self._bits.random_raw(shape) >> np.uint64(11)) / 2.0**53

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * float(self.fractions(1)[0])

    def chance(self, p: float) -> bool:
        return self.between(0, 1) < p

    def pick(self, options: Sequence[Any]) -> Any:
        return options[int(self.between(0, len(options)))]

    def offsets(self, *shape: int) -> Array:
        """From -1 to 1."""
        return np.asarray(2 * self.fractions(*shape) - 1)

    def cell(self, sheet: Material) -> tuple[int, int]:
        return self.pick(range(sheet.cells[0])), self.pick(range(sheet.cells[1]))


def in_cell(sheet: Material, cell: Points, uvs: Points = _WHOLE_TEXTURE) -> Array:
    """Coordinates within one picture of a sheet, as those of the whole sheet."""
    return np.asarray((np.asarray(uvs) + cell) / sheet.cells)


def length(vectors: Array) -> Array:
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.asarray(np.sqrt(x * x + y * y + z * z))


def unit(vectors: Points) -> Array:
    vectors = np.asarray(vectors, float)
    return np.asarray(vectors / np.maximum(length(vectors), 1e-12)[..., None])


def cross(a: Array, b: Array) -> Array:
    return np.asarray(a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1))


_CIRCLES = {n: sin_cos((np.arange(n) + 0.5) * 360.0 / n) for n in range(3, 17)}


@dataclass
class Shape:
    """One level of detail of one mesh, in the making."""

    vertices: list[Array] = field(default_factory=list)  # position, normal, uv and RGBA
    faces: list[tuple[Array, Material, int]] = field(default_factory=list)  # a surface each
    joints: list[Array] = field(default_factory=list)  # for each vertex of each surface
    size: int = 0

    def add(
        self,
        positions: Points,
        normals: Points,
        uvs: Points,
        corners: Points,
        material: Material,
        two_sided: int = ONE_SIDED,
        colours: Points = 1.0,
    ) -> None:
        """Add one surface. Its vertices' colours are linear RGBA."""
        rows = np.empty((len(positions), 12))
        rows[:, :3], rows[:, 3:6], rows[:, 6:8], rows[:, 8:] = positions, normals, uvs, colours
        self.vertices.append(rows)
        self.faces.append((np.asarray(corners) + self.size, material, two_sided))
        self.joints.append(np.zeros(len(rows), np.int32))
        self.size += len(rows)

    @contextmanager
    def on(self, *joints: int) -> Iterator[None]:
        """What is added meanwhile moves with this joint; or a tube's rings, each with its own."""
        first = len(self.joints)
        yield
        for own in self.joints[first:]:
            own[:] = np.repeat(joints, len(own) // len(joints))

    @contextmanager
    def moved(self, offset: Points, turn_deg: float = 0.0) -> Iterator[None]:
        """What is added meanwhile is turned about z, and then moved."""
        first, (sin, cos) = len(self.vertices), sin_cos(float(turn_deg))
        yield
        for rows in self.vertices[first:]:
            x, y = rows[:, 0:6:3], rows[:, 1:6:3]  # of the position and of the normal
            rows[:, 0:6:3], rows[:, 1:6:3] = cos * x - sin * y, sin * x + cos * y
            rows[:, :3] += offset

    def polygon(self, corners: Points, material: Material, uvs: Points = None) -> None:
        """A flat, convex face, anticlockwise from outside. A quad with a texture of its own shows
        it once, upright if its first edge is its bottom; others tile it by the metre."""
        corners = np.asarray(corners, float)
        a, b, c = (corners[2] - corners[0]).tolist()
        x, y, z = (corners[-1] - corners[1]).tolist()
        x, y, z = b * z - c * y, c * x - a * z, a * y - b * x
        size = math.sqrt(x * x + y * y + z * z) or 1.0
        if uvs is None and material.texture and len(corners) == 4:
            uvs = in_cell(material, (0, 0))
        elif uvs is None and abs(z) > max(abs(x), abs(y)):
            uvs = corners[:, :2] / material.tile_m
        elif uvs is None:
            uvs = corners[:, [int(abs(x) >= abs(y)), 2]] / (material.tile_m, -material.tile_m)
        fan = [(0, i, i + 1) for i in range(1, len(corners) - 1)]
        self.add(corners, (x / size, y / size, z / size), uvs, fan, material)

    def sheet(self, corners: Points, material: Material, uvs: Points = None) -> None:
        """A polygon that is seen from both sides."""
        self.polygon(corners, material, uvs)
        self.faces[-1] = (*self.faces[-1][:2], REVERSED_BACK)

    def panel(
        self,
        facing: str,
        at: float,
        span: Points,
        heights: Points,
        material: Material,
        uvs: Points = None,
    ) -> None:
        """An upright rectangle that faces "+x", "-x", "+y" or "-y"."""
        (left, right), (bottom, top) = sorted(span, reverse=facing in ("-x", "+y")), heights
        outline = ((left, bottom), (right, bottom), (right, top), (left, top))
        corners = [(at, s, z) if "x" in facing else (s, at, z) for s, z in outline]
        self.polygon(corners, material, uvs)

    def slab(self, xs: Points, ys: Points, z: float, material: Material) -> None:
        """A level rectangle that faces up."""
        corners = np.array(
            [(xs[0], ys[0], z), (xs[1], ys[0], z), (xs[1], ys[1], z), (xs[0], ys[1], z)]
        )
        self.polygon(corners, material, corners[:, :2] / material.tile_m)

    def box(self, xs: Points, ys: Points, zs: Points, material: Material, but: str = "") -> None:
        """`but` lists the faces that something else hides, such as "-y -z"."""
        xs, ys = sorted(xs), sorted(ys)
        for facing, at, span in (
            ("-x", xs[0], ys),
            ("+x", xs[1], ys),
            ("-y", ys[0], xs),
            ("+y", ys[1], xs),
        ):
            if facing not in but:
                self.panel(facing, at, span, zs, material)
        for facing, along, z in (("+z", xs, zs[1]), ("-z", xs[::-1], zs[0])):
            if facing not in but:
                self.slab(along, ys, z, material)

    def loft(self, rings: Array, material: Material) -> None:
        """A smooth skin over rings (rings, sides, 3) that run anticlockwise about their advance."""
        count, sides = rings.shape[:2]
        steps = np.arange(count)
        along = rings[np.minimum(steps + 1, count - 1)] - rings[np.maximum(steps - 1, 0)]
        closed = np.arange(sides + 1) % sides
        normals = unit(
            cross(rings[:, (closed + 1) % sides] - rings[:, closed - 1], along[:, closed])
        )
        girth = max(map(sum, length(rings - rings[:, closed[1:]]).tolist()))
        uvs = np.empty((count, sides + 1, 2))
        uvs[..., 0] = np.arange(sides + 1) * (girth / sides)
        uvs[..., 1] = np.cumsum(length(rings[:, 0] - rings[np.maximum(steps - 1, 0), 0]))[:, None]
        a = (steps[:-1, None] * (sides + 1) + np.arange(sides)).ravel()
        corners = np.stack([a, a + 1, a + sides + 2, a, a + sides + 2, a + sides + 1], 1)
        corners = corners.reshape(-1, 3)
        positions, uvs = rings[:, closed].reshape(-1, 3), uvs.reshape(-1, 2) / material.tile_m
        self.add(positions, normals.reshape(-1, 3), uvs, corners, material)

    def tube(
        self, path: Points, radii: Points, sides: int, material: Material, cap: bool = False
    ) -> None:
        """Round a path. A radius may be a pair: fore and aft, then sideways (along y)."""
        path = np.asarray(path, float)
        radii = np.asarray(radii, float)
        radii = np.broadcast_to(radii.reshape(-1, 1) if radii.ndim < 2 else radii, (len(path), 2))
        steps = np.arange(len(path))
        ahead = unit(path[np.minimum(steps + 1, len(path) - 1)] - path[np.maximum(steps - 1, 0)])
        sideways = np.array([0.0, 1.0, 0.0] if abs(ahead[:, 1]).max() < 0.9 else [0.0, 0.0, 1.0])
        first = unit(cross(sideways, ahead))
        second = cross(ahead, first)
        sin, cos = _CIRCLES[sides]
        rings = path[:, None] + (first * radii[:, :1])[:, None] * cos[:, None]
        rings += (second * radii[:, 1:])[:, None] * sin[:, None]
        self.loft(rings, material)
        if cap:
            self.polygon(rings[-1], material)
            self.polygon(rings[0, ::-1], material)

    def ball(
        self, centre: Points, radii: Points, sides: int, material: Material, top_only: bool = False
    ) -> None:
        bands = max(sides // 2 + 1, 3)
        sin, cos = sin_cos(
            np.arange(bands + 1) * ((96.0 if top_only else 168.0) / bands)
            - (12.0 if top_only else 84.0)
        )
        path = np.asarray(centre) + np.outer(sin, (0, 0, radii[2]))
        self.tube(path, np.outer(cos, radii[:2]), sides, material)

    def disc(
        self,
        facing: str,
        centre: Points,
        radius: float,
        sides: int,
        material: Material,
        cell: Points = (0, 0),
    ) -> None:
        """An upright regular polygon that shows its texture, or one cell of it, once."""
        sin, cos = _CIRCLES[sides]
        right = {"+x": (0, 1, 0), "-x": (0, -1, 0), "+y": (-1, 0, 0), "-y": (1, 0, 0)}[facing]
        corners = np.asarray(centre) + radius * (np.outer(sin, right) - np.outer(cos, (0, 0, 1)))
        uvs = np.stack([0.5 + sin / 2, 0.5 + cos / 2], 1)
        self.polygon(corners, material, in_cell(material, cell, uvs))


class Skeleton(NamedTuple):
    """How a mesh bends as it travels, as the library has it."""

    motion: int
    joints: Array
    cycle_m: float = 1.0


def on_wheels(hubs: Points, radius: float) -> Skeleton:
    """Two hubs, whose wheels are on the joints 1 and 2."""
    joints = np.zeros(JOINTS, JOINT)
    joints["pivot"][1:3], joints["spin"][1:3] = hubs, -180 / np.pi / radius
    return Skeleton(ROLLS, joints)


@dataclass
class Mesh:
    """A labelled shape at every level of detail."""

    label: str
    levels: Sequence[Shape]
    layer: int = 0
    stretches: bool = False
    lamp: Points = None
    keypoints: Points = None
    casts_shadow: bool = True
    state: str = "none"
    skeleton: Skeleton | None = None
    has_headlamps: bool = False
    overhead_room: float = 1.0  # the share of its spread that it needs; twigs and wires give way


def at_one_level(build: Callable[[Shape], object]) -> list[Shape]:
    """For what is too large, or too simple, to be drawn more coarsely."""
    build(shape := Shape())
    return [shape] * LEVELS


def at_each_level(build: Callable[[Shape, int], object]) -> list[Shape]:
    shapes = [Shape() for _ in range(LEVELS)]
    for level, shape in enumerate(shapes):
        build(shape, level)
    return shapes
