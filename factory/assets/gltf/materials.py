"""Reads glTF's materials, and brings all the maps of each onto one set of uvs."""

from collections.abc import Callable

import numpy as np

from framegate.factory.assets.affine import apply, compose, determinant, inverse
from framegate.factory.assets.gltf import schema
from framegate.factory.assets.gltf.document import Document, item, refuse_compressed
from framegate.factory.assets.images import decode
from framegate.factory.assets.parts import FileMaterial, Picture, Rgb, Texture, Wrap, uv_map
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_SAME_UV = 5e-4  # half a texel of the largest texture


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _rgb(values: tuple[float, ...], times: float = 1.0) -> Rgb:
    red, green, blue = (max(value, 0.0) * times for value in values[:3])
    return red, green, blue


def _transform(transform: schema.TextureTransform | None) -> Array:
    if transform is None:
        return np.eye(2, 3)
    sin, cos = sin_cos(transform.rotation * (180 / np.pi))
    return np.column_stack(
        [np.array([(cos, sin), (-sin, cos)]) * transform.scale, transform.offset]
    )


def _fitted(source: Array, target: Array) -> Array | None:
    """The affine map from one set of uvs (n, 2) to another, if there is one."""
    if (source == target).all():
        return np.eye(2, 3)
    offsets = source - source[0]
    far = int(abs(offsets).max(axis=1).argmax())
    wide = int(abs(offsets[:, 0] * offsets[far, 1] - offsets[:, 1] * offsets[far, 0]).argmax())
    one, other = (np.column_stack([s[far] - s[0], s[wide] - s[0], s[0]]) for s in (source, target))
    if not determinant(one):
        return None
    fitted = compose(other, inverse(one))
    return fitted if abs(apply(fitted, source) - target).max() < _SAME_UV else None


class _UvSets:
    """A vertex has one pair of uvs: those of the first map that is read."""

    def __init__(self, read: Callable[[int], Array | None], material: str) -> None:
        self.uvs: Array | None = None
        self._read, self._material, self._first = read, material, 0

    def map_to(self, number: int, what: str) -> Array:
        uvs = self._read(number)
        about = f"the {what} of the material {self._material!r} uses TEXCOORD_{number}"
        if uvs is None:
            raise ValueError(f"{about}, which its mesh does not have")
        if self.uvs is None:
            self.uvs, self._first = uvs, number
        fitted = _fitted(self.uvs, uvs)
        if fitted is None:
            raise ValueError(
                f"{about}, which is unrelated to the TEXCOORD_{self._first} of its other maps; "
                "bake its maps onto one set of uvs"
            )
        return fitted


class Materials:
    def __init__(self, document: Document, side: int) -> None:
        self._document, self._side = document, side
        self._pictures: dict[tuple[int, bool], Picture] = {}
        self._roughness: dict[tuple[Picture, float], Picture] = {}

    def _texture(
        self, info: schema.TextureInfo | None, sets: _UvSets, what: str, opacity: bool = False
    ) -> Texture | None:
        if info is None:
            return None
        gltf = self._document.gltf
        texture = item(gltf.textures, info.index, "texture")
        source = (texture.webp or texture).source
        if source is None:
            refuse_compressed(texture.extensions)
            raise ValueError(f"texture {info.index} has no image")
        if (source, opacity) not in self._pictures:
            picture = decode(*self._document.image(source), self._side, opacity=opacity)
            self._pictures[source, opacity] = picture
        sampler = schema.Sampler.model_validate({})
        if texture.sampler is not None:
            sampler = item(gltf.samplers, texture.sampler, "sampler")
        number = info.transform.tex_coord if info.transform else None
        own_uvs = sets.map_to(info.tex_coord if number is None else number, what)
        return Texture(
            self._pictures[source, opacity],
            uv_map(compose(_transform(info.transform), own_uvs)),
            (_WRAPS[sampler.wrap_s], _WRAPS[sampler.wrap_t]),
            sampler.mag_filter == _NEAREST,
        )

    def _metallic(
        self, plain: FileMaterial, pbr: schema.MetallicRoughness, sets: _UvSets
    ) -> FileMaterial:
        opacity = plain.alpha_mode != "OPAQUE"
        plain = plain._replace(
            colour=_rgb(pbr.base_color_factor),
            alpha=_share(pbr.base_color_factor[3]),
            base_map=self._texture(pbr.base_color_texture, sets, "base colour", opacity),
        )
        if plain.unlit:
            return plain
        return plain._replace(
            metallic=_share(pbr.metallic_factor),
            roughness=_share(pbr.roughness_factor),
            metallic_roughness_map=self._texture(pbr.metallic_roughness_texture, sets, "roughness"),
        )

    def _glossy(
        self, plain: FileMaterial, glossy: schema.SpecularGlossiness, sets: _UvSets
    ) -> FileMaterial:
        """The nearest metallic-roughness material: a metal only if its factors alone say so."""
        base = self._texture(glossy.diffuse_texture, sets, "diffuse", plain.alpha_mode != "OPAQUE")
        gloss = self._texture(glossy.specular_glossiness_texture, sets, "glossiness")
        factor = _share(glossy.glossiness_factor)
        metal = not gloss and max(glossy.specular_factor) > 2 * max(0.1, *glossy.diffuse_factor[:3])
        if gloss:
            if (key := (gloss.picture, factor)) not in self._roughness:
                rough = np.floor(255.5 - factor * gloss.picture.pixels[..., 3]).astype(np.uint8)
                self._roughness[key] = Picture(np.dstack([rough] * 4))
            gloss = gloss._replace(picture=self._roughness[key])
        return plain._replace(
            colour=_rgb(glossy.specular_factor if metal else glossy.diffuse_factor),
            alpha=_share(glossy.diffuse_factor[3]),
            metallic=float(metal),
            roughness=1.0 if gloss else 1 - factor,
            base_map=base,
            metallic_roughness_map=gloss,
        )

    def read(
        self, index: int | None, read_uvs: Callable[[int], Array | None]
    ) -> tuple[FileMaterial, bool, Array | None]:
        """A primitive's material, whether it is double-sided, and the uvs that its maps use."""
        if index is None:
            return FileMaterial("default", metallic=1.0), False, None
        given = item(self._document.gltf.materials, index, "material")
        material = FileMaterial(
            given.name or f"material_{index}",
            alpha_mode=given.alpha_mode,
            cutoff=given.alpha_cutoff,
            unlit=given.unlit is not None,
        )
        sets = _UvSets(read_uvs, material.name)
        if given.glossy:
            material = self._glossy(material, given.glossy, sets)
        else:
            pbr = given.pbr_metallic_roughness or schema.MetallicRoughness()
            material = self._metallic(material, pbr, sets)
        if not material.unlit:
            strength = given.strength.emissive_strength if given.strength else 1.0
            through = given.transmission or schema.Transmission()
            material = material._replace(
                emissive=_rgb(given.emissive_factor, strength),
                emission_map=self._texture(given.emissive_texture, sets, "emission"),
                normal_scale=given.normal_texture.scale if given.normal_texture else 1.0,
                normal_map=self._texture(given.normal_texture, sets, "normal map"),
                transmission=_share(through.transmission_factor),
                transmission_map=self._texture(through.transmission_texture, sets, "transmission"),
            )
        return material, given.double_sided, sets.uvs
