"""Finds the nearest triangle at each sample of a view in which straight lines stay straight.

Triangles are first queued, and then drawn one band of the target at a time, while it is in cache.
"""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import Lanes
from framegate.renderer.numeric.vectors import Affine, affine, compose, vector
from framegate.renderer.raster.cutouts import draw_where_solid, fetch_squares, find_squares
from framegate.renderer.raster.targets import STRIDE, TAG_MASK, TRIANGLE_BITS, Target, size_of
from framegate.renderer.raster.triangles import UNHIDDEN_PIXELS, Geometry, in_view, queue_mesh

_Cover = tuple[Lanes, Lanes, Lanes, float, float, float]  # a stretch, ready to be filled


@inline
def _four(values: Array) -> tuple[float, float, float, float]:
    return values[0], values[1], values[2], values[3]


@inline
def _scan(
    outline: np.void, lines: tuple[int, int], target: Target, stretches: Array, count: int
) -> int:
    """Add the stretches that an outline has on these lines to the first `count`."""
    nearness, sides, width = vector(outline["nearness"]), outline["boundaries"], size_of(target)[0]
    dx, dy = lanes.lanes_of((target.across,)), lanes.lanes_of((target.down,))
    a, b, c, near = _four(sides[0]), _four(sides[1]), _four(sides[2]), _four(sides[3])
    for line in range(*lines):
        y = dy + line * target.rows_a_line
        on_a, on_b = y * a[0] + a[1] - dx, y * b[0] + b[1] - dx
        on_c, on_near = y * c[0] + c[1] - dx, y * near[0] + near[1] - dx
        left = lanes.greatest((0.0, on_a + a[2], on_b + b[2], on_c + c[2], on_near + near[2]))
        right = lanes.least((width, on_a + a[3], on_b + b[3], on_c + c[3], on_near + near[3]))
        left, right = lanes.ceiling((left,)), lanes.ceiling((right,))
        # A lane that is not covered must not widen the stretch.
        first = lanes.least_lane((lanes.where_within((left, left, right, left, width)),))
        stop = lanes.greatest_lane((lanes.where_within((left, left, right, right, 0.0)),))
        stretch = stretches[np.uint64(count)]
        lanes.store(stretch["left"], left)
        lanes.store(stretch["right"], right)
        lanes.store(stretch["nearness_at_0"], dx * nearness[0] + y * nearness[1] + nearness[2])
        stretch["first"], stretch["stop"], stretch["slope"] = first, stop, nearness[0]
        stretch["line"], stretch["tag"], stretch["test"] = line, outline["tag"], outline["test"]
        count += first < stop
    return count


@inline
def _cover_of(stretch: np.void) -> _Cover:
    left, right = lanes.lanes_of((stretch["left"],)), lanes.lanes_of((stretch["right"],))
    keep = np.int64(~TAG_MASK if stretch["tag"] else -1).view(np.float64)
    extra = np.int64(stretch["tag"]).view(np.float64)
    return left, right, lanes.lanes_of((stretch["nearness_at_0"],)), stretch["slope"], keep, extra


@inline
def _samples_at(cover: _Cover, column: Lanes) -> Lanes:
    """0 in a lane that is not covered."""
    left, right, at_0, slope, keep, extra = cover
    sample = lanes.spliced((column * slope + at_0, keep, extra))
    return lanes.where_within((column, left, right, sample, 0.0))


@inline
def _list_unhidden(geometry: Geometry, number: int, pixels: Array, count: int) -> int:
    """Add the columns at which a stretch is nearer than what is drawn to the first `count`."""
    stretch, listed = geometry.stretches[np.uint64(number)], geometry.unhidden
    cover, x = _cover_of(stretch), lanes.lanes_of((stretch["first"],))
    for column in range(np.uint32(stretch["first"]), np.uint32(stretch["stop"])):
        listed[np.uint64(count), 0], listed[np.uint64(count), 1] = number, column
        samples = _samples_at(cover, x)
        lanes.store(geometry.tested[np.uint64(count)]["samples"], samples)
        count += lanes.exceeds((samples, pixels[column]))
        x = x + 1.0
    return count


