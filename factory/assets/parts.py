"""What the readers of model files give: triangles and materials, as the file means them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

import numpy as np

from framegate.factory.assets.affine import direction
from framegate.renderer.data.library import MAX_TRIANGLES
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import cross

# The columns of a corner. v runs down the image, and the colour is linear RGBA.
POSITION, NORMAL, UV, COLOUR = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 12)
RGB, ALPHA = slice(8, 11), 11

Wrap = Literal["repeat", "clamp", "mirror"]
Rgb = tuple[float, float, float]
UvMap = tuple[tuple[float, float, float], ...]


def uv_map(matrix: Array) -> UvMap:
    return tuple((a, b, c) for a, b, c in matrix.tolist())


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded image. It is hashed by identity, so that what is made of it is made once."""

    pixels: Array  # (rows, columns, 4) bytes, as the file has them


class Texture(NamedTuple):
    picture: Picture
    from_uv: UvMap = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    nearest: bool = False  # when magnified


class FileMaterial(NamedTuple):
    """glTF's metallic-roughness material. An OBJ's is converted to it."""

    name: str
    colour: Rgb = (1.0, 1.0, 1.0)
    alpha: float = 1.0
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    cutoff: float = 0.5
    metallic: float = 0.0
    roughness: float = 1.0
    emissive: Rgb = (0.0, 0.0, 0.0)
    normal_scale: float = 1.0
    transmission: float = 0.0
    unlit: bool = False
    base_map: Texture | None = None  # sRGB, with opacity in its alpha
    normal_map: Texture | None = None
    metallic_roughness_map: Texture | None = None
    emission_map: Texture | None = None  # sRGB
    transmission_map: Texture | None = None  # in red


class Part(NamedTuple):
    corners: Array  # (triangles, 3, 12), anticlockwise from the front
    material: FileMaterial
    two_sided: bool


class Pose(NamedTuple):
    parts: list[Part]
    keypoints: Array | None = None  # COCO's, (17, 3)


def area_vectors(positions: Array) -> Array:
    """Of triangles (n, 3, 3): along the normal, and twice as long as the area."""
    return cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])


def corners_of(positions: Array, normals: Array, uvs: Array, colours: Array) -> Array:
    """Each is (triangles, 3, columns), or broadcasts. A normal of 0 gives way to the face's."""
    corners = np.empty((len(positions), 3, 12))
    corners[..., POSITION], corners[..., NORMAL] = positions, direction(normals)
    corners[..., UV], corners[..., COLOUR] = uvs, np.clip(colours, 0, 1)
    if not (abs(corners) < 1e30).all():
        raise ValueError("it holds NaN or infinity")
    triangle, corner = np.nonzero(~corners[..., NORMAL].any(axis=-1))
    corners[triangle, corner, NORMAL] = direction(area_vectors(positions))[triangle]
    return corners


def merged(parts: Iterable[Part]) -> list[Part]:
    """One part for each material."""
    groups: dict[tuple[FileMaterial, bool], list[Array]] = {}
    for part in parts:
        groups.setdefault((part.material, part.two_sided), []).append(part.corners)
    return [Part(np.concatenate(corners), *key) for key, corners in groups.items()]


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise ValueError(
            f"it has over the limit of {MAX_TRIANGLES:,} triangles; decimate it, or `omit` parts"
        )


def matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
