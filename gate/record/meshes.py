"""A library's meshes as a record numbers them, gathered with none of the renderer's code."""

import functools
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.spec.look import PAINTS


class Meshes(NamedTuple):
    """The models' arrays end to end, with indices that count through them all."""

    rows: Array
    vertices: Array
    triangles: Array  # but for their corners, which count from their level's first vertex
    materials: Array  # a paint is a position in `PAINTS`, and a texture one in the library's
    paints: Array  # by mesh and paint: whether it has it
    first: dict[str, int]  # by model


def _end_to_end(parts: list[Array]) -> Array:
    return np.frombuffer(bytearray().join(part.data for part in parts), parts[0].dtype)


@functools.lru_cache(maxsize=2)
def meshes_of(library: Library) -> Meshes:
    models, textures = library.models.values(), list(library.textures)
    rows, vertices, triangles, materials = (
        _end_to_end([m[part] for m in models]) for part in range(4)
    )
    first, before = {}, np.zeros(4, int)
    for name, model in library.models.items():
        first[name], after = int(before[0]), before + [len(part) for part in model[:4]]
        rows["first_vertex"][before[0] : after[0]] += before[1]
        rows["first_triangle"][before[0] : after[0]] += before[2]
        if name in library.labels:
            is_later_part = np.append(0, model.meshes["has_next_part"][:-1])
            rows["label"][before[0] + np.flatnonzero(is_later_part == 0)] = library.labels[name]
        triangles["material"][before[2] : after[2]] += before[3]
        for material in materials[before[3] : after[3]]:
            if material["paint"] >= 0:
                material["paint"] = list(PAINTS).index(model.paints[material["paint"]])
            if material["texture"] >= 0:
                material["texture"] = textures.index(model.textures[material["texture"]])
            for kind in np.flatnonzero(material["maps"] >= 0):
                material["maps"][kind] = textures.index(model.textures[material["maps"][kind]])
        before = after
    paints = np.zeros((len(rows), len(PAINTS)), bool)
    on_triangle = materials["paint"][triangles["material"]]
    for own, starts, counts in zip(
        paints, rows["first_triangle"], rows["triangle_count"], strict=True
    ):
        used = np.concatenate([on_triangle[s : s + n] for s, n in zip(starts, counts, strict=True)])
        own[used[used >= 0]] = True
    return Meshes(rows, vertices, triangles, materials, paints, first)
