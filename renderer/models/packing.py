"""Packs meshes into a model for the library."""

from collections.abc import Iterable, Sequence

import numpy as np

from framegate.renderer.classes import CLASSES
from framegate.renderer.data.library import MATERIAL, MESH, TRIANGLE, VERTEX, Model
from framegate.renderer.frame import Array
from framegate.renderer.models.detail import error_between
from framegate.renderer.models.shapes import Material, Mesh, Shape

_OVERHEAD_M = 2.2
_FLAT_ROOM_M = 0.01  # below the ground, so that flat things keep clear of each other alone


def _corners(shape: Shape) -> Array:
    """(triangles, 3, 3)."""
    return np.concatenate(shape.vertices)[np.concatenate([face[0] for face in shape.faces]), :3]


def _errors(mesh: Mesh) -> list[float]:
    full, *_ = mesh.levels
    coarser = {id(shape): shape for shape in mesh.levels if shape is not full}
    errors = {key: error_between(_corners(full), _corners(s)) for key, s in coarser.items()}
    return [errors.get(id(shape), 0.0) for shape in mesh.levels]


class _Packer:
    def __init__(self) -> None:
        self.meshes: list[Array] = []
        self.vertices: list[Array] = []
        self.triangles: list[Array] = []
        self.materials: dict[Material, int] = {}

    def _add_level(self, shape: Shape) -> tuple[int, ...]:
        vertices = np.concatenate(shape.vertices).astype(np.float32).view(VERTEX).ravel()
        counts = [len(corners) for corners, _, _ in shape.faces]
        triangles = np.zeros(sum(counts), TRIANGLE)
        triangles["corners"] = np.concatenate([corners for corners, _, _ in shape.faces])
        numbers = [self.materials.setdefault(m, len(self.materials)) for _, m, _ in shape.faces]
        triangles["material"] = np.repeat(numbers, counts)
        triangles["surface"] = np.repeat(np.arange(len(counts)), counts)
        triangles["two_sided"] = np.repeat([both for _, _, both in shape.faces], counts)
        starts = sum(map(len, self.vertices)), sum(map(len, self.triangles))
        self.vertices.append(vertices)
        self.triangles.append(triangles)
        return starts[0], len(vertices), starts[1], len(triangles)

    def add(self, group: Sequence[Mesh], centred: bool) -> None:
        """Add a mesh, or the parts of one thing, with their foot on the origin if `centred`."""
        shapes = list({id(shape): shape for mesh in group for shape in mesh.levels}.values())
        corners = np.concatenate([_corners(shape) for shape in shapes])
        overhead = corners[..., 2].min(axis=1) - corners[..., 2].min() > _OVERHEAD_M
        parts = [corners[~overhead], corners[overhead] if overhead.any() else corners[~overhead]]
        room = np.array([[p.min(axis=(0, 1)) for p in parts], [p.max(axis=(0, 1)) for p in parts]])
        shift = np.array([*(room[0, 0, :2] + room[1, 0, :2]) / 2, room[0, 0, 2]]) * centred
        room -= shift
        room[0, :, 2] -= _FLAT_ROOM_M * bool(group[0].layer)
        for shape in shapes:
            for rows in shape.vertices:
                rows[:, :3] -= shift
        for mesh in group:
            packed = np.zeros(1, MESH)
            placed: dict[int, tuple[int, ...]] = {}
            for shape in mesh.levels:
                placed[id(shape)] = placed.get(id(shape)) or self._add_level(shape)
            fields = ("first_vertex", "vertex_count", "first_triangle", "triangle_count")
            for name, values in zip(
                fields, zip(*(placed[id(s)] for s in mesh.levels), strict=True), strict=True
            ):
                packed[name] = values
            positions = np.concatenate([rows[:, :3] for s in mesh.levels for rows in s.vertices])
            packed["low"], packed["high"] = positions.min(axis=0), positions.max(axis=0)
            packed["room_low"], packed["room_high"] = room
            packed["label"], packed["layer"] = CLASSES[mesh.label], mesh.layer
            packed["stretches"], packed["has_next_part"] = mesh.stretches, mesh is not group[-1]
            packed["casts_shadow"], packed["error_m"] = mesh.casts_shadow, _errors(mesh)
            if mesh.lamp is not None:
                packed["has_lamp"], packed["lamp"] = 1, mesh.lamp - shift
            if mesh.keypoints is not None:
                packed["has_keypoints"], packed["keypoints"] = 1, mesh.keypoints - shift
            self.meshes.append(packed)


def pack(variants: Iterable[Sequence[Mesh]], centred: bool = True) -> Model:
    packer = _Packer()
    for group in variants:
        packer.add(group, centred)
    textures = sorted({material.texture for material in packer.materials if material.texture})
    paints = sorted({material.paint for material in packer.materials if material.paint})
    materials = [
        (
            m.colour,
            paints.index(m.paint) if m.paint else -1,
            textures.index(m.texture) if m.texture else -1,
            m.gloss,
            m.glow,
            m.emission,
        )
        for m in packer.materials
    ]
    return Model(
        np.concatenate(packer.meshes),
        np.concatenate(packer.vertices),
        np.concatenate(packer.triangles),
        np.array(materials, MATERIAL),
        np.array(textures, "U64"),
        np.array(paints, "U64"),
    )
