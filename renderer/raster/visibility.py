"""The visibility stage: draws the scene, and lists each triangle's share of the samples.

Samples are listed while their band is in cache. Later stages work from the list alone.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.numeric.lanes import LANES, differ
from framegate.renderer.numeric.vectors import (
    affine,
    axis_of,
    compose,
    cross,
    dot,
    length,
    rigid_inverse,
    rotate,
    scaled,
    store_affine,
    store_vector,
    vector,
)
from framegate.renderer.raster.blocked import ALL_OPEN, Blocked, blocked_in
from framegate.renderer.raster.rays import RayTables
from framegate.renderer.raster.scanlines import draw_band, queue_instances
from framegate.renderer.raster.screen import Screen, has_table, pinhole_screen, table_screen
from framegate.renderer.raster.targets import (
    TAG_MASK,
    TRIANGLE_BITS,
    Target,
    pixel_target,
    tag_of,
    untag,
    wipe,
)
from framegate.renderer.raster.tiles import blank_room, draw_instances
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import LONGEST_SPAN, PLACED, SPAN, View
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import SAMPLE_OFFSETS

_TAG_BITS = np.int64(TAG_MASK).view(np.float64)


class _Lists(NamedTuple):
    """Room for as many spans as there can be. Memory that no frame reaches costs nothing."""

    centres: Array
    edge_samples: Array
    by_tag: Array
    columns: Array  # (2, width): of one row, where spans start and where samples differ


@kernel
def _place(
    meshes: Array, instances: Array, velocities: Array, to_screen: Array, pose: Array, placed: Array
) -> int:
    """Returns how many faces there are, the sky included."""
    faces, from_world = 1, compose(affine(to_screen), rigid_inverse(affine(pose)))
    for number in range(len(instances)):
        instance, out = instances[number], placed[number]
        mesh, to_world = meshes[instance["mesh"]], affine(instance["world_from_mesh"])
        store_affine(out["to_screen"], compose(from_world, to_world))
        store_vector(out["velocity"], vector(velocities[number]))
        store_vector(out["velocity_on_screen"], rotate(from_world, vector(velocities[number])))
        x, y, z = axis_of(to_world, 0), axis_of(to_world, 1), axis_of(to_world, 2)
        volume = dot(x, cross(y, z))
        for axis, normal in enumerate((cross(y, z), cross(z, x), cross(x, y))):
            store_vector(out["normal_to_world"][:, axis], scaled(normal, 1.0 / volume))
        out["repeats"][0] = length(x) if mesh["stretches"] else 1.0
        out["repeats"][1] = length(y) if mesh["stretches"] else 1.0
        out["first_vertex"] = mesh["first_vertex"][instance["level"]]
        out["first_triangle"] = mesh["first_triangle"][instance["level"]]
        out["owner"] = instance["owner"]
        out["first_face"] = faces
        faces += mesh["triangle_count"][instance["level"]]
    return faces


@inline
def _surface(triangles: Array, placed: Array, tag: int) -> int:
    """A number that the triangles of one surface of one instance share."""
    instance, number = untag(tag)
    triangle = triangles[np.uint64(placed[np.uint64(max(instance, 0))]["first_triangle"] + number)]
    return int((instance << TRIANGLE_BITS) + triangle["surface"])


@inline
def _note(
    span: np.void, tag: int, place: int, row: int, column: int, length: int, lane: int
) -> None:
    span["tag"], span["place"], span["row"], span["column"] = tag, place, row, column
    span["length"], span["lane"] = length, lane


@inline
def _scan_row(pixels: Array, columns: Array) -> tuple[int, int]:
    """Fill `_Lists.columns`, and count each kind. A branch here would often be mispredicted."""
    starts = mixed = 0
    for left in range(0, columns.shape[1], LONGEST_SPAN):
        before = -1
        for column in range(left, min(left + LONGEST_SPAN, columns.shape[1])):
            four = pixels[np.uint64(column)]
            centre = tag_of(four[0])
            columns[0, np.uint64(starts)] = columns[1, np.uint64(mixed)] = column
            starts, before = starts + (centre != before), centre
            mixed += differ((four, _TAG_BITS))
    return starts, mixed


@inline
def _list_row(
    pixels: Array,
    row: int,
    height: int,
    triangles: Array,
    placed: Array,
    lists: _Lists,
    counts: tuple[int, int],
) -> tuple[int, int]:
    """Add one row's spans and edge samples to the `counts` of each that are listed already."""
    (centres, edge_samples), width = counts, lists.columns.shape[1]
    starts, mixed = _scan_row(pixels, lists.columns)
    for i in range(starts):
        start, stop = lists.columns[0, i], (lists.columns[0, i + 1] if i + 1 < starts else width)
        span, tag = lists.centres[np.uint64(centres + i)], tag_of(pixels[np.uint64(start), 0])
        _note(span, tag, row * width + start, row, start, stop - start, int64(0))
    for i in range(mixed):
        column = lists.columns[1, i]
        four = pixels[np.uint64(column)]
        surface = _surface(triangles, placed, tag_of(four[0]))
        for lane in range(1, LANES):  # each is noted, and kept only if it is an edge sample
            span, tag = lists.edge_samples[np.uint64(edge_samples)], tag_of(four[lane])
            _note(span, tag, width * height + edge_samples, row, column, int64(1), lane)
            edge_samples += _surface(triangles, placed, tag) != surface
    return centres + starts, edge_samples


