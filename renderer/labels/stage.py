"""The label stage: maps from the spans of pixels' centres, and a row for each object."""

import numpy as np

from framegate.renderer.classes import SKY
from framegate.renderer.frame import OBJECT, Array, Frame, blank_rows
from framegate.renderer.labels.objects import describe_objects
from framegate.renderer.numeric.jit import int64, kernel
from framegate.renderer.numeric.vectors import dot, vector
from framegate.renderer.raster.targets import centre_target, untag
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import FACE, View, at, inverse_depth_of, set_up_face
from framegate.renderer.spec.program import Program
from framegate.renderer.worlds.stage import Scene


@kernel
def _label_pixels(
    view: View, meshes: Array, instances: Array, maps: tuple[Array, Array, Array], seen: Array
) -> None:
    """Fill the maps, and the box and pixel count of `seen[instance id]`."""
    tag, number, label, scale, plane = 0, 0, SKY, 0.0, (0.0, 0.0, 1.0)
    for span in view.spans:
        if span["lane"]:
            continue
        if span["tag"] != tag:
            tag = int64(span["tag"])
            instance = instances[untag(tag)[0]]
            number, label = instance["instance"], meshes[instance["mesh"]]["label"]
            scale, plane = 1000.0, inverse_depth_of(view, tag)
        row, start, stop = span["row"], span["column"], span["column"] + span["length"]
        depth_mm, ids, semantic = maps[0][row], maps[1][row], maps[2][row]
        for column in range(start, stop):
            depth_mm[column] = np.int32(scale / at(plane, np.float64(np.int32(column)), row) + 0.5)
            ids[column], semantic[column] = number, label
        if number:
            box = seen[number]["box"]
            if seen[number]["pixels"] == 0:
                box[0], box[1] = start, row
            box[0], box[1] = min(box[0], int64(start)), min(box[1], int64(row))
            box[2], box[3] = max(box[2], int64(stop)), max(box[3], int64(row) + 1)
            seen[number]["pixels"] += span["length"]


@kernel
def _map_range(view: View, range_mm: Array) -> None:
    k = view.intrinsics
    for span in view.spans:
        if span["tag"] and not span["lane"]:
            plane, row = inverse_depth_of(view, int64(span["tag"])), span["row"]
            for column in range(span["column"], span["column"] + span["length"]):
                ray = ((column - k[0, 2]) / k[0, 0], (row - k[1, 2]) / k[1, 1], 1.0)
                depth = 1000.0 / at(plane, column, row)
                range_mm[row, column] = np.int64(depth * np.sqrt(dot(ray, ray)) + 0.5)


@kernel
def _map_normals(view: View, faces: Array, normal: Array) -> None:
    face, tag = faces[0], 0
    for span in view.spans:
        if span["lane"] or not span["tag"]:
            continue
        if span["tag"] != tag:
            tag = int64(span["tag"])
            set_up_face(view, tag, face)
        planes, row = face["normal"], span["row"]
        for column in range(span["column"], span["column"] + span["length"]):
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
        seen = blank_rows(len(instances) + 1, OBJECT)
        _label_pixels(view, self._geometry.meshes, instances, maps, seen)
        threshold = self._labels.visible_min_pixels
        count = describe_objects(
            view, self._geometry, instances, maps[0], threshold, self._silhouette, seen
        )
        frame = Frame(
            None,
            *maps,
            camera=scene.camera,
            objects=np.frombuffer(bytearray(seen[:count].tobytes()), OBJECT),
        )
        if self._labels.range_map:
            frame.range_mm = np.zeros(shape, np.uint32)
            _map_range(view, frame.range_mm)
        if self._labels.normals:
            frame.normal = np.zeros((*shape, 3), np.int8)
            _map_normals(view, np.zeros(1, FACE), frame.normal)
        return frame
