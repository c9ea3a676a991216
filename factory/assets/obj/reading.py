"""Reads an OBJ file's faces."""

from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from framegate.factory.assets.duplicates import number_rows
from framegate.factory.assets.files import read_file
from framegate.factory.assets.images import linear_from_srgb
from framegate.factory.assets.obj.materials import MaterialLibrary
from framegate.factory.assets.obj.polygons import triangulate
from framegate.factory.assets.obj.statements import numbers, statements
from framegate.factory.assets.parts import (
    Part,
    Pose,
    area_vectors,
    check_triangles,
    corners_of,
    matches,
)
from framegate.renderer.frame import Array

_WIDTHS = {"v": 6, "vt": 2, "vn": 3}  # a vertex is a position and a colour
_NO_COLOUR = [-1.0] * 3

Corner = tuple[int, ...]  # its v, vt and vn, each from 1; or 0 if there is none


def _smoothed(positions: Array, vertices: Array, groups: Array) -> Array:
    """Each corner's normal from the faces of its smoothing group at its vertex; 0 in group 0."""
    _, shared = number_rows(np.column_stack([vertices.ravel(), groups.repeat(3)]))
    faces = (area_vectors(positions) * (groups > 0)[:, None]).repeat(3, axis=0)
    sums = np.column_stack([np.bincount(shared, axis) for axis in faces.T])
    return np.asarray(sums[shared].reshape(-1, 3, 3))


class ObjFile:
    animation_names: Sequence[str] = ()

    def __init__(self, path: Path, omit: Sequence[str], texture_side: int) -> None:
        self.node_names: list[str] = []
        self._omit, self._library = omit, MaterialLibrary(path, texture_side)
        # Row 0 of each stands for none.
        self._rows = {key: array("d", [0.0] * width) for key, width in _WIDTHS.items()}
        self._triangles = array("q")  # three corners, a material and a smoothing group
        self._materials, self._groups = {"": 0}, {"off": 0, "0": 0}
        self._material = self._group = 0
        self._omitted = {"o": False, "g": False}
        self._first_corners: dict[tuple[int, ...], int] = {}
        for number, keyword, rest in statements(read_file(path)):
            try:
                self._read(keyword, rest)
            except ValueError as error:
                raise ValueError(f"at line {number}, {error}") from None

    def _read(self, keyword: str, rest: str) -> None:
        if keyword == "v":
            values = numbers(rest, 3)
            self._rows["v"].extend(values[:6] if len(values) > 5 else values[:3] + _NO_COLOUR)
        elif keyword == "vt":
            self._rows["vt"].extend([*numbers(rest, 1), 0.0][:2])
        elif keyword == "vn":
            self._rows["vn"].extend(numbers(rest, 3)[:3])
        elif keyword == "f" and not any(self._omitted.values()):
            self._add_face([self._corner(word) for word in rest.split()])
        elif keyword == "usemtl":
            self._material = self._materials.setdefault(rest, len(self._materials))
        elif keyword == "s":
            self._group = self._groups.setdefault(rest.lower(), len(self._groups))
        elif keyword in ("o", "g"):
            names = [rest, *rest.split()] if keyword == "g" else [rest]
            self.node_names += names
            self._omitted["g"] = False
            self._omitted[keyword] = any(matches(name, self._omit) for name in names)
        elif keyword == "mtllib" and rest:
            self._library.add(rest)
        elif keyword == "surf":
            raise ValueError("it has a free-form surface; export it as polygons")

    def _corner(self, word: str) -> Corner:
        corner = []
        for text, (key, width) in zip(f"{word}//".split("/"), _WIDTHS.items(), strict=False):
            count = len(self._rows[key]) // width
            if text and not text.removeprefix("-").isdecimal():
                raise ValueError(f"{word!r:.40} is no corner of a face")
            index = int(text or 0)
            if abs(index) >= count or (key == "v" and not index):
                raise ValueError(f"a face names {key} {index}, but there are {count - 1} so far")
            corner.append(index % count)
        return tuple(corner)

    def _add_face(self, corners: list[Corner]) -> None:
        triangles = [(0, 1, 2)] * (len(corners) == 3)
        check_triangles(len(self._triangles) // 11 + len(corners) - 2)
        if len(corners) > 3:
            # A face that is given again is cut as it was before, so its triangles coincide.
            vertices = [corner[0] for corner in corners]
            first = self._first_corners.setdefault(tuple(sorted(vertices)), vertices[0])
            corners = corners[(start := vertices.index(first)) :] + corners[:start]
            triangles = triangulate([self._rows["v"][6 * c[0] : 6 * c[0] + 3] for c in corners])
        for a, b, c in triangles:
            self._triangles.extend([*corners[a], *corners[b], *corners[c]])
            self._triangles.extend([self._material, self._group])

    def rest(self) -> Pose:
        if not self._triangles:
            return Pose([])
        vertices, uvs, normals = (np.reshape(self._rows[k], (-1, n)) for k, n in _WIDTHS.items())
        triangles = np.reshape(self._triangles, (-1, 11))
        v, vt, vn = (triangles[:, start:9:3] for start in range(3))
        material, group = triangles[:, 9:].T

        # Vertex colours are sRGB, from 0 to 1 or to 255.
        shown, coloured = vertices[:, 3:], vertices[:, 3] >= 0
        colours = np.ones((len(vertices), 4))
        scale = 255 if shown.max() > 2 else 1
        colours[coloured, :3] = linear_from_srgb(shown[coloured].clip(0, scale) / scale)

        positions = vertices[v, :3]
        normals = np.where(vn[..., None] > 0, normals[vn], _smoothed(positions, v, group))
        corners = corners_of(positions, normals, uvs[vt] * (1, -1) + (0, 1), colours[v])
        parts = []
        for name, number in self._materials.items():
            if (own := material == number).any():
                has_colours = bool((colours[v[own]] < 0.999).any())
                parts.append(Part(corners[own], self._library.material(name, has_colours), True))
        return Pose(parts)
