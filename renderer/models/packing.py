"""Packs meshes into a model for the library."""

from collections.abc import Iterable, Sequence

import numpy as np

from framegate.renderer.classes import CLASSES, STATES
from framegate.renderer.data.library import CUT_OUT, GLASS, MATERIAL, MESH, TRIANGLE, VERTEX, Model
from framegate.renderer.frame import Array
from framegate.renderer.models.detail import error_between
from framegate.renderer.models.shapes import Material, Mesh, Pbr, Shape
from framegate.renderer.spec.constants import BASE_SHARE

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


def _vertices(shape: Shape) -> Array:
    rows = np.concatenate(shape.vertices)
    vertices = np.zeros(len(rows), VERTEX)
    vertices["position"], vertices["normal"], vertices["uv"] = np.split(rows[:, :8], [3, 6], 1)
    coded = np.column_stack([np.sqrt(rows[:, 8:11]), rows[:, 11]])
    vertices["colour"] = np.floor(255 * coded + 0.5)
    vertices["joint"] = np.concatenate(shape.joints)
    return vertices


def _base_width(shape: Shape) -> float:
    _, y, z = np.concatenate(shape.vertices)[:, :3].T
    return float(np.ptp(y[z - z.min() <= BASE_SHARE * np.ptp(z)]))


def _see_through(material: Material) -> int:
    pbr = material.pbr or Pbr()
    is_cut = material.cut_out or bool(pbr.cutoff and material.texture)
    return CUT_OUT * is_cut + GLASS * (pbr.opacity is not None)


def _surfaces(shape: Shape) -> list[int]:
    """Built-in faces that are flat, and alike in material and direction, are one surface."""
    numbers: dict[object, int] = {}
    keys = [
        at if material.pbr or len(rows) > 4 else (material, *rows[:, 3:6].round(4)[[0, -1]].flat)
        for at, (rows, (_, material, _)) in enumerate(zip(shape.vertices, shape.faces, strict=True))
    ]
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _material(material: Material, textures: list[str], paints: list[str]) -> Array:
    row, pbr = np.zeros(1, MATERIAL), material.pbr or Pbr()
    for name in ("colour", "cells", "gloss", "glow", "beam", "emission", "tile_m"):
        row[name] = getattr(material, name)
    for name in ("metallic", "roughness", "normal_scale", "emissive", "transmission"):
        row[name] = getattr(pbr, name)
    row["paint"] = paints.index(material.paint) if material.paint else -1
    row["texture"] = textures.index(material.texture) if material.texture else -1
    row["pbr"], row["opacity"] = material.pbr is not None, 1 if pbr.opacity is None else pbr.opacity
    cutoff = 0.5 if material.cut_out else pbr.cutoff
    row["cutoff"] = np.ceil(255 * cutoff) - 0.5  # between two bytes, so that no texel ties
    row["maps"] = [textures.index(each.texture) if each else -1 for each in pbr.maps]
    row["map_from_uv"] = [each.from_uv if each else np.eye(2, 3) for each in pbr.maps]
    return row


def _textures(material: Material) -> list[str]:
    maps = filter(None, material.pbr.maps if material.pbr else ())
    return [*filter(None, [material.texture]), *(each.texture for each in maps)]


class _Packer:
    def __init__(self) -> None:
        self.meshes: list[Array] = []
        self.vertices: list[Array] = []
        self.triangles: list[Array] = []
        self.materials: dict[Material, int] = {}

    def _add_level(self, shape: Shape) -> tuple[int, ...]:
        vertices = _vertices(shape)
        counts = [len(corners) for corners, _, _ in shape.faces]
        triangles = np.zeros(sum(counts), TRIANGLE)
        triangles["corners"] = np.concatenate([corners for corners, _, _ in shape.faces])
        numbers = [self.materials.setdefault(m, len(self.materials)) for _, m, _ in shape.faces]
        triangles["material"] = np.repeat(numbers, counts)
        triangles["surface"] = np.repeat(_surfaces(shape), counts)
        triangles["two_sided"] = np.repeat([both for _, _, both in shape.faces], counts)
        triangles["see_through"] = np.repeat([_see_through(m) for _, m, _ in shape.faces], counts)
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
        if overhead.any():
            room[:, 1, :2] -= (1 - group[0].overhead_room) * (room[:, 1, :2] - shift[:2])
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
            packed["has_headlamps"] = any(part.has_headlamps for part in group)
            packed["state"] = STATES.index(mesh.state)
            packed["base_width_m"] = _base_width(mesh.levels[0])
            if mesh.skeleton:
                packed["motion"], packed["joints"], packed["cycle_m"] = mesh.skeleton
                packed["joints"]["pivot"] -= shift
            if mesh.lamp is not None:
                packed["has_lamp"], packed["lamp"] = 1, mesh.lamp - shift
            if mesh.keypoints is not None:
                packed["has_keypoints"], packed["keypoints"] = 1, mesh.keypoints - shift
            self.meshes.append(packed)


def pack(variants: Iterable[Sequence[Mesh]], centred: bool = True) -> Model:
    packer = _Packer()
    for group in variants:
        packer.add(group, centred)
    textures = sorted({name for material in packer.materials for name in _textures(material)})
    paints = sorted({material.paint for material in packer.materials if material.paint})
    return Model(
        np.concatenate(packer.meshes),
        np.concatenate(packer.vertices),
        np.concatenate(packer.triangles),
        np.concatenate([_material(material, textures, paints) for material in packer.materials]),
        np.array(textures, "U64"),
        np.array(paints, "U64"),
    )
