"""Where the witness looks: at every instance, at both sides of the masks' edges, and at random.

It chooses from the record and the labels, so the noise it sees is unbiased. Only along the
picture's borders does it go by the image, and those pixels are kept out of all statistics.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import DISTANCES, Evidence
from framegate.gate.numeric.uniforms import uniforms, uniforms_by_row
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.geometry import camera_from_meshes
from framegate.gate.witness.motion import motion_of, projected
from framegate.gate.witness.radiance import radiances_at
from framegate.gate.witness.tracer import CENTRE, trace_centres, tracer_of
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.spec.constants import METER_GRID

CELL = 4  # colour is compared in squares of this side, on a grid, so that no two overlap

# Why a cell was chosen. Neighbouring frames share their anchor, to show noise that repeats. The
# last is no square: its rows hold pixels of the picture's four borders.
ANCHOR, EDGE, OPEN_SKY, VIVID, ANYWHERE, BORDER = range(6)
_FRAMES_AN_ANCHOR = 256
_SKY_TRIES = 32

# Beyond a few in every frame, there is one more of each for so many pixels.
_PIXELS_A_CELL, _PIXELS_AN_EDGE, _PIXELS_A_PROBE = 80_000, 8_000, 4_000
_PIXELS_A_BORDER_PIXEL = 150_000

# What a clause needs in order to ask about labels, and about colour too.
TRACED = frozenset({"record", "camera", DISTANCES, "instance", "semantic", "objects"})
SHADED = TRACED | {"image"}


class Cells(NamedTuple):
    pixels: Array  # (frames, cells, CELL, CELL, 2): column and row, or -1
    reasons: Array  # (cells,)


class Probes(NamedTuple):
    """The pixels whose labels are checked."""

    found: Array  # CENTRE
    at_edge: Array  # of a mask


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
    places = (uniforms(purpose, numbers, 2 * count).reshape(-1, count, 2) * size).astype(np.int64)
    positions = np.broadcast_to(np.arange(len(numbers))[:, None, None], (len(numbers), count, 1))
    return np.concatenate([positions, places], axis=2)


def _size(evidence: Evidence) -> Array:
    return np.array(evidence.stack.maps["semantic"].shape[:0:-1])


def _on_instances(evidence: Evidence) -> Array:
    """The pixel where one triangle of each instance should be, if it is in the image."""
    instances, meshes = evidence.shared(tables_of)["instances"], meshes_of(evidence.library)
    drawn, frame = (instances.rows["mesh"], instances.rows["level"]), instances.owners()
    chance = uniforms_by_row("instances", evidence.stack.numbers, instances, 1)[:, 0]
    triangle = (chance * meshes.rows["triangle_count"][drawn]).astype(int)
    triangle += meshes.rows["first_triangle"][drawn]
    corners = meshes.triangles["corners"][triangle] + meshes.rows["first_vertex"][drawn][:, None]
    middle = meshes.vertices["position"][corners].mean(axis=1)
    to_camera = evidence.shared(camera_from_meshes)
    seen = np.einsum("nij,nj->ni", to_camera[..., :3], middle) + to_camera[..., 3]
    seen = projected(evidence, frame, evidence.shared(motion_of).velocities, seen[:, None])[:, 0]
    pixels = np.rint(seen[:, :2])
    shown = (seen[:, 2] > 0) & ((pixels >= 0) & (pixels < _size(evidence))).all(axis=1)
    return np.column_stack([frame[shown], pixels[shown].astype(np.int64)])


def _edges(evidence: Evidence, starts: Array, turns: Array) -> Array:
    """(starts, 2, 3): the pixels on both sides of an edge, with position -1 if none was met."""
    ways = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[turns % 4]
    maps, edges = evidence.stack.maps, np.zeros((len(starts), 2, 3), np.int64)
    _walk_to_edges(maps["instance"], maps["semantic"], np.ascontiguousarray(starts), ways, edges)
    return edges


def _object_edges(evidence: Evidence) -> Array:
    objects, size = evidence.objects, _size(evidence)
    box = objects.rows["box"]
    chance = uniforms_by_row("objects", evidence.stack.numbers, objects, 3)
    inside = (box[:, :2] + chance[:, :2] * (box[:, 2:] - box[:, :2].astype(float))).astype(np.int64)
    starts = np.column_stack([objects.owners(), np.clip(inside, 0, size - 1)])
    shown = objects.rows["pixels"] > 0
    return _edges(evidence, starts[shown], (4 * chance[shown, 2]).astype(int))


def _mask_edges(evidence: Evidence) -> Array:
    """(frames, walks, 2, 3)."""
    numbers, size = evidence.stack.numbers, _size(evidence)
    walks = 4 + int(size.prod()) // _PIXELS_AN_EDGE
    starts = _anywhere("edges", numbers, walks, size).reshape(-1, 3)
    turns = (numbers[:, None] + np.arange(walks)).ravel()
    return _edges(evidence, starts, turns).reshape(-1, walks, 2, 3)


def meter_pixels(evidence: Evidence) -> Array:
    places = (np.indices(METER_GRID).reshape(2, -1).T + 0.5) * _size(evidence) / METER_GRID
    return np.tile(places.astype(np.int64), (len(evidence.stack), 1, 1)).copy()


def metered_of(evidence: Evidence) -> Array:
    """The radiances that a still's exposure meter reads."""
    return radiances_at(evidence.shared(tracer_of), meter_pixels(evidence))


