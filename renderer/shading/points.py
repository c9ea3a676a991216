"""Some points that are shaded together, laid out so that loops over them vectorise.

They are one record of fixed-size arrays: the compiler then knows that no two overlap. Constants in
those loops are wrapped in `F`, since a bare 0.5 would widen all that it touches to float64.
"""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.vectors import affine, compose
from framegate.renderer.raster.screen import Screen, has_table, time_of
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import LONGEST_SPAN, View, at
from framegate.renderer.spec.constants import SAMPLE_OFFSETS

F = np.float32
Triple = tuple[np.float32, np.float32, np.float32]
Row = tuple[np.float32, np.float32, np.float32, np.float32]

ENOUGH_POINTS = 256  # no span is added to so many, which keeps their arrays in cache
_ROOM = ENOUGH_POINTS + LONGEST_SPAN + 16  # loops run on to the end of a vector

_OFFSETS = np.array(SAMPLE_OFFSETS)
_REAL = (
    *("depth", "u", "v", "u_span", "v_span", "alpha", "gloss", "emission"),
    *("sunlit", "openness", "shadow_u", "shadow_v", "shadow_height", "hidden", "share", "standing"),
)
_OF_PBR = ("metal", "emitted", "transmittance")
_VECTORS = ("position", "normal", "colour", "light", "radiance", *_OF_PBR)
POINTS = np.dtype(
    [
        ("place", "f8", _ROOM),
        ("sample", "f8", (3, _ROOM)),  # on the screen
        ("sample_steps", "f8", (2, 3, _ROOM)),  # over its pixel; set only from a table of rays
        ("travel", "f8", (3, _ROOM)),  # since the scene's own instant; set only if there is any
        ("occluders", "f8", (4, _ROOM)),
        *((name, "f4", _ROOM) for name in _REAL),
        *((name, "f4", (3, _ROOM)) for name in _VECTORS),
        ("texels", "i4", (4, _ROOM)),  # where to look in a texture or a shadow map
    ]
)


@inline
def triple(values: Array) -> Triple:
    return F(values[0]), F(values[1]), F(values[2])


@inline
def of_point(vectors: Array, i: int) -> Triple:
    return vectors[0, i], vectors[1, i], vectors[2, i]


@inline
def dot3(a: Triple | Row, b: Triple) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def whole_vectors(count: int) -> int:
    return (count + 7) & -8


@inline
def clamp(value: np.float32, low: float, high: float | np.float32) -> np.float32:
    """NaN becomes `low`, so that a clamped value is always safe to index with."""
    raised = value if value > F(low) else F(low)
    return raised if raised < F(high) else F(high)


@inline
def blended(points: np.void, i: int) -> np.float32:
    """Bilinear, between a point's four `occluders` at its `shadow_u` and `shadow_v`."""
    (a, b), u = (F(points["occluders"][0, i]), F(points["occluders"][1, i])), points["shadow_u"][i]
    c, d = F(points["occluders"][2, i]), F(points["occluders"][3, i])
    upper, lower = a + (b - a) * u, c + (d - c) * u
    return F(upper + (lower - upper) * points["shadow_v"][i])


@step
def _look_up_rays(screen: Screen, spans: Array, points: np.void, first: int) -> None:
    i = np.uint64(first)
    for span in spans:
        across, down = _OFFSETS[span["lane"]]
        for ray in screen.table.rays[span["row"], span["column"] :][: span["length"]]:
            for axis in range(3):
                centre, to_right, to_below = ray[0, axis], ray[1, axis], ray[2, axis]
                points["sample"][axis, i] = across * to_right + down * to_below + centre
                points["sample_steps"][0, axis, i] = to_right
                points["sample_steps"][1, axis, i] = to_below
            i += np.uint64(1)


