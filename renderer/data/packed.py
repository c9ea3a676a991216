"""A library in the flat arrays that the renderer's kernels read. The witness makes its own."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.data.mipmaps import rip_map
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.spec.look import PAINTS, PATTERNS

CLOUDS = len(PATTERNS)


class PackedLibrary(NamedTuple):
    meshes: Array
    vertices: Array
    triangles: Array
    materials: Array  # their paints are positions in `PAINTS`
    has_paint: Array  # by mesh and paint
    texels: Array  # uint32 RGBA, a rip map after another
    first_texel: Array  # by texture, in the order of `textures_of`
    texture_side: Array
    spare: tuple[int, int]  # the first mesh and the first vertex that are not the library's


def textures_of(library: Library) -> dict[str, Array]:
    """The patterns, the clouds, then the rest. A pattern that is never drawn reads as plain."""
    order = [*PATTERNS, "clouds", *library.textures]
    return {name: library.textures.get(name, library.textures["plain"]) for name in order}


def _paints_on(meshes: Array, paint_of_triangle: Array) -> Array:
    has_paint = np.zeros((len(meshes), len(PAINTS) + 1), bool)  # the last stands for none
    starts, counts = meshes["first_triangle"], meshes["triangle_count"]
    for mesh, level in np.ndindex(starts.shape):
        has_paint[mesh, paint_of_triangle[starts[mesh, level] :][: counts[mesh, level]]] = True
    return has_paint[:, :-1].copy()


def _with_room(rows: Array, more: int) -> Array:
    if not more:
        return rows
    longer = np.zeros(len(rows) + more, rows.dtype)  # memory that no scene reaches costs nothing
    longer.view(np.uint8)[: rows.nbytes] = rows.view(np.uint8)
    return longer


def packed_from(library: Library, bent: int = 0) -> PackedLibrary:
    """With spare room for so many bent meshes."""
    textures, models = textures_of(library), library.models.values()
    meshes, vertices, triangles, materials = (
        Rows.join([model[part] for model in models]) for part in range(4)
    )
    meshes.rows["first_vertex"] += vertices.starts[meshes.owners(), None]
    meshes.rows["first_triangle"] += triangles.starts[meshes.owners(), None]
    triangles.rows["material"] += materials.starts[triangles.owners()]
    for number, (name, model) in enumerate(library.models.items()):
        if name in library.labels:
            is_first_part = np.roll(model.meshes["has_next_part"], 1) == 0
            meshes.of(number)["label"][is_first_part] = library.labels[name]
        named = {"texture": (model.textures, [*textures]), "paint": (model.paints, [*PAINTS])}
        named["maps"] = named["texture"]
        for column, (names, order) in named.items():
            positions = np.array([*map(order.index, names), -1])
            materials.of(number)[column] = positions[model.materials[column]]
    maps = [rip_map(image) for image in textures.values()]
    largest = meshes.rows["vertex_count"][meshes.rows["motion"] > 0].sum(axis=1).max(initial=0)
    return PackedLibrary(
        _with_room(meshes.rows, bent),
        _with_room(vertices.rows, bent * int(largest)),
        triangles.rows,
        materials.rows,
        _paints_on(meshes.rows, materials.rows["paint"][triangles.rows["material"]]),
        np.concatenate(maps),
        np.cumsum([0, *map(len, maps[:-1])], dtype=np.int32),
        np.array([len(image) for image in textures.values()], np.int32),
        (len(meshes.rows), len(vertices.rows)),
    )
