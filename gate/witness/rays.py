"""Casts a bundle of rays from one point, by the Moller-Trumbore test, and says when it is unsure.

A ray is (x, y, 1) in the bundle's own axes, so the distance along it is planar depth.
"""

import numpy as np

from framegate.gate.witness.case import CLUSTER, Solids
from framegate.renderer import lanes
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, step
from framegate.renderer.laws import NEAR_M

Triple = tuple[float, float, float]
Axes = tuple[Triple, Triple, Triple]
_Walls = tuple[lanes.Lanes, lanes.Lanes, lanes.Lanes, lanes.Lanes]  # four planes: x, y, z, offset

# A ray that passes within a micrometre of an edge may fall on either side in another algorithm,
# and two surfaces within 2 parts in a million of one depth may be drawn in either order.
EDGE_M = 1e-6
TIE = 2e-6

MOST_RAYS = 128  # at least one line of the widest patch
BUNDLE = np.dtype(
    [
        *((name, "f8", MOST_RAYS) for name in ("x", "y")),
        (
            "nearest",
            "f8",
            MOST_RAYS,
        ),  # depth; for what is flat on the ground, a rank beyond all depths
        ("second", "f8", MOST_RAYS),  # the next after it
        ("grazed", "f8", MOST_RAYS),  # the nearest that was hit, or missed, by less than EDGE_M
        *((name, "i8", MOST_RAYS) for name in ("body", "triangle")),  # -1 for no hit
    ]
)


@inline
def triple(values: Array) -> Triple:
    return np.float64(values[0]), np.float64(values[1]), np.float64(values[2])


@inline
def axes_of(rows: Array) -> Axes:
    return triple(rows[0]), triple(rows[1]), triple(rows[2])


