"""The labels that have a value for each pixel, from the spans of the pixels' centres."""

from collections.abc import Callable

import numpy as np

from framegate.renderer.classes import EGO_VEHICLE, SKY, UNLABELLED
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel, step
from framegate.renderer.numeric.vectors import affine, apply, dot, length, vector
from framegate.renderer.raster.blocked import EGO, OPEN, Blocked
from framegate.renderer.raster.screen import centre_of, has_table
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import View, at, inverse_depth_of, set_up_face


@step
def _label_blocked(blocked: Blocked, depth_mm: Array, semantic: Array) -> None:
    for row, kinds in enumerate(blocked.kinds):
        for column in range(len(kinds)):
            own = EGO_VEHICLE if kinds[column] == EGO else UNLABELLED
            semantic[row, column] = semantic[row, column] if kinds[column] == OPEN else own
    for pixel in blocked.ego:
        depth_mm.flat[pixel["place"]] = 1000.0 * pixel["depth_m"] + 0.5


@kernel
def label_pixels(
    view: View, meshes: Array, instances: Array, maps: tuple[Array, Array, Array], seen: Array
) -> None:
    """Fill the maps, and the box and pixel count of `seen[instance id]`."""
    tag, number, label, plane = 0, 0, SKY, (0.0, 0.0, 1.0)
    for span in view.spans:
        if span["lane"]:
            continue
        if span["tag"] != tag or (tag and view.screen.rolls):
            tag = int64(span["tag"])
            instance = instances[untag(tag)[0]]
            number, label = instance["instance"], meshes[instance["mesh"]]["label"]
            plane = inverse_depth_of(view, tag, int64(span["row"]))
        row, start, stop = int64(span["row"]), span["column"], span["column"] + span["length"]
        depth_mm, ids, semantic = maps[0][row], maps[1][row], maps[2][row]
        scale = 1000.0 if tag else 0.0
        for column in range(start, stop):
            ids[column], semantic[column] = number, label
        if has_table(view.screen):
            for column in range(start, stop):
                nearness = at(plane, centre_of(view.screen, column, row)) if tag else 1.0
                depth_mm[column] = np.int32(scale / nearness + 0.5)
        else:  # a loop of its own, so that it vectorises
            for column in range(start, stop):
                nearness = at(plane, (np.float64(np.int32(column)), np.float64(row), 1.0))
                depth_mm[column] = np.int32(scale / nearness + 0.5)
        if number:
            box = seen[number]["box"]
            if seen[number]["pixels"] == 0:
                box[0], box[1] = start, row
            box[0], box[1] = min(box[0], int64(start)), min(box[1], int64(row))
            box[2], box[3] = max(box[2], int64(stop)), max(box[3], int64(row) + 1)
            seen[number]["pixels"] += span["length"]
    _label_blocked(view.blocked, maps[0], maps[2])


@kernel
def _map_range(view: View, _: Array, range_mm: Array) -> None:
    for pixel in view.blocked.ego:
        range_m = pixel["depth_m"] * length(vector(pixel["ray"]))
        range_mm[divmod(pixel["place"], range_mm.shape[1])] = 1000.0 * range_m + 0.5
    to_camera = affine(view.screen.to_camera)
    for span in view.spans:
        if span["tag"] and not span["lane"]:
            row = int64(span["row"])
            plane = inverse_depth_of(view, int64(span["tag"]), row)
            for column in range(span["column"], span["column"] + span["length"]):
                sample = centre_of(view.screen, column, row)
                range_m = length(apply(to_camera, sample)) / at(plane, sample)
                range_mm[row, column] = np.int64(1000.0 * range_m + 0.5)


@kernel
def _map_normals(view: View, faces: Array, normal: Array) -> None:
    for pixel in view.blocked.ego:
        row, column = divmod(pixel["place"], normal.shape[1])
        for axis in range(3 if pixel["depth_m"] else 0):
            normal[row, column, axis] = np.floor(127.0 * pixel["normal"][axis] + 0.5)
    face, tag = faces[0], 0
    for span in view.spans:
        if span["lane"] or not span["tag"]:
            continue
        if span["tag"] != tag or view.screen.rolls:
            tag = int64(span["tag"])
            set_up_face(view, tag, int64(span["row"]), face)
        planes, row = face["normal"], int64(span["row"])
        for column in range(span["column"], span["column"] + span["length"]):
            sample = centre_of(view.screen, column, row)
            world = at(planes[0], sample), at(planes[1], sample), at(planes[2], sample)
            size = np.sqrt(dot(world, world) + 1e-30)
            for axis in range(3):
                part = dot(vector(view.world_from_camera[:, axis]), world) / size
                normal[row, column, axis] = np.floor(127.0 * part + 0.5)


# Each output that has a switch. It is given the view, room for one `FACE`, and its map of zeros.
OPTIONAL_MAPS: dict[str, Callable[[View, Array, Array], None]] = {
    "range_mm": _map_range,
    "normal": _map_normals,
}
