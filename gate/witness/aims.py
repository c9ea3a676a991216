"""Where the witness looks: at every body, at both sides of the masks' edges, and at random.

It chooses from the record and the labels, never the image, so the noise it sees is unbiased.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.case import case_of, place
from framegate.gate.witness.luck import luck, luck_of_rows
from framegate.renderer.classes import SKY
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.spec.constants import METER_GRID

CELL = 4  # colour is compared in squares of this side, on a grid, so that no two overlap

# Why a cell was chosen. Neighbouring frames share their anchor, to show noise that repeats.
ANCHOR, EDGE, OPEN_SKY, VIVID, ANYWHERE = range(5)
_FRAMES_AN_ANCHOR = 256
_SKY_TRIES = 32

# Beyond a few in every frame, there is one more of each for so many pixels.
_PIXELS_A_CELL, _PIXELS_AN_EDGE, _PIXELS_A_PROBE = 80_000, 8_000, 4_000


class Aims(NamedTuple):
    meter: Array  # (points, 2): the column and row of each pixel that the exposure meter reads
    probes: Rows  # column, row, and whether it is at an edge of a mask
    cells: Array  # (frames, cells, 2): the top-left pixel, or -1. Tracing chooses the vivid one
    reasons: Array  # (cells,)


@kernel
def _walk_to_edges(
    instance: Array, semantic: Array, starts: Array, ways: Array, edges: Array
) -> None:
    """From each start, go along a row or a column, wrapping round, until either mask changes."""
    height, width = instance.shape[1:]
    for i in range(len(starts)):
        frame, x, y = starts[i]
        dx, dy = ways[i]
        edges[i, 0, 0] = edges[i, 1, 0] = -1
        for _ in range(width if dx else height):
            next_x, next_y = (x + dx) % width, (y + dy) % height
            differs = instance[frame, y, x] != instance[frame, next_y, next_x]
            differs |= semantic[frame, y, x] != semantic[frame, next_y, next_x]
            if differs and next_x - x == dx and next_y - y == dy:
                edges[i, 0, 0], edges[i, 0, 1], edges[i, 0, 2] = frame, x, y
                edges[i, 1, 0], edges[i, 1, 1], edges[i, 1, 2] = frame, next_x, next_y
                break
            x, y = next_x, next_y


def _anywhere(purpose: str, numbers: Array, count: int, size: Array) -> Array:
    """(frames, count, 3): position, column and row."""
    places = (luck(purpose, numbers, 2 * count).reshape(-1, count, 2) * size).astype(np.int64)
    positions = np.broadcast_to(np.arange(len(numbers))[:, None, None], (len(numbers), count, 1))
    return np.concatenate([positions, places], axis=2)


def _on_bodies(evidence: Evidence, size: Array) -> Array:
    """The pixel where one triangle of each body should be, if it is in the image."""
    case, packed = evidence.shared(case_of), evidence.library.packed
    bodies, owners = case.bodies.rows, case.bodies.owners()
    setting = {name: case.settings[name][owners] for name in ("axes", "eye", "focal", "principal")}
    start, stop = bodies["triangles"][:, 0].T
    chance = luck_of_rows("bodies", evidence.stack.numbers, case.bodies, 1)[:, 0]
    corners = packed.triangles["corners"][start + (chance * (stop - start)).astype(int)]
    chosen = packed.vertices["position"][corners + bodies["first_vertex"][:, :1]]
    middle = place(bodies["to_world"], chosen.mean(axis=1))
    seen = np.einsum("nij,nj->ni", setting["axes"], middle - setting["eye"])
    with np.errstate(all="ignore"):
        pixels = np.rint(seen[:, :2] / seen[:, 2:] * setting["focal"] + setting["principal"])
    shown = (seen[:, 2] > 0) & ((pixels >= 0) & (pixels < size)).all(axis=1)
    return np.column_stack([owners[shown], pixels[shown].astype(np.int64)])


def _edges(evidence: Evidence, starts: Array, turns: Array) -> Array:
    """(starts, 2, 3): the pixels on both sides of an edge, with position -1 if none was met."""
    ways = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[turns % 4]
    maps, edges = evidence.stack.maps, np.zeros((len(starts), 2, 3), np.int64)
    _walk_to_edges(maps["instance"], maps["semantic"], np.ascontiguousarray(starts), ways, edges)
    return edges


def _object_edges(evidence: Evidence, size: Array) -> Array:
    objects = evidence.objects
    box, chance = objects.rows["box"], luck_of_rows("objects", evidence.stack.numbers, objects, 3)
    inside = (box[:, :2] + chance[:, :2] * (box[:, 2:] - box[:, :2].astype(float))).astype(np.int64)
    starts = np.column_stack([objects.owners(), np.clip(inside, 0, size - 1)])
    shown = objects.rows["pixels"] > 0
    return _edges(evidence, starts[shown], (4 * chance[shown, 2]).astype(int))


def _cells(
    evidence: Evidence, edges: Array, object_edges: Array, size: Array
) -> tuple[Array, Array]:
    numbers, frames = evidence.stack.numbers, len(evidence.stack)
    each = 1 + int(size.prod()) // _PIXELS_A_CELL
    at_edges = edges[:, :each, 0].copy()
    # Objects take these cells, in random order, from the other edges.
    found = object_edges[object_edges[:, 0, 0] >= 0, 0]
    chance = luck("object cells", numbers[found[:, 0]] * 2**14 + found[:, 1], 2)
    order = np.argsort(chance[:, 0])
    found, slots = found[order], (chance[order, 1] * each).astype(int)
    at_edges[found[:, 0], slots] = found

    tries = _anywhere("sky", numbers, _SKY_TRIES, size)
    is_sky = evidence.stack.maps["semantic"][tries[..., 0], tries[..., 2], tries[..., 1]] == SKY
    sky = tries[np.arange(frames), is_sky.argmax(axis=1)][:, None]
    sky[~is_sky.any(axis=1), 0, 0] = -1

    anywhere = _anywhere("cells", numbers, each, size)
    anchor = _anywhere("anchor", numbers // _FRAMES_AN_ANCHOR, 1, size)
    vivid = anchor  # until the metered points are traced
    chosen = np.concatenate([anchor, at_edges, sky, vivid, anywhere], axis=1)
    cells = np.where(chosen[..., :1] >= 0, chosen[..., 1:] // CELL * CELL, -1)
    return cells, np.repeat([ANCHOR, EDGE, OPEN_SKY, VIVID, ANYWHERE], [1, each, 1, 1, each])


def aims_of(evidence: Evidence) -> Aims:
    numbers, size = evidence.stack.numbers, np.array(evidence.stack.maps["semantic"].shape[:0:-1])
    walks = 4 + int(size.prod()) // _PIXELS_AN_EDGE
    starts = _anywhere("edges", numbers, walks, size).reshape(-1, 3)
    edges = _edges(evidence, starts, (numbers[:, None] + np.arange(walks)).ravel())
    object_edges = _object_edges(evidence, size)
    at_edges = np.concatenate([edges, object_edges]).reshape(-1, 3)
    at_edges = at_edges[at_edges[:, 0] >= 0]
    random = _anywhere("probes", numbers, 6 + int(size.prod()) // _PIXELS_A_PROBE, size)
    probes = np.concatenate([at_edges, _on_bodies(evidence, size), random.reshape(-1, 3)])
    order = np.argsort(probes[:, 0], kind="stable")
    cells = _cells(evidence, edges.reshape(len(numbers), walks, 2, 3), object_edges, size)
    starts = np.searchsorted(probes[order, 0], np.arange(len(numbers) + 1))
    aimed = Rows(np.column_stack([probes[order, 1:], order < len(at_edges)]), starts)
    meter = ((np.indices(METER_GRID).reshape(2, -1).T + 0.5) * size / METER_GRID).astype(np.int64)
    return Aims(np.ascontiguousarray(meter), aimed, *cells)


def sharing_an_anchor(evidence: Evidence) -> list[Array]:
    """Groups of positions in the stack whose first cells are the same pixels."""
    anchors = evidence.shared(aims_of).cells[:, 0] @ (2**16, 1)
    return [np.flatnonzero(anchors == anchor) for anchor in np.unique(anchors)]
