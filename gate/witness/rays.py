"""Casts a bundle of rays from one point, by the Moller-Trumbore test, and says when it is unsure.

A ray is (x, y, 1) in the bundle's own axes, so the distance along it is planar depth.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import CLUSTER, Solids
from framegate.gate.witness.triples import (
    Axes,
    Triple,
    along,
    axes_of,
    inner,
    minus,
    onto,
    outer,
    plus,
    scaled,
    triple,
)
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, step
from framegate.renderer.lanes import Lanes, greatest, lanes_of, least_lane
from framegate.renderer.laws import NEAR_M

# A ray that passes within a micrometre of an edge may fall on either side in another algorithm,
# and two surfaces within 2 parts in a million of one depth may be drawn in either order.
EDGE_M = 1e-6
TIE = 2e-6

MOST_RAYS = 128  # at least one line of the widest patch
BUNDLE = np.dtype(
    [
        *((name, "f8", MOST_RAYS) for name in ("x", "y")),
        ("nearest", "f8", MOST_RAYS),  # a depth, or for the flat ground a rank beyond all depths
        ("second", "f8", MOST_RAYS),  # the next after it
        ("grazed", "f8", MOST_RAYS),  # the nearest that was hit, or missed, by less than EDGE_M
        *((name, "i8", MOST_RAYS) for name in ("body", "triangle")),  # -1 for no hit
    ]
)

Placement = tuple[Axes, Triple]  # one frame's axes and origin, in another
_Walls = tuple[Lanes, Lanes, Lanes, Lanes]  # the four planes round a bundle: x, y, z and offset


class Eye(NamedTuple):
    position: Triple
    axes: Axes
    is_sun: int  # 0 or 1. The sun sees coarser meshes and nothing flat


@inline
def camera_of(setting: np.void) -> Eye:
    return Eye(triple(setting["eye"]), axes_of(setting["axes"]), 0)


@inline
def aim(setting: np.void, column: float, row: float, bundle: np.void, i: int) -> None:
    """Point a ray through a place in the image. This is the witness's only model of the lens."""
    bundle["x"][i] = (column - setting["principal"][0]) / setting["focal"][0]
    bundle["y"][i] = (row - setting["principal"][1]) / setting["focal"][1]


@inline
def _in_world(body: np.void) -> Placement:
    m = body["to_world"]
    return (triple(m[:, 0]), triple(m[:, 1]), triple(m[:, 2])), triple(m[:, 3])


@inline
def seen_from(eye: Eye, body: np.void) -> Placement:
    (x, y, z), origin = _in_world(body)
    own = (onto(eye.axes, x), onto(eye.axes, y), onto(eye.axes, z))
    return own, onto(eye.axes, minus(origin, eye.position))


@inline
def carry(placement: Placement, corners: Array) -> Axes:
    """A triangle's corners, from the placed frame into the outer one."""
    axes, origin = placement
    a, b, c = axes_of(corners)
    return (
        plus(origin, 1.0, along(axes, a)),
        plus(origin, 1.0, along(axes, b)),
        plus(origin, 1.0, along(axes, c)),
    )


@inline
def _inward(walls: _Walls, v: Triple) -> Lanes:
    return walls[0] * v[0] + walls[1] * v[1] + walls[2] * v[2]


@inline
def _within(walls: _Walls, point: Triple) -> Lanes:
    """How far a point is inside each wall."""
    return _inward(walls, point) + walls[3]


@inline
def _moved(walls: _Walls, placement: Placement) -> _Walls:
    """The same walls, in the placed frame."""
    (x, y, z), origin = placement
    return _inward(walls, x), _inward(walls, y), _inward(walls, z), _within(walls, origin)


@inline
def _meets_box(walls: _Walls, box: Array) -> bool:
    reach = _within(walls, triple(box[0]))
    reach = reach + greatest((walls[0], 0.0 - walls[0])) * box[1, 0]
    reach = reach + greatest((walls[1], 0.0 - walls[1])) * box[1, 1]
    reach = reach + greatest((walls[2], 0.0 - walls[2])) * box[1, 2]
    return bool(least_lane((reach,)) >= 0)


@inline
def _meets_triangle(walls: _Walls, corners: Array) -> bool:
    a, b, c = axes_of(corners)
    furthest = greatest((_within(walls, a), _within(walls, b), _within(walls, c)))
    return bool(least_lane((furthest,)) >= 0)