def _most_vivid(evidence: Evidence) -> Array:
    """The metered point whose three channels all differ by the most: grey hides a colour fault."""
    level = evidence.shared(tables_of)["exposure"].rows["level"][:, None]
    shown = np.sqrt(np.clip(evidence.shared(metered_of)[:, :, 0] * level, 0, 1))
    best = abs(shown - np.roll(shown, 1, axis=2)).min(axis=2).argmax(axis=1)
    frames = np.arange(len(level))
    return np.column_stack([frames, meter_pixels(evidence)[frames, best]])[:, None]


def _on_borders(image: Array) -> Array:
    """(frames, CELL, CELL, 2): in parts of each border, the pixel least like the next one in."""
    frames, height, width = image.shape[:3]
    pixels = np.full((frames, CELL, CELL, 2), -1)
    parts = min(1 + height * width // _PIXELS_A_BORDER_PIXEL, CELL)
    for side, (axis, last) in enumerate(np.ndindex(2, 2)):
        lines = image.swapaxes(1, 2) if axis else image
        outer = (lines.shape[1] - 1) * last
        inner = min(max(outer + 1 - 2 * last, 0), lines.shape[1] - 1)
        contrast = abs(lines[:, outer].astype(np.int16) - lines[:, inner]).sum(axis=2)
        for part, places in enumerate(np.array_split(np.arange(lines.shape[2]), parts)):
            if len(places):
                pixels[:, side, part, axis] = places[contrast[:, places].argmax(axis=1)]
                pixels[:, side, part, 1 - axis] = outer
    return pixels


def cells_of(evidence: Evidence) -> Cells:
    numbers, frames, size = evidence.stack.numbers, len(evidence.stack), _size(evidence)
    each, object_edges = 1 + int(size.prod()) // _PIXELS_A_CELL, evidence.shared(_object_edges)
    at_edges = evidence.shared(_mask_edges)[:, :each, 0].copy()
    # Objects take these cells, in random order, from the other edges.
    found = object_edges[object_edges[:, 0, 0] >= 0, 0]
    chance = uniforms("object cells", numbers[found[:, 0]] * 2**14 + found[:, 1], 2)
    order = np.argsort(chance[:, 0])
    found, slots = found[order], (chance[order, 1] * each).astype(int)
    at_edges[found[:, 0], slots] = found

    tries = _anywhere("sky", numbers, _SKY_TRIES, size)
    is_sky = evidence.stack.maps["semantic"][tries[..., 0], tries[..., 2], tries[..., 1]] == SKY
    sky = tries[np.arange(frames), is_sky.argmax(axis=1)][:, None]
    sky[~is_sky.any(axis=1), 0, 0] = -1

    anywhere = _anywhere("cells", numbers, each, size)
    anchor = _anywhere("anchor", numbers // _FRAMES_AN_ANCHOR, 1, size)
    anchor[..., 2] = (anchor[..., 2] + size[1]) // 2  # above, a clipped sky would show no noise
    chosen = np.concatenate([anchor, at_edges, sky, _most_vivid(evidence), anywhere], axis=1)
    corners = np.where(chosen[..., :1] >= 0, chosen[..., 1:] // CELL * CELL, -1)
    repeats = np.tril((corners[:, :, None] == corners[:, None]).all(axis=3), -1).any(axis=2)
    squares = corners[:, :, None, None] + np.indices((CELL, CELL)).T
    squares[(repeats | (corners[..., 0] < 0))[..., None, None] | (squares >= size).any(axis=4)] = -1
    borders = _on_borders(evidence.stack.maps["image"])[:, None]
    reasons = np.repeat([ANCHOR, EDGE, OPEN_SKY, VIVID, ANYWHERE, BORDER], [1, each, 1, 1, each, 1])
    return Cells(np.concatenate([squares, borders], axis=1), reasons)


def sharing_an_anchor(evidence: Evidence) -> list[Array]:
    """Groups of positions in the stack whose first cells are the same pixels."""
    anchors = evidence.shared(cells_of).pixels[:, 0, 0, 0] @ (2**16, 1)
    return [np.flatnonzero(anchors == anchor) for anchor in np.unique(anchors)]


def probes_of(evidence: Evidence) -> Probes:
    numbers, size = evidence.stack.numbers, _size(evidence)
    edges = [evidence.shared(find).reshape(-1, 3) for find in (_mask_edges, _object_edges)]
    random = _anywhere("probes", numbers, 24 + int(size.prod()) // _PIXELS_A_PROBE, size)
    random[:, (0, 1, 2, 3), (1, 1, 2, 2)] = 0, size[0] - 1, 0, size[1] - 1  # one on each border
    places = np.concatenate([*edges, _on_instances(evidence), random.reshape(-1, 3)])
    order = np.argsort(places[:, 0], kind="stable")[np.count_nonzero(places[:, 0] < 0) :]
    found = blank_rows(len(order), CENTRE)
    found["frame"], found["column"], found["row"] = places[order].T
    trace_centres(evidence.shared(tracer_of), found)
    return Probes(found, order < sum(map(len, edges)))