@inline
def _test_alpha(geometry: Geometry, listed: Array, target: Target, skip: int) -> None:
    across, down = lanes.lanes_of((target.across,)), lanes.lanes_of((target.down,))
    for i in range(len(listed)):
        stretch, pixel = geometry.stretches[listed[i, 0]], geometry.tested[i]
        test = geometry.tests[np.uint64(stretch["test"])]
        x, y = across + listed[i, 1], down + stretch["line"] * target.rows_a_line
        a, b, c = vector(test["edges"][0]), vector(test["edges"][1]), vector(test["edges"][2])
        on_a, on_b = x * a[0] + y * a[1] + a[2], x * b[0] + y * b[1] + b[2]
        find_squares(test, on_a, on_b, x * c[0] + y * c[1] + c[2], pixel)
    fetch_squares(geometry.squares, geometry.tested[: len(listed)])
    for i in range(len(listed)):
        stretch = geometry.stretches[listed[i, 0]]
        four = target.samples[np.uint64(stretch["line"] - skip), listed[i, 1]]
        draw_where_solid(geometry.tests[np.uint64(stretch["test"])], geometry.tested[i], four)


@inline
def _fill_cut_outs(geometry: Geometry, count: int, target: Target, skip: int) -> None:
    """What is not hidden of them is listed first, since a branch for it is often mispredicted."""
    filled = int64(0)
    while filled < count:
        found = int64(0)
        while filled < count and found < UNHIDDEN_PIXELS:
            stretch = geometry.stretches[np.uint64(filled)]
            pixels = target.samples[np.uint64(stretch["line"] - skip)]
            found = _list_unhidden(geometry, filled, pixels, found)
            filled += 1
        _test_alpha(geometry, geometry.unhidden[:found], target, skip)


@inline
def _fill(stretch: np.void, pixels: Array) -> None:
    cover = _cover_of(stretch)
    column, stop = np.int64(stretch["first"]), stretch["stop"]
    x = lanes.lanes_of((stretch["first"],))
    while True:
        for ahead in range(STRIDE):
            four = pixels[np.uint64(column + ahead)]
            lanes.store(four, lanes.greatest((four, _samples_at(cover, x + ahead))))
        column, x = column + STRIDE, x + STRIDE
        if not column < stop:
            return


@inline
def _draw_chain(geometry: Geometry, target: Target, cut_out: int, band: int, skip: int) -> None:
    """Stretches are found many at a time and then filled, so no branch waits for arithmetic."""
    stretches, top = geometry.stretches, band * target.lines_a_band
    waiting = target.waiting[:, cut_out]
    bottom, line = top + target.lines_a_band, top  # `line` is where the present outline goes on
    number, waiting[band] = waiting[band], -1
    while number >= 0:
        count = int64(0)
        while number >= 0 and count < len(stretches):
            outline = geometry.queue[np.uint64(number)]
            first, stop = max(outline["first_line"], line), min(outline["stop_line"], bottom)
            line = min(stop, first + len(stretches) - count)
            count = _scan(outline, (first, line), target, stretches, count)
            if line == stop:
                following, line = int64(outline["next"]), top
                if outline["stop_line"] > bottom:
                    outline["next"], waiting[band + 1] = waiting[band + 1], number
                number = following
        if cut_out:
            _fill_cut_outs(geometry, count, target, skip)
        else:
            for i in range(count):
                _fill(stretches[i], target.samples[np.uint64(stretches[i]["line"] - skip)])


@step
def draw_band(geometry: Geometry, target: Target, band: int, skip: int) -> None:
    """Draw what waits for a band, `skip` lines above its place. Bands go from the top down.

    Cut-outs come last, since what is hidden of them needs no alpha test.
    """
    for cut_out in range(2):
        _draw_chain(geometry, target, cut_out, band, skip)


@step
def queue_instances(
    geometry: Geometry, instances: Array, parallel: int, from_world: Affine, target: Target
) -> bool:
    """Queue instances, and return whether some were drawn already, because the queue was full.

    `from_world` gives (column x z, row x z, z), and nearness is 1 / z. If `parallel` it gives
    (column, row, nearness) as the sun sees: only what casts a shadow, and with no tags.
    """
    queued, spilled = int64(0), False
    for number in range(len(instances)):
        instance = instances[number]
        mesh, level = geometry.meshes[instance["mesh"]], int64(instance["level"])
        to_screen = compose(from_world, affine(instance["world_from_mesh"]))
        if parallel and not mesh["casts_shadow"]:
            continue
        if not in_view(mesh, to_screen, parallel != 0, *size_of(target)):
            continue
        if queued + mesh["triangle_count"][level] > len(geometry.queue):
            for band in range(len(target.waiting)):
                draw_band(geometry, target, band, int64(0))
            queued, spilled = 0, True
        first_tag = 0 if parallel else (number + 1) << TRIANGLE_BITS
        queued = queue_mesh(geometry, mesh, level, to_screen, first_tag, target, queued)
    return spilled
