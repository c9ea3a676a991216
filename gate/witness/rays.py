"""Casts a bundle of rays, four at a time, and says when it is unsure."""

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.sight import (
    EDGE_M,
    REMEMBERED,
    Eye,
    Sight,
    corners_of,
    determinants,
    flattened,
    seen_from,
    window_of,
)
from framegate.gate.witness.triples import keep, minus, plus, scaled
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    any_above,
    greatest,
    greatest_lane,
    lanes_of,
    least,
    least_lane,
    store,
    where_above,
)
from framegate.renderer.spec.constants import NEAR_M

TIE = 2e-6  # two surfaces within this share of one depth may be drawn in either order

BUNDLE_LENGTH = 32  # at least one line of the widest patch
_FOUR_RAYS = np.dtype(
    [
        *((name, "f8", LANES) for name in ("x", "y")),
        ("node", "f8", LANES),  # in the sight: what is hit
        ("nearest", "f8", LANES),  # a depth, or for the flat ground a rank beyond all depths
        ("second", "f8", LANES),  # the next after it
        ("grazed", "f8", LANES),  # the nearest that was hit, or missed, by less than EDGE_M
    ]
)


def blank_bundle() -> Array:
    return aligned_zeros((BUNDLE_LENGTH,), _FOUR_RAYS)


@inline
def aim(setting: np.void, columns: Lanes, rows: Lanes, rays: np.void) -> None:
    """Point rays through places in the image. This is the witness's only model of the lens."""
    store(rays["x"], (columns - setting["principal"][0]) / setting["focal"][0])
    store(rays["y"], (rows - setting["principal"][1]) / setting["focal"][1])


@inline
def extent_of(bundle: Array) -> tuple[float, float, float, float]:
    """The least and the greatest x, then y."""
    left = right = lanes_of((bundle[0]["x"],))
    top = bottom = lanes_of((bundle[0]["y"],))
    for rays in bundle:
        left, right = least((left, rays["x"])), greatest((right, rays["x"]))
        top, bottom = least((top, rays["y"])), greatest((bottom, rays["y"]))
    return (
        least_lane((left,)),
        greatest_lane((right,)),
        least_lane((top,)),
        greatest_lane((bottom,)),
    )


@inline
def extent_of_pixels(
    setting: np.void, box: tuple[int, int, int, int], bundle: Array
) -> tuple[float, float, float, float]:
    """Of every ray that can pass through a box of pixels."""
    left, top, right, bottom = box
    columns, rows = lanes_of((left, right, left, right)), lanes_of((top, top, bottom, bottom))
    aim(setting, columns - 0.5, rows - 0.5, bundle[0])
    return extent_of(bundle[:1])


@inline
def _set_up(solids: Solids, bodies: Array, eye: Eye, node: np.void, facet: np.void) -> None:
    body = bodies[node["body"]]
    corners = corners_of(
        solids, body["first_vertex"][eye.is_sun], node["triangle"], seen_from(eye, body)
    )
    u, v, d, t = determinants(flattened(corners) if eye.is_sun else corners)
    first, second = minus(corners[1], corners[0]), minus(corners[2], corners[0])
    depth = (0.0, 0.0, t)
    if eye.is_sun:
        depth = plus(plus(scaled(d, corners[0][2]), first[2], u), second[2], v)
    side = -1.0 if t < 0 else 1.0
    keep(facet["edges"][0], scaled(u, side))
    keep(facet["edges"][1], scaled(v, side))
    keep(facet["edges"][2], scaled(minus(minus(d, u), v), side))
    keep(facet["depth"][0], depth)
    keep(facet["depth"][1], d)
    facet["size"] = 0.0
    for edge in (first, second):
        facet["size"] += abs(edge[0]) + abs(edge[1]) + abs(edge[2])
    # What is flat lies behind all else: a higher layer over a lower, then a later body.
    facet["rank"] = 1e9 * (20 - body["layer"]) - 1e5 * node["body"] if body["layer"] else 0.0


@inline
def _on(function: Array, x: Lanes, y: Lanes) -> Lanes:
    return function[0] * x + function[1] * y + function[2]


@inline
def _try(facet: np.void, margin: float, rays: np.void) -> None:
    x, y, edges = lanes_of((rays["x"],)), lanes_of((rays["y"],)), facet["edges"]
    inside = least((_on(edges[0], x, y), _on(edges[1], x, y), _on(edges[2], x, y)))
    if not any_above((inside, -margin)):
        return
    depth = _on(facet["depth"][0], x, y) / _on(facet["depth"][1], x, y)
    order = where_above((facet["rank"], 0.0, facet["rank"], depth))
    possibly = least((depth - (NEAR_M - EDGE_M), inside + margin))
    certainly = least((depth - (NEAR_M + EDGE_M), inside - margin))
    grazed = where_above((certainly, 0.0, np.inf, where_above((possibly, 0.0, order, np.inf))))
    hit, nearest = where_above((certainly, 0.0, order, np.inf)), lanes_of((rays["nearest"],))
    store(rays["grazed"], least((rays["grazed"], grazed)))
    store(rays["second"], least((rays["second"], greatest((nearest, hit)))))
    store(rays["node"], where_above((nearest, hit, facet["node"], rays["node"])))
    store(rays["nearest"], least((nearest, hit)))


@step
def cast(solids: Solids, bodies: Array, eye: Eye, sight: Sight, bundle: Array) -> None:
    """Trace rays that are within the sight's extent."""
    for rays in bundle:
        store(rays["node"], lanes_of((0.0,)))
        store(rays["nearest"], lanes_of((np.inf,)))
        store(rays["second"], lanes_of((np.inf,)))
        store(rays["grazed"], lanes_of((np.inf,)))
    left, right, top, bottom = extent_of(bundle)
    window, slant = window_of(left, right, top, bottom)
    x, y = lanes_of((left, right, left, right)), lanes_of((top, top, bottom, bottom))
    following, stop = 1, sight.nodes[0]["after"]
    while following < stop:
        at, node = following, sight.nodes[np.uint64(following)]
        if any_above((window, node["rectangle"])):
            following = node["after"]
            continue
        following += 1
        if node["triangle"] < 0:
            continue
        facet = sight.facets[np.uint64(at) % np.uint64(REMEMBERED)]
        if facet["node"] != at:
            facet["node"] = at
            _set_up(solids, bodies, eye, node, facet)
        margin, touched = EDGE_M * facet["size"] * (1.0 if eye.is_sun else slant), True
        for edge in range(3):
            touched &= any_above((_on(facet["edges"][edge], x, y), -margin))
        for i in range(len(bundle) * touched):
            _try(facet, margin, bundle[i])


@inline
def doubts(rays: np.void) -> Lanes:
    """1 for each ray that another algorithm might fairly see otherwise, or else 0."""
    rival = least((rays["second"], rays["grazed"]))
    close = where_above((rival, lanes_of((rays["nearest"],)) * (1 + TIE), 0.0, 1.0))
    return where_above((np.inf, rival, close, 0.0))
