"""The label stage: maps from each pixel's centre sample, and a row for each object."""

import numpy as np

from framegate.renderer.classes import SKY
from framegate.renderer.frame import OBJECT, Array, Frame
from framegate.renderer.jit import kernel
from framegate.renderer.objects import describe_objects
from framegate.renderer.program import Program
from framegate.renderer.raster import Geometry, centre_target, slot_of, tag_of, untag
from framegate.renderer.scene import Scene
from framegate.renderer.vectors import dot, vector
from framegate.renderer.view import FACE, View, at, inverse_depth_of, set_up_face

_REMEMBERED_PLANES = 512
_PLANE = np.dtype([("tag", "i8"), ("plane", "f8", 3)])


@kernel
def _label_pixels(
    view: View,
    meshes: Array,
    instances: Array,
    planes: Array,
    maps: tuple[Array, Array, Array],
    seen: Array,
) -> None:
    """Fill the maps, and the box and pixel count of `seen[instance id]`, a run at a time."""
    height, width = maps[0].shape
    for row in range(height):
        centres = view.target.samples[row]
        depth_mm, ids, semantic = maps[0][row], maps[1][row], maps[2][row]
        start = 0
        while start < width:
            tag, stop = tag_of(centres[start, 0]), start + 1
            while stop < width and tag_of(centres[np.uint64(stop), 0]) == tag:
                stop += 1
            number, label, scale, plane = 0, SKY, 0.0, (0.0, 0.0, 1.0)
            if tag:
                instance = instances[untag(tag)[0]]
                number, label = instance["instance"], meshes[instance["mesh"]]["label"]
                known = planes[slot_of(tag, _REMEMBERED_PLANES)]
                if known["tag"] != tag:
                    known["tag"] = tag
                    known["plane"][0], known["plane"][1], known["plane"][2] = inverse_depth_of(
                        view, tag
                    )
                scale, plane = 1000.0, vector(known["plane"])
            for column in range(np.uint64(start), np.uint64(stop)):
                depth_mm[column] = np.int32(
                    scale / at(plane, np.float64(np.int32(column)), row) + 0.5
                )
                ids[column], semantic[column] = number, label
            if number:
                box, first = seen[number]["box"], seen[number]["pixels"] == 0
                box[0], box[1] = (start, row) if first else (min(box[0], start), box[1])
                box[2], box[3] = max(box[2], stop), row + 1
                seen[number]["pixels"] += stop - start
            start = stop


@kernel
def _map_range(view: View, range_mm: Array) -> None:
    k = view.intrinsics
    for row in range(range_mm.shape[0]):
        for column in range(range_mm.shape[1]):
            tag = tag_of(view.target.samples[row, column, 0])
            if tag:
                ray = ((column - k[0, 2]) / k[0, 0], (row - k[1, 2]) / k[1, 1], 1.0)
                depth = 1000.0 / at(inverse_depth_of(view, tag), column, row)
                range_mm[row, column] = np.int64(depth * np.sqrt(dot(ray, ray)) + 0.5)


@kernel
def _map_normals(view: View, faces: Array, normal: Array) -> None:
    face, known = faces[0], 0
    for row in range(normal.shape[0]):
        for column in range(normal.shape[1]):
            tag = tag_of(view.target.samples[row, column, 0])
            if not tag:
                continue
            if tag != known:
                set_up_face(view, tag, face)
                known = tag
            planes = face["normal"]
            world = (
                at(planes[0], column, row),
                at(planes[1], column, row),
                at(planes[2], column, row),
            )
            length = np.sqrt(dot(world, world) + 1e-30)
            for axis in range(3):
                part = dot(vector(view.world_from_camera[:, axis]), world) / length
                normal[row, column, axis] = np.floor(127.0 * part + 0.5)


class LabelStage:
    def __init__(self, program: Program, geometry: Geometry) -> None:
        self._labels, self._geometry = program.labels, geometry
        self._shape = (program.camera.height, program.camera.width)
        self._silhouette = centre_target(program.camera.width, program.camera.height)

    def __call__(self, scene: Scene, view: View) -> Frame:
        """A frame that lacks only its image and its record."""
        shape, instances = self._shape, scene.instances
        maps = (np.empty(shape, np.uint32), np.empty(shape, np.uint16), np.empty(shape, np.uint8))
        seen = np.zeros(len(instances) + 1, OBJECT)
        _label_pixels(
            view, self._geometry.meshes, instances, np.zeros(_REMEMBERED_PLANES, _PLANE), maps, seen
        )
        threshold = self._labels.visible_min_pixels
        count = describe_objects(
            view, self._geometry, instances, maps[0], threshold, self._silhouette, seen
        )
        frame = Frame(None, *maps, camera=scene.camera, objects=seen[:count].copy())
        if self._labels.range_map:
            frame.range_mm = np.zeros(shape, np.uint32)
            _map_range(view, frame.range_mm)
        if self._labels.normals:
            frame.normal = np.zeros((*shape, 3), np.int8)
            _map_normals(view, np.zeros(1, FACE), frame.normal)
        return frame
