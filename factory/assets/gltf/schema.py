"""The parts of glTF's JSON that are read, with the specification's types and defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

Index = Annotated[int, Field(ge=0, lt=2**40)]
Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Vec4 = tuple[float, float, float, float]
WrapCode = Literal[10497, 33071, 33648]


class Object(BaseModel):
    """An extension's object is read as a field of its owner, under the extension's name."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)

    name: str = ""
    extensions: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_extensions(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = {key: value for key, value in data.items() if value is not None}
        return given["extensions"] | given if isinstance(given.get("extensions"), dict) else given


def _extension(name: str) -> Any:
    return Field(None, alias=name)


class Buffer(Object):
    uri: str | None = None


class BufferView(Object):
    buffer: Index
    byte_offset: Index = 0
    byte_length: Index
    byte_stride: Index = 0


class SparseArray(Object):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125  # of indices


class Sparse(Object):
    count: Index
    indices: SparseArray
    values: SparseArray


class Accessor(Object):
    buffer_view: Index | None = None
    byte_offset: Index = 0
    component_type: Literal[5120, 5121, 5122, 5123, 5125, 5126]
    normalized: bool = False
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    sparse: Sparse | None = None


class Image(Object):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Object):
    mag_filter: int = 9729
    wrap_s: WrapCode = 10497
    wrap_t: WrapCode = 10497


class Texture(Object):
    sampler: Index | None = None
    source: Index | None = None
    webp: "Texture | None" = _extension("EXT_texture_webp")


class TextureTransform(Object):
    offset: Vec2 = (0.0, 0.0)
    rotation: float = 0.0
    scale: Vec2 = (1.0, 1.0)
    tex_coord: Index | None = None


class TextureInfo(Object):
    index: Index
    tex_coord: Index = 0
    scale: float = 1.0  # of a normal map
    transform: TextureTransform | None = _extension("KHR_texture_transform")


class MetallicRoughness(Object):
    base_color_factor: Vec4 = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureInfo | None = None
    metallic_factor: float = 1.0
    roughness_factor: float = 1.0
    metallic_roughness_texture: TextureInfo | None = None


class SpecularGlossiness(Object):
    diffuse_factor: Vec4 = (1.0, 1.0, 1.0, 1.0)
    diffuse_texture: TextureInfo | None = None
    specular_factor: Vec3 = (1.0, 1.0, 1.0)
    glossiness_factor: float = 1.0
    specular_glossiness_texture: TextureInfo | None = None


class EmissiveStrength(Object):
    emissive_strength: float = Field(1.0, ge=0, le=1e9)


class Transmission(Object):
    transmission_factor: float = 0.0
    transmission_texture: TextureInfo | None = None


class Material(Object):
    pbr_metallic_roughness: MetallicRoughness | None = None
    normal_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Vec3 = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = Field(0.5, ge=0)
    double_sided: bool = False
    glossy: SpecularGlossiness | None = _extension("KHR_materials_pbrSpecularGlossiness")
    strength: EmissiveStrength | None = _extension("KHR_materials_emissive_strength")
    transmission: Transmission | None = _extension("KHR_materials_transmission")
    unlit: Object | None = _extension("KHR_materials_unlit")


class Primitive(Object):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = []


class Mesh(Object):
    primitives: list[Primitive]
    weights: list[float] = []


class Instancing(Object):
    attributes: dict[str, Index] = Field(min_length=1)


class Visibility(Object):
    visible: bool = True


class Node(Object):
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    matrix: list[float] | None = Field(None, min_length=16, max_length=16)
    translation: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec4 = (0.0, 0.0, 0.0, 1.0)
    scale: Vec3 = (1.0, 1.0, 1.0)
    weights: list[float] = []
    instancing: Instancing | None = _extension("EXT_mesh_gpu_instancing")
    visibility: Visibility | None = _extension("KHR_node_visibility")


class Scene(Object):
    nodes: list[Index] = []


class Skin(Object):
    joints: list[Index] = Field(min_length=1)
    inverse_bind_matrices: Index | None = None


class Target(Object):
    node: Index | None = None
    path: str


class Channel(Object):
    sampler: Index
    target: Target


class AnimationSampler(Object):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Object):
    channels: list[Channel]
    samplers: list[AnimationSampler]


class Gltf(Object):
    extensions_required: list[str] = []
    buffers: list[Buffer] = []
    buffer_views: list[BufferView] = []
    accessors: list[Accessor] = []
    images: list[Image] = []
    samplers: list[Sampler] = []
    textures: list[Texture] = []
    materials: list[Material] = []
    meshes: list[Mesh] = []
    nodes: list[Node] = []
    scenes: list[Scene] = []
    scene: Index = 0
    skins: list[Skin] = []
    animations: list[Animation] = []