@step
def add_face(
    view: View, listed: int, points: np.void, count: int, radiance: Array
) -> tuple[int, int]:
    """List the points of the next spans, until the triangle ends or there are enough.

    If the screen rolls it ends with each row. Returns how many spans and points are then listed.
    """
    spans, first_span, first_point = view.spans, listed, count
    tag, steps = spans[listed]["tag"], lanes.lanes_of((0.0, 1.0, 2.0, 3.0))
    while listed < len(spans) and spans[np.uint64(listed)]["tag"] == tag and count < ENOUGH_POINTS:
        span = spans[np.uint64(listed)]
        if view.screen.rolls and span["row"] != spans[np.uint64(first_span)]["row"]:
            break
        row = lanes.lanes_of((span["row"] + _OFFSETS[span["lane"], 1],))
        column, place = steps + (span["column"] + _OFFSETS[span["lane"], 0]), steps + span["place"]
        i, listed, count = count, listed + 1, count + int64(span["length"])
        to = np.uint64(span["place"])
        while i < count:
            lanes.prefetch(radiance[to])  # for `deposit`
            to += np.uint64(lanes.LANES)
            lanes.store(points["sample"][0, np.uint64(i) :], column)
            lanes.store(points["sample"][1, np.uint64(i) :], row)
            lanes.store(points["place"][np.uint64(i) :], place)
            i, column, place = i + lanes.LANES, column + lanes.LANES, place + lanes.LANES
    if has_table(view.screen):
        _look_up_rays(view.screen, spans[first_span:listed], points, first_point)
    return listed, count


@inline
def has_travelled(view: View) -> bool:
    return view.screen.rolls or view.instant_s != 0


@step
def note_travel(view: View, span: np.void, points: np.void, start: int, stop: int) -> None:
    """Of the points that lie on this span's instance and, if the screen rolls, in its row."""
    velocity = view.placed[untag(int64(span["tag"]))[0]]["velocity"]
    time_s = view.instant_s + time_of(view.screen, int64(span["row"]))
    for axis in range(3):
        for i in range(start, stop):
            points["travel"][axis, i] = velocity[axis] * time_s


@step
def undo_travel(points: np.void, count: int) -> None:
    """A point is lit as it is at the scene's own instant, which is when the shadows were cast."""
    for axis in range(3):
        for i in range(count):
            points["position"][axis, i] -= points["travel"][axis, i]


@inline
def deposit(points: np.void, count: int, radiance: Array) -> None:
    for i in range(count):
        place = np.uint64(np.int64(points["place"][i]))
        for c in range(3):
            radiance[place, c] = points["radiance"][c, i]


@inline
def _pixel_of(edge_samples: Array, i: int, width: int) -> int:
    if not 0 <= i < len(edge_samples):
        return -1
    return int64(edge_samples[np.uint64(i)]["row"]) * width + int64(
        edge_samples[np.uint64(i)]["column"]
    )


@kernel
def resolve_edges(edge_samples: Array, width: int, radiance: Array) -> None:
    """A pixel is the mean of its samples, and all but edge samples count as its centre."""
    for i in range(len(edge_samples)):
        pixel = _pixel_of(edge_samples, i, width)
        first = _pixel_of(edge_samples, i - 1, width) != pixel
        more = 0
        for later in range(1, lanes.LANES - 1):
            more += _pixel_of(edge_samples, i + later, width) == pixel
        kept = F(1) - F(first * (1 + more)) * F(1 / lanes.LANES)  # the first makes room for all
        for c in range(3):
            edge_sample = F(1 / lanes.LANES) * radiance[np.uint64(edge_samples[i]["place"]), c]
            radiance[np.uint64(pixel), c] = radiance[np.uint64(pixel), c] * kept + edge_sample


@step
def locate(view: View, points: np.void, count: int) -> None:
    """Each point's position relative to the camera, along the world's axes, from its depth."""
    to_world = compose(affine(view.world_from_camera), affine(view.screen.to_camera))
    for i in range(whole_vectors(count)):
        sample = points["sample"][0, i], points["sample"][1, i], points["sample"][2, i]
        for axis in range(3):
            ray = at((to_world[axis][0], to_world[axis][1], to_world[axis][2]), sample)
            points["position"][axis, i] = F(ray) * points["depth"][i]