@inline
def _walls_round(eye: Eye, bundle: np.void, count: int) -> tuple[_Walls, float]:
    """In the world; and the length of the longest ray that they hold."""
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    for i in range(count):
        left, right = min(left, bundle["x"][i]), max(right, bundle["x"][i])
        top, bottom = min(top, bundle["y"][i]), max(bottom, bundle["y"][i])
    slant = np.sqrt(1 + max(left * left, right * right) + max(top * top, bottom * bottom))
    walls = (
        lanes_of((1.0, -1.0, 0.0, 0.0)),
        lanes_of((0.0, 0.0, 1.0, -1.0)),
        lanes_of((-left, right, -top, bottom)),
        lanes_of((2 * EDGE_M * slant,)),
    )
    a, b, c = eye.axes
    world = ((a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2]))
    return _moved(walls, (world, scaled(onto(eye.axes, eye.position), -1.0))), slant


@inline
def determinants(corners: Axes) -> tuple[Triple, Triple, Triple, float]:
    """For a ray d, the hit is a + (d.U (b - a) + d.V (c - a)) / d.D, at depth T / d.D.

    Returns U, V, D and T. T is above 0 if the triangle faces the eye.
    """
    a, b, c = corners
    first, second = minus(b, a), minus(c, a)
    v = outer(first, a)
    return outer(a, second), v, outer(second, first), inner(second, v)


@inline
def _try(
    corners: Axes,
    two_sided: bool,
    rank: float,
    slant: float,
    hit: tuple[int, int],
    bundle: np.void,
    count: int,
) -> None:
    u, v, d, t = determinants(corners)
    if t < 0:
        if not two_sided:
            return
        u, v, d, t = scaled(u, -1.0), scaled(v, -1.0), scaled(d, -1.0), -t
    w, size = minus(minus(d, u), v), 0.0
    for edge in (minus(corners[1], corners[0]), minus(corners[2], corners[0])):
        size += abs(edge[0]) + abs(edge[1]) + abs(edge[2])
    margin, touched = EDGE_M * size * slant, False
    for i in range(count):
        ray = (bundle["x"][i], bundle["y"][i], 1.0)
        touched |= min(inner(u, ray), inner(v, ray), inner(w, ray)) > -margin
    for i in range(count * touched):
        ray = (bundle["x"][i], bundle["y"][i], 1.0)
        inside, depth = min(inner(u, ray), inner(v, ray), inner(w, ray)), t / inner(d, ray)
        possible = (inside > -margin) & (depth > NEAR_M - EDGE_M)
        certain = (inside > margin) & (depth > NEAR_M + EDGE_M)
        order, nearest = rank if rank else depth, bundle["nearest"][i]
        bundle["grazed"][i] = min(bundle["grazed"][i], order if possible ^ certain else np.inf)
        order = order if certain else np.inf
        bundle["second"][i] = min(bundle["second"][i], max(nearest, order))
        bundle["nearest"][i] = min(nearest, order)
        # By arithmetic, since the compiler would turn a choice into a slow masked store.
        bundle["body"][i] += (hit[0] - bundle["body"][i]) & -int(order < nearest)
        bundle["triangle"][i] += (hit[1] - bundle["triangle"][i]) & -int(order < nearest)


@step
def cast(solids: Solids, bodies: Array, eye: Eye, bundle: np.void, count: int) -> None:
    """Trace the first `count` rays."""
    for i in range(count):
        bundle["nearest"][i] = bundle["second"][i] = bundle["grazed"][i] = np.inf
        bundle["body"][i] = bundle["triangle"][i] = -1
    in_world, slant = _walls_round(eye, bundle, count)
    for number in range(len(bodies)):
        body = bodies[number]
        clearance = least_lane((_within(in_world, triple(body["centre"])),))
        if clearance < -body["radius"] * slant or (eye.is_sun and body["layer"]):
            continue
        walls = _moved(in_world, _in_world(body))
        if not _meets_box(walls, body["box"]):
            continue
        # What is flat lies behind all else: a higher layer over a lower, then a later body.
        rank = 1e9 * (20 - body["layer"]) - 1e5 * number if body["layer"] else 0.0
        placement = seen_from(eye, body)
        start, stop = body["triangles"][eye.is_sun, 0], body["triangles"][eye.is_sun, 1]
        for cluster in range(start // CLUSTER, (stop - 1) // CLUSTER + 1):
            if not _meets_box(walls, solids.boxes[np.uint64(cluster)]):
                continue
            first = cluster * CLUSTER
            for triangle in range(max(start, first), min(stop, first + CLUSTER)):
                corners = solids.corners[np.uint64(triangle)]
                if _meets_triangle(walls, corners):
                    seen = carry(placement, corners)
                    two_sided = solids.triangles[np.uint64(triangle)]["two_sided"] != 0
                    _try(seen, two_sided, rank, slant, (number, triangle), bundle, count)


@inline
def is_sure(bundle: np.void, i: int) -> bool:
    doubt = min(bundle["second"][i], bundle["grazed"][i])
    return bool(doubt == np.inf or doubt > bundle["nearest"][i] * (1 + TIE))
