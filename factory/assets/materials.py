"""Gives a part the library's materials: opaque, cut out or glass, and recoloured if asked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter

from framegate.factory.assets.affine import apply, compose, determinant, inverse
from framegate.factory.assets.cutouts import clipped, shows_any, trimmed
from framegate.factory.assets.images import linear_from_srgb
from framegate.factory.assets.parts import ALPHA, RGB, UV, FileMaterial, Part, Texture, uv_map
from framegate.factory.assets.textures import Role, Textures
from framegate.renderer.data.library import ONE_SIDED, REVERSED_BACK
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Map, Material, Pbr
from framegate.renderer.spec.look import PAINTS

_CLEAR, _SOLID = 0.01, 0.98  # opacities beyond which blending makes no difference
_TRANSMISSION_STEPS = 8


class Surface(NamedTuple):
    corners: Array  # as a part's, with the uvs of the stored base texture
    material: Material
    two_sided: int

    @property
    def is_opaque(self) -> bool:
        pbr = self.material.pbr or Pbr()
        return not pbr.cutoff and pbr.opacity is None


def _is_stencil(alpha: Array) -> bool:
    """Whether it is clear or solid but for soft edges between the two, as foliage is."""
    clear, solid = alpha < 26, alpha > 229
    between = ~clear & ~solid
    off_edges = between & ~maximum_filter(clear, size=9, mode="wrap")
    return bool(between.mean() < 0.2 and off_edges.sum() < 0.02 * solid.sum())


def _with(material: Material, cutoff: float = 0.0, opacity: float | None = None) -> Material:
    pbr = material.pbr or Pbr()
    return material._replace(pbr=pbr._replace(cutoff=cutoff, opacity=opacity))


def _cut_out(
    corners: Array, material: Material, alpha: Array, cutoff: float
) -> Iterator[tuple[Array, Material]]:
    """`alpha` is the stored texture's. Triangles with no hole are opaque, which is quicker."""
    solid = alpha >= np.ceil(255 * cutoff)
    holed = shows_any(corners[..., UV], ~solid) if not solid.all() else np.zeros(len(corners), bool)
    yield corners[~holed], material
    if holed.any():
        yield trimmed(corners[holed], solid), _with(material, cutoff)


def _masked(
    corners: Array, material: Material, alpha: Array, source: FileMaterial
) -> Iterator[tuple[Array, Material]]:
    """The renderer tests the texture's alpha alone, so the other two go into the cutoff."""
    margins = source.alpha * corners[..., ALPHA, None] - source.cutoff
    if (margins < 0).any():
        corners, _ = clipped(corners, margins)
    if len(corners):
        most = source.alpha * corners[..., ALPHA].max()
        yield from _cut_out(corners, material, alpha, min(source.cutoff / max(most, 1e-9), 1.0))


def _blended(
    corners: Array, material: Material, alpha: Array, source: FileMaterial
) -> Iterator[tuple[Array, Material]]:
    opacities = source.alpha * corners[..., ALPHA]
    corners, opacities = (of[opacities.max(axis=1) > _CLEAR] for of in (corners, opacities))
    glass = (opacities.min(axis=1) < _SOLID) | bool(material.pbr and material.pbr.transmission)
    if source.base_map and _is_stencil(source.base_map.picture.pixels[..., 3]):
        yield from _cut_out(corners[~glass], material, alpha, 0.5)
    else:
        if source.base_map:
            glass |= shows_any(corners[..., UV], alpha < 255 * _SOLID)
        yield corners[~glass], material
    for some, kind in _cut_out(corners[glass], material, alpha, _CLEAR):
        yield some, _with(kind, (kind.pbr or Pbr()).cutoff, source.alpha)