@inline
def _face(placed: Array, tag: int) -> np.uint64:
    instance, number = untag(tag)
    return np.uint64(placed[np.uint64(instance)]["first_face"] + number if tag else 0)


@kernel
def _sort(parts: tuple[Array, Array], placed: Array, starts: Array, by_tag: Array) -> None:
    """A counting sort. `starts` has a zero for each face."""
    for spans in parts:
        for span in spans:
            starts[_face(placed, span["tag"])] += 1
    total = 0
    for i in range(len(starts)):
        if starts[i]:
            starts[i], total = total, total + starts[i]
    for spans in parts:
        for span in spans:
            face = _face(placed, span["tag"])
            by_tag[starts[face]] = span
            starts[face] += 1


@kernel
def _draw_and_list(
    geometry: Geometry,
    instances: Array,
    screen: Screen,
    pose: Array,
    target: Target,
    placed: Array,
    blocked: Array,
    lists: _Lists,
) -> tuple[int, int]:
    """Returns the counts of centres' spans and of edge samples."""
    from_world = compose(affine(screen.from_camera), rigid_inverse(affine(pose)))
    height = len(target.samples)
    # With a table of rays, all is drawn already.
    spilled = has_table(screen) or queue_instances(
        geometry, instances, int64(0), from_world, target
    )
    counts = (int64(0), int64(0))
    for band in range(len(target.waiting)):
        top = band * target.lines_a_band
        skip = int64(0 if spilled else top)  # unless bands are begun, all use the first's memory
        draw_band(geometry, target, band, skip)
        for row in range(top, min(top + target.lines_a_band, height)):
            pixels = target.samples[row - skip]
            for column in range(blocked.shape[1]):
                if blocked[row, column]:
                    wipe(pixels[column : column + 1])
            counts = _list_row(pixels, row, height, geometry.triangles, placed, lists, counts)
            wipe(pixels)
    return counts


class Visibility:
    """Keeps its lists from frame to frame, so a view lasts until the next call.

    Siblings come one after another, and share a view.
    """

    def __init__(self, camera: CameraSection, geometry: Geometry) -> None:
        self._geometry, pixels = geometry, camera.width * camera.height
        self._target = pixel_target(camera.width, camera.height, SAMPLE_OFFSETS[: camera.samples])
        spans = (np.zeros(n * pixels, SPAN) for n in (1, LANES - 1, LANES))
        self._lists = _Lists._make([*spans, np.zeros((2, camera.width), np.int64)])
        self._last: dict[object, View] = {}
        self._camera, self._room = camera, blank_room()
        self._by_lens: dict[object, tuple[Screen | None, Blocked]] = {}

    @cached_property
    def _tables(self) -> RayTables:
        return RayTables(self._camera.width, self._camera.height)

    def __call__(self, scene: Scene) -> View:
        motion, pose = scene.motion, scene.camera.world_from_camera
        key = (
            *(array.tobytes() for array in (scene.instances, pose, motion.velocities)),
            *(
                scene.camera.lens.key,
                motion.turn_deg_per_s,
                motion.row_times_s[0],
                motion.instant_s,
            ),
        )
        if key not in self._last:
            self._last.clear()
            self._last[key] = self._draw(scene)
        return self._last[key]

    def _through(self, lens: Lens) -> tuple[Screen | None, Blocked]:
        """Its screen while nothing moves, if it keeps lines straight, and what it cannot see."""
        if lens.key not in self._by_lens:
            straight, ego = lens.model.is_pinhole, self._camera.ego
            blocked = (
                ALL_OPEN if straight and not ego else blocked_in(self._tables.still(lens), ego)
            )
            self._by_lens = {lens.key: (pinhole_screen(lens) if straight else None, blocked)}
        return self._by_lens[lens.key]

    def _screen(self, scene: Scene) -> tuple[Screen, Blocked]:
        (screen, blocked), motion = self._through(scene.camera.lens), scene.motion
        if screen is None or motion.rolls:
            self._tables.still(scene.camera.lens)
            screen = table_screen(
                self._tables(scene.camera.world_from_camera, motion), motion.rolls
            )
        return screen, blocked

    def _draw(self, scene: Scene) -> View:
        geometry, lists, target = self._geometry, self._lists, self._target
        instances, pose, motion = scene.instances, scene.camera.world_from_camera, scene.motion
        screen, blocked = self._screen(scene)
        placed = np.empty(len(instances), PLACED)
        faces = _place(
            geometry.meshes, instances, motion.velocities, screen.from_camera, pose, placed
        )
        if has_table(screen):
            draw_instances(geometry, instances, placed, screen.table, self._room, target)
        centres, edge_samples = _draw_and_list(
            geometry, instances, screen, pose, target, placed, blocked.kinds, lists
        )
        parts = lists.centres[:centres], lists.edge_samples[:edge_samples]
        spans = lists.by_tag[: centres + edge_samples]
        spans.view(np.uint8).fill(0)  # brings it into cache, in order, ahead of scattered writes
        _sort(parts, placed, np.zeros(faces, np.uint32), spans)
        meshes = geometry.vertices, geometry.triangles
        return View(
            spans, parts[1], placed, *meshes, screen, pose.copy(), motion.instant_s, blocked
        )
