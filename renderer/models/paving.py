"""The ground: terrain, the pieces that roads and pavements are laid from, and plain slabs."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from framegate.renderer.data.library import LEVELS
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Dice, Material, Mesh, Points, Shape, grey
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.spec.constants import GROUND_HALF_SIDE_M
from framegate.renderer.spec.worlds.street import PIECES, SURFACES

ASPHALT = Material(paint="road", gloss=0.06, tile_m=6.0, cells=(8, 8))
_PAVING = Material(paint="pavement", gloss=0.03, tile_m=3.0)
_KERB = Material(grey(1.3), "pavement", "kerb", tile_m=2.0)
_TERRAIN = Material(paint="terrain", tile_m=5.0)
_KERB_SHARE = 0.05  # of a piece's width

# The layers of what lies flat, from the bottom.
LAND, FRONTAGE, ROAD, VERGE, PATCH, COVER, LINE, ARROW, ZEBRA = range(9)

_SURFACES = {
    "paving": ("sidewalk", _PAVING),
    "grass": ("terrain", _TERRAIN),
    "dirt": ("terrain", Material(paint="dirt", tile_m=5.0)),
    "asphalt": ("road", ASPHALT),
}


def flat(shape: Shape, layer: int, label: str = "road", stretches: bool = False) -> list[Mesh]:
    return [Mesh(label, [shape] * LEVELS, layer, stretches, casts_shadow=False)]


def sheet(xs: tuple[float, float], ys: tuple[float, float], material: Material) -> Shape:
    shape = Shape()
    shape.slab(xs, ys, 0, material)
    return shape


def hillside(_: Dice) -> list[Mesh]:
    """Terrain for tilting. It hides a sun that is below it."""
    side = (-GROUND_HALF_SIDE_M, GROUND_HALF_SIDE_M)
    shape = sheet(side, side, _TERRAIN)
    shape.faces = [(corners, material, True) for corners, material, _ in shape.faces]
    return [replace(flat(shape, LAND, "terrain")[0], casts_shadow=True)]


def floor(_: Dice) -> list[Mesh]:
    return flat(sheet((-0.5, 0.5), (-0.5, 0.5), ASPHALT), ROAD, stretches=True)


def slab(label: str, material: Material) -> Callable[[Dice], list[Mesh]]:
    """A unit cube from the origin, to be made thin along z. Its texture repeats along x and y."""

    def build(_: Dice) -> list[Mesh]:
        shape = Shape()
        shape.box((0, 1), (0, 1), (0, 1), material)
        for rows in shape.vertices:
            rows[:, 6:8] = rows[:, :2] / material.tile_m
        return [Mesh(label, [shape] * LEVELS, stretches=True)]

    return build


def _arc(radius: float) -> Array:
    sin, cos = sin_cos(np.linspace(0, 90, 11))
    return np.column_stack([radius * cos, radius * sin])


def _band(piece: str, low: float, high: float) -> Points:
    """The part of a piece from one y to another; or of a corner, from its middle to a radius."""
    if piece == "corner":
        return [(0, 0), *_arc(high)]
    lengths = {"straight": (1, 1), "left_wedge": (low, high), "right_wedge": (1 - low, 1 - high)}
    near, far = lengths[piece]
    return list(dict.fromkeys([(0, low), (near, low), (far, high), (0, high)]))


def _level(shape: Shape, outline: Points, z: float, material: Material) -> None:
    outline = np.array(outline, float)
    shape.polygon(np.insert(outline, 2, z, axis=1), material, outline / material.tile_m)


def _raised(piece: str) -> list[Mesh]:
    """A unit high, with kerbstones along its edges."""
    shape, inner = Shape(), 1 - _KERB_SHARE
    _level(shape, _band(piece, _KERB_SHARE, inner), 1, _PAVING)
    kerbs = [_band(piece, 0, _KERB_SHARE), _band(piece, inner, 1)]
    if piece == "corner":
        near, far = _arc(inner), _arc(1)
        kerbs = np.stack([near[:-1], far[:-1], far[1:], near[1:]], axis=1).tolist()
    for kerb in kerbs:
        _level(shape, kerb, 1, _KERB)
    face, outline = _KERB._replace(colour=grey(0.8)), _band(piece, 0, 1)
    for start, end in itertools.pairwise([*outline, outline[0]]):
        corners = np.array([(*start, 0), (*end, 0), (*end, 1), (*start, 1)])
        shape.polygon(corners, face, corners[:, :2] / face.tile_m)
    return [Mesh("sidewalk", [shape] * LEVELS, stretches=True)]


def _piece(piece: str, surface: str, layer: int) -> list[Mesh]:
    label, material = _SURFACES[surface]
    _level(shape := Shape(), _band(piece, 0, 1), 0, material)
    return flat(shape, layer, label, stretches=True)


def _kind_of(dice: Dice) -> tuple[str, str]:
    surface, piece = divmod(dice.variant, len(PIECES))
    return PIECES[piece], SURFACES[surface]


def terrain(_: Dice) -> list[Mesh]:
    return _piece("straight", "grass", LAND)


def road(dice: Dice) -> list[Mesh]:
    return _piece(PIECES[dice.variant], "asphalt", ROAD)


def frontage(dice: Dice) -> list[Mesh]:
    return _piece(*_kind_of(dice), FRONTAGE)


def roadside(dice: Dice) -> list[Mesh]:
    piece, surface = _kind_of(dice)
    return _raised(piece) if surface == "paving" else _piece(piece, surface, VERGE)