def _transmissions(corners: Array, source: FileMaterial) -> Array:
    """Of each triangle. A map of it is read at the triangle's middle."""
    texture = source.transmission_map
    if texture is None:
        return np.full(len(corners), source.transmission)
    a, b, c = corners[..., UV].swapaxes(0, 1)
    at, red = apply(np.array(texture.from_uv), (a + b + c) / 3), texture.picture.pixels[..., 0]
    column, row = (
        {"repeat": t % 1, "clamp": t, "mirror": 1 - abs(t % 2 - 1)}[wrap] * size
        for t, wrap, size in zip(at.T, texture.wrap, red.shape[::-1], strict=True)
    )
    shares = red[
        row.clip(0, len(red) - 1).astype(int), column.clip(0, red.shape[1] - 1).astype(int)
    ]
    steps = np.round(shares / 255 * _TRANSMISSION_STEPS)
    return np.asarray(source.transmission * steps / _TRANSMISSION_STEPS)


def _stored(part: Part, textures: Textures, recolour: str | None) -> tuple[Array, Material, Pbr]:
    """The part's corners and material as the library has them, if it were opaque."""
    source, uvs, corners = part.material, part.corners[..., UV], part.corners.copy()
    material, from_uv = Material(source.colour), np.eye(2, 3)
    if source.base_map:
        roles: tuple[Role, Role] = (
            ("grey", "grey_alpha") if recolour else ("colour", "colour_alpha")
        )
        name, from_uv = textures.bake(source.base_map, roles[source.alpha_mode != "OPAQUE"], uvs)
        material, corners[..., UV] = material._replace(texture=name), apply(from_uv, uvs)
    if recolour:
        value = corners[..., RGB].max(axis=-1, keepdims=True)
        corners[..., RGB] = value / value.max() if value.any() else 1.0
        if recolour in PAINTS:
            material = material._replace(colour=(1.0, 1.0, 1.0), paint=recolour)
        else:
            red, green, blue = linear_from_srgb(np.array([*bytes.fromhex(recolour[1:])]) / 255)
            material = material._replace(colour=(red, green, blue))

    def stored(texture: Texture | None, role: Role) -> Map | None:
        if texture is None:
            return None
        if not determinant(from_uv):
            raise ValueError(f"the material {source.name!r} scales its base texture by 0")
        name, own = textures.bake(texture, role, uvs)
        return Map(name, uv_map(compose(own, inverse(from_uv))))

    # Emission takes no paint and no vertex colour, so what has either is lit as a matt surface.
    if source.unlit and not material.paint and (corners[..., RGB] == 1).all():
        glow = Map(material.texture) if material.texture else None
        pbr = Pbr(metallic=1.0, emissive=material.colour, emission=glow)
        return corners, material._replace(colour=(0.0, 0.0, 0.0)), pbr
    pbr = Pbr(
        source.metallic,
        source.roughness,
        source.emissive,
        source.normal_scale,
        normal=stored(source.normal_map, "data"),
        metallic_roughness=stored(source.metallic_roughness_map, "data"),
        emission=stored(source.emission_map if any(source.emissive) else None, "colour"),
    )
    return corners, material, pbr


def surfaces_of(part: Part, textures: Textures, recolour: str | None) -> Iterator[Surface]:
    """All that can be seen of a part. `recolour` is a paint's name, or sRGB as #rrggbb."""
    source, sides = part.material, REVERSED_BACK if part.two_sided else ONE_SIDED
    corners, plain, pbr = _stored(part, textures, recolour)
    alpha = textures.images[plain.texture][..., 3] if plain.texture else np.full((1, 1), 255)
    transmissions = _transmissions(part.corners, source)
    for transmission in np.unique(transmissions).tolist():
        some = corners[transmissions == transmission]
        material = plain._replace(pbr=pbr._replace(transmission=transmission))
        split = {"MASK": _masked, "BLEND": _blended}.get(source.alpha_mode)
        for kept, kind in split(some, material, alpha, source) if split else [(some, material)]:
            if kind.pbr and kind.pbr.opacity is None:
                kept[..., ALPHA] = 1.0
                kind = _with(kind, kind.pbr.cutoff, 1.0 if transmission else None)
            if len(kept):
                yield Surface(kept, kind, sides)
