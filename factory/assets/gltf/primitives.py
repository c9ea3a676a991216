"""Reads a mesh's primitives as triangles, and morphs, skins and places them."""

import itertools
from typing import NamedTuple

import numpy as np

from framegate.factory.assets.affine import apply, determinant, turn_normals
from framegate.factory.assets.gltf import schema
from framegate.factory.assets.gltf.document import Document, item, refuse_compressed
from framegate.factory.assets.gltf.materials import Materials
from framegate.factory.assets.parts import FileMaterial, Part, corners_of
from framegate.renderer.frame import Array

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


class Primitive(NamedTuple):
    """Each array but `faces` has a row for each vertex that is used."""

    faces: Array
    vectors: Array  # (2, vertices, 3): positions, and normals or zeros
    targets: list[Array]  # what each morph target adds to those
    uvs: Array
    colours: Array
    joints: Array  # with no columns if it is not skinned
    weights: Array
    material: FileMaterial
    two_sided: bool


def count_triangles(gltf: schema.Gltf, primitive: schema.Primitive) -> int:
    """Without reading any data. Points and lines count as none."""
    if primitive.mode < _TRIANGLES or "POSITION" not in primitive.attributes:
        return 0
    listed = primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
    count = item(gltf.accessors, listed, "accessor").count
    return count // 3 if primitive.mode == _TRIANGLES else max(count - 2, 0)


def _faces(document: Document, primitive: schema.Primitive, vertices: int) -> Array:
    at = np.arange(count_triangles(document.gltf, primitive))
    faces = np.column_stack(
        {
            _TRIANGLES: (3 * at, 3 * at + 1, 3 * at + 2),
            _STRIP: (at, at + 1 + at % 2, at + 2 - at % 2),
            _FAN: (at + 1, at + 2, 0 * at),
        }[primitive.mode]
    )
    if primitive.indices is None:
        return faces
    faces = document.accessor(primitive.indices, "indices", "SCALAR")[faces, 0]
    if not 0 <= faces.min() <= faces.max() < vertices:
        raise ValueError(
            f"accessor {primitive.indices} has an index beyond its {vertices} vertices"
        )
    return np.asarray(faces, np.int64)


def read_primitive(
    document: Document, primitive: schema.Primitive, materials: Materials
) -> Primitive:
    position = item(document.gltf.accessors, primitive.attributes["POSITION"], "accessor")
    if position.buffer_view is None:
        refuse_compressed(primitive.extensions)
    used, faces = np.unique(_faces(document, primitive, position.count), return_inverse=True)

    def read(name: str, *types: str, among: dict[str, int] = primitive.attributes) -> Array | None:
        if name not in among:
            return None
        return np.asarray(document.accessor(among[name], name, *types, count=position.count)[used])

    def vectors(among: dict[str, int]) -> Array:
        both = np.zeros((2, len(used), 3))
        for row, name in enumerate(("POSITION", "NORMAL")):
            if name in primitive.attributes and name in among:
                both[row] = read(name, "VEC3", among=among)
        return both

    document.spend(6 * len(used) * len(primitive.targets), "its morph targets")
    material, two_sided, uvs = materials.read(
        primitive.material, lambda number: read(f"TEXCOORD_{number}", "VEC2")
    )
    colours = np.ones((len(used), 4))
    if (given := read("COLOR_0", "VEC4", "VEC3")) is not None:
        colours[:, : given.shape[1]] = given
    joints, weights = [np.zeros((len(used), 0))], [np.zeros((len(used), 0))]
    for number in itertools.count():
        which, shares = read(f"JOINTS_{number}", "VEC4"), read(f"WEIGHTS_{number}", "VEC4")
        if which is None or shares is None:
            break
        joints.append(np.where(shares > 0, which, 0))
        weights.append(shares.clip(0))
    return Primitive(
        faces.reshape(-1, 3),
        vectors(primitive.attributes),
        [vectors(target) for target in primitive.targets],
        np.zeros((len(used), 2)) if uvs is None else uvs,
        colours,
        np.hstack(joints).astype(np.int64),
        np.hstack(weights),
        material,
        two_sided,
    )


def skinning(primitive: Primitive, joints: Array) -> Array:
    """Each vertex's matrix, blended from those of the skin's joints."""
    if not 0 <= primitive.joints.min() <= primitive.joints.max() < len(joints):
        raise ValueError(f"a vertex names a joint beyond the {len(joints)} of its skin")
    weights = primitive.weights.T.copy()
    weights[0, ~weights.any(axis=0)] = 1
    pairs = zip(weights / sum(weights), primitive.joints.T, strict=True)
    return np.asarray(sum(share[:, None, None] * joints[which] for share, which in pairs))


def placed(primitive: Primitive, matrices: Array, morph_weights: Array) -> Part:
    """`matrices` is (copies, 1, 3, 4), or (1, vertices, 3, 4) for a skin."""
    positions, normals = sum(
        (weight * t for weight, t in zip(morph_weights, primitive.targets, strict=False) if weight),
        primitive.vectors,
    )
    copies, vertices = len(matrices), len(positions)
    mirrored = np.broadcast_to(determinant(matrices) < 0, (copies, vertices))
    faces = primitive.faces
    faces = np.where(mirrored[:, faces[:, :1]], faces[:, ::-1], faces)
    copy = np.arange(copies)[:, None, None]
    corners = corners_of(
        apply(matrices, positions)[copy, faces].reshape(-1, 3, 3),
        turn_normals(matrices, normals)[copy, faces].reshape(-1, 3, 3),
        primitive.uvs[faces].reshape(-1, 3, 2),
        primitive.colours[faces].reshape(-1, 3, 4),
    )
    return Part(corners, primitive.material, primitive.two_sided)