@inline
def inner(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def outer(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]


@inline
def plus(a: Triple, times: float, b: Triple) -> Triple:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inline
def onto(axes: Axes, v: Triple) -> Triple:
    return inner(axes[0], v), inner(axes[1], v), inner(axes[2], v)


@inline
def along(axes: Axes, v: Triple) -> Triple:
    return plus(plus(plus((0.0, 0.0, 0.0), v[0], axes[0]), v[1], axes[1]), v[2], axes[2])


@inline
def seen_from(eye: Triple, axes: Axes, body: np.void) -> tuple[Axes, Triple]:
    """A body's own axes and origin, in the eye's."""
    m = body["to_world"]
    own = (onto(axes, triple(m[:, 0])), onto(axes, triple(m[:, 1])), onto(axes, triple(m[:, 2])))
    return own, onto(axes, plus(triple(m[:, 3]), -1.0, eye))


@inline
def carry(frame: tuple[Axes, Triple], point: Array) -> Triple:
    return plus(frame[1], 1.0, along(frame[0], triple(point)))


@inline
def _inward(walls: _Walls, v: Triple) -> lanes.Lanes:
    return walls[0] * v[0] + walls[1] * v[1] + walls[2] * v[2]


@inline
def _within(walls: _Walls, point: Triple) -> lanes.Lanes:
    """How far a point is inside each of the four walls round a bundle."""
    return _inward(walls, point) + walls[3]


@inline
def _moved(walls: _Walls, frame: tuple[Axes, Triple]) -> _Walls:
    """The walls in the coordinates that `frame` carries into theirs."""
    (x, y, z), origin = frame
    return _inward(walls, x), _inward(walls, y), _inward(walls, z), _within(walls, origin)


@inline
def _meets_box(walls: _Walls, box: Array) -> bool:
    reach = _within(walls, triple(box[0]))
    reach = reach + lanes.greatest((walls[0], 0.0 - walls[0])) * box[1, 0]
    reach = reach + lanes.greatest((walls[1], 0.0 - walls[1])) * box[1, 1]
    reach = reach + lanes.greatest((walls[2], 0.0 - walls[2])) * box[1, 2]
    return bool(lanes.least_lane((reach,)) >= 0)


@inline
def _meets_triangle(walls: _Walls, corners: Array) -> bool:
    a, b, c = axes_of(corners)
    furthest = lanes.greatest((_within(walls, a), _within(walls, b), _within(walls, c)))
    return bool(lanes.least_lane((furthest,)) >= 0)


@inline
def determinants(a: Triple, b: Triple, c: Triple) -> tuple[Triple, Triple, Triple, float]:
    """For a ray d, the hit is a + (d.U (b - a) + d.V (c - a)) / d.D, at depth T / d.D.

    Returns U, V, D and T. T is above 0 if the triangle faces the eye.
    """
    first, second = plus(b, -1.0, a), plus(c, -1.0, a)
    v = outer(first, a)
    return outer(a, second), v, outer(second, first), inner(second, v)


@inline
def _try(
    corners: Axes,
    two_sided: bool,
    rank: float,
    slant: float,
    names: tuple[int, int],
    bundle: np.void,
    count: int,
) -> None:
    a, b, c = corners
    u, v, d, t = determinants(a, b, c)
    if t < 0 and not two_sided:
        return
    sign = -1.0 if t < 0 else 1.0
    size = 0.0
    for axis in range(3):
        size += abs(b[axis] - a[axis]) + abs(c[axis] - a[axis])
    margin = EDGE_M * size * slant
    for i in range(count):
        ray = (sign * bundle["x"][i], sign * bundle["y"][i], sign)
        at_b, at_c, whole = inner(u, ray), inner(v, ray), inner(d, ray)
        depth = sign * t / whole
        inside = min(min(at_b, at_c), whole - at_b - at_c)
        found = (
            (rank if rank else depth) if (inside > -margin) & (depth > NEAR_M - EDGE_M) else np.inf
        )
        certain = (inside > margin) & (depth > NEAR_M + EDGE_M)
        bundle["grazed"][i] = min(bundle["grazed"][i], np.inf if certain else found)
        found = found if certain else np.inf
        nearest = bundle["nearest"][i]
        bundle["second"][i] = min(bundle["second"][i], max(nearest, found))
        bundle["nearest"][i] = min(nearest, found)
        bundle["body"][i] = names[0] if found < nearest else bundle["body"][i]
        bundle["triangle"][i] = names[1] if found < nearest else bundle["triangle"][i]


@step
def cast(
    solids: Solids,
    bodies: Array,
    eye: Triple,
    axes: Axes,
    from_sun: int,
    bundle: np.void,
    count: int,
) -> None:
    """Trace the first `count` rays. The sun sees coarser meshes, and nothing that is flat."""
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    for i in range(count):
        left, right = min(left, bundle["x"][i]), max(right, bundle["x"][i])
        top, bottom = min(top, bundle["y"][i]), max(bottom, bundle["y"][i])
        bundle["nearest"][i] = bundle["second"][i] = bundle["grazed"][i] = np.inf
        bundle["body"][i] = bundle["triangle"][i] = -1
    slant = np.sqrt(1 + max(left * left, right * right) + max(top * top, bottom * bottom))
    from_eye = (
        lanes.lanes_of((1.0, -1.0, 0.0, 0.0)),
        lanes.lanes_of((0.0, 0.0, 1.0, -1.0)),
        lanes.lanes_of((-left, right, -top, bottom)),
        lanes.lanes_of((2 * EDGE_M * slant,)),
    )
    columns = (
        onto(axes, (1.0, 0.0, 0.0)),
        onto(axes, (0.0, 1.0, 0.0)),
        onto(axes, (0.0, 0.0, 1.0)),
    )
    in_world = _moved(from_eye, (columns, onto(axes, (-eye[0], -eye[1], -eye[2]))))

    for number in range(len(bodies)):
        body = bodies[number]
        clearance = lanes.least_lane((_within(in_world, triple(body["centre"])),))
        if clearance < -body["radius"] * slant or (from_sun and body["layer"]):
            continue
        m = body["to_world"]
        walls = _moved(
            in_world, ((triple(m[:, 0]), triple(m[:, 1]), triple(m[:, 2])), triple(m[:, 3]))
        )
        if not _meets_box(walls, body["box"]):
            continue
        # What is flat lies behind all else: a higher layer over a lower, then a later body.
        rank = 1e9 * (20 - body["layer"]) - 1e5 * number if body["layer"] else 0.0
        frame = seen_from(eye, axes, body)
        start, stop = body["triangles"][from_sun, 0], body["triangles"][from_sun, 1]
        for cluster in range(start // CLUSTER, (stop - 1) // CLUSTER + 1):
            if not _meets_box(walls, solids.boxes[np.uint64(cluster)]):
                continue
            for triangle in range(
                max(start, cluster * CLUSTER), min(stop, (cluster + 1) * CLUSTER)
            ):
                corners = solids.corners[np.uint64(triangle)]
                if _meets_triangle(walls, corners):
                    seen = (
                        carry(frame, corners[0]),
                        carry(frame, corners[1]),
                        carry(frame, corners[2]),
                    )
                    two_sided = solids.triangles[np.uint64(triangle)]["two_sided"] != 0
                    _try(seen, two_sided, rank, slant, (number, triangle), bundle, count)


@inline
def is_sure(bundle: np.void, i: int) -> bool:
    doubt = min(bundle["second"][i], bundle["grazed"][i])
    return bool(doubt == np.inf or doubt > bundle["nearest"][i] * (1 + TIE))


@inline
def aim(setting: np.void, column: float, row: float, bundle: np.void, i: int) -> None:
    """Point a ray through a place in the image. This is the witness's only model of the lens."""
    bundle["x"][i] = (column - setting["principal"][0]) / setting["focal"][0]
    bundle["y"][i] = (row - setting["principal"][1]) / setting["focal"][1]
