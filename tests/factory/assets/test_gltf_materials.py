import numpy as np
import pytest
from model_files import BLUE, CLAMP, GREEN, MIRROR, QUARTERS, RED, REPEAT, UVS, WHITE, Gltf, encoded
from numpy.testing import assert_allclose
from PIL import Image

from framegate.renderer.data.library import (
    CUT_OUT,
    EMISSION_MAP,
    GLASS,
    METALLIC_ROUGHNESS_MAP,
    NORMAL_MAP,
)

HALF_SRGB = 0.2158  # 128 of 255, made linear


def textured(image=QUARTERS, info=None, sampler=None, material=None, **card):
    gltf = Gltf()
    texture = gltf.texture(image, **sampler or {}) | (info or {})
    return gltf.card(gltf.material(texture, **material or {}), **card)


def transformed(**transform):
    return {"extensions": {"KHR_texture_transform": transform}}


def with_alpha(alpha, colour=GREEN):
    """Clear texels are black, as most editors leave them."""
    return np.dstack([(alpha > 0)[..., None] * colour, alpha]).astype(np.uint8)


def disc(radius=0.25, side=256):
    """Its alpha has a soft edge."""
    y, x = (np.indices((side, side)) + 0.5) / side - 0.5
    return np.round(255 * np.clip((radius - np.hypot(x, y)) * side / 2 + 0.5, 0, 1))


def test_factor_texture_and_vertex_colours_multiply_in_linear_light(load):
    image, colours = np.full((4, 4, 3), 128, np.uint8), np.tile((1, 0.5, 0.25), (4, 1))
    model = load(textured(image, material={"colour": (0.5, 1, 1, 1)}, COLOR_0=colours))
    assert_allclose(model.colour(0.5, 0.5), HALF_SRGB * np.array((0.5, 0.5, 0.25)), rtol=0.02)


def test_vertex_colours_need_no_material_and_vary_across_a_face(load):
    model = load(Gltf().card(COLOR_0=UVS[:, [0, 0, 0]]))
    assert_allclose(model.colour(0.3, 0.5), [0.3] * 3, atol=1e-6)
    assert [len(model.materials), *model.materials[["pbr", "metallic"]][0]] == [1, 1, 1]


@pytest.mark.parametrize(
    ("transform", "shows"),
    [
        ({}, [RED, GREEN, BLUE, WHITE]),
        ({"offset": [0.5, 0]}, [GREEN, RED, WHITE, BLUE]),
        ({"offset": [0.1, 0.6], "scale": [0.3, 0.3]}, [BLUE] * 4),
        # The image turns clockwise.
        ({"rotation": np.pi / 2}, [BLUE, RED, WHITE, GREEN]),
        ({"rotation": np.pi / 2, "scale": [0.4, 1]}, [BLUE, BLUE, WHITE, WHITE]),
        ({"texCoord": 1}, [WHITE, BLUE, GREEN, RED]),
    ],
)
def test_texture_transforms(load, transform, shows):
    assert load(textured(info=transformed(**transform), TEXCOORD_1=1 - UVS)).quarters() == shows


def test_a_second_set_of_uvs_in_normalised_integers(load):
    gltf = Gltf()
    second = gltf.accessor(65535 * (1 - UVS), "u2", normalized=True)
    gltf.card(gltf.material(gltf.texture(QUARTERS) | {"texCoord": 1}), TEXCOORD_1=second)
    assert load(gltf).quarters() == [WHITE, BLUE, GREEN, RED]


@pytest.mark.parametrize(
    ("wrap", "greens"),
    [(REPEAT, [0, 1, 0, 1, 0, 1]), (CLAMP, [0, 0, 0, 1, 1, 1]), (MIRROR, [1, 0, 0, 1, 1, 0])],
)
def test_wrapping(load, wrap, greens):
    model = load(textured(sampler={"wrapS": wrap}, uvs=UVS * (3, 1) - (1, 0)))
    assert_allclose([model.colour((n + 0.5) / 6, 0.75)[1] for n in range(6)], greens, atol=0.01)


def test_a_clamped_edge_takes_nothing_from_the_opposite_one(load):
    model = load(textured(sampler={"wrapS": CLAMP, "wrapT": CLAMP}))
    assert_allclose([model.colour(0, 1), model.colour(1, 1)], np.eye(3)[:2], atol=1e-3)


def test_nearest_magnification_keeps_texels_square(load):
    image = np.array([[RED, GREEN, BLUE]], np.uint8)
    model = load(textured(image, sampler={"magFilter": 9728}))
    assert_allclose([model.colour(x, 0.5) for x in (0.32, 0.345, 0.68)], np.eye(3), atol=1e-3)


def test_a_large_oblong_image_is_filtered_down(load):
    stripes = np.zeros((40, 3000, 3), np.uint8)
    stripes[:20, ::2], stripes[20:, 1500:] = WHITE, BLUE
    model = load(textured(stripes), texture_side=256)
    assert [image.shape for image in model.textures.values()] == [(256, 256, 4)]
    assert_allclose(model.colour(0.3, 0.75), [HALF_SRGB] * 3, atol=0.02)
    assert model.quarters()[2:] == [(0, 0, 0), BLUE]


@pytest.mark.parametrize(
    "data",
    [
        encoded(np.full((4, 4), 128 * 257, np.uint16)),
        encoded(Image.new("L", (4, 4), 128)),
        encoded(Image.new("LA", (4, 4), (128, 0))),
        encoded(Image.new("RGB", (4, 4), (128,) * 3).quantize()),
        encoded(Image.new("RGBA", (2048, 2), (128, 128, 128, 0))),
        encoded(Image.new("RGB", (4, 4), (128,) * 3), "JPEG"),
        encoded(Image.new("RGB", (4, 4), (128,) * 3), "WEBP", lossless=True),
    ],
    ids=["16-bit", "grey", "grey and alpha", "palette", "clear and large", "JPEG", "WebP"],
)
def test_every_kind_of_image_gives_the_same_opaque_grey(load, data):
    model = load(textured(data))
    assert_allclose(model.colour(0.5, 0.5), [HALF_SRGB] * 3, atol=0.003)
    assert model.texel(0.5, 0.5)[3] == 1


def test_a_webp_image_and_a_percent_encoded_name(tmp_path, load):
    (tmp_path / "my é.webp").write_bytes(encoded(QUARTERS, "WEBP", lossless=True))
    gltf = textured()
    gltf.json["images"] = [{"uri": "my%20%C3%A9.webp"}]
    gltf.json["textures"] = [{"extensions": {"EXT_texture_webp": {"source": 0}}}]
    gltf.json["extensionsRequired"] = ["EXT_texture_webp"]
    assert load(gltf).quarters() == [RED, GREEN, BLUE, WHITE]


@pytest.mark.parametrize(
    ("gltf", "says"),
    [
        (textured(b"junk"), "embedded image 0, which is not a readable image"),
        (textured(encoded(QUARTERS)[:-40]), "embedded image 0, which is damaged"),
        (textured(encoded(Image.new("1", (9000, 9000)))), "over the limit of 67,108,864 pixels"),
        (textured(info={"texCoord": 2}), "uses TEXCOORD_2, which its mesh does not have"),
        (textured(sampler={"wrapS": CLAMP}, uvs=UVS * 1e6), "across a clamped texture"),
        (textured(material={"alphaMode": "BLEND", "colour": (1, 1, 1, 0)}), "wholly transparent"),
        (textured(material={"alphaMode": "MASK", "colour": (1, 1, 1, 0.4)}), "wholly transparent"),
    ],
)
def test_a_material_that_cannot_be_drawn_is_refused(load, gltf, says):
    with pytest.raises(ValueError, match=says):
        load(gltf)


def with_maps(second_uvs):
    gltf = Gltf()
    data = np.where(QUARTERS, 128, 0).astype(np.uint8)
    material = gltf.material(
        gltf.texture(QUARTERS) | transformed(scale=[0.3, 2], rotation=1, offset=[0.2, 0]),
        pbr={"metallicRoughnessTexture": gltf.texture(data), "roughnessFactor": 0.25},
        normalTexture=gltf.texture(data) | {"texCoord": 1, "scale": 2},
        emissiveTexture=gltf.texture(data) | transformed(offset=[0.5, 0]),
        emissiveFactor=[1, 0.5, 0],
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    return gltf.card(material, TEXCOORD_1=second_uvs)


def test_each_map_keeps_its_own_place_and_coding(load):
    model, half = load(with_maps(1 - UVS)), 128 / 255
    assert_allclose(model.texel(0.25, 0.75, METALLIC_ROUGHNESS_MAP)[:3], (half, 0, 0))
    assert_allclose(model.texel(0.25, 0.75, NORMAL_MAP)[:3], (half, half, half))
    assert_allclose(model.texel(0.25, 0.75, EMISSION_MAP)[:3] ** 2, (0, HALF_SRGB, 0), atol=0.003)
    material = model.materials[0]
    assert [material["roughness"], material["normal_scale"], *material["emissive"]] == [
        0.25,
        2,
        4,
        2,
        0,
    ]


def test_maps_on_unrelated_uvs_are_refused(load):
    with pytest.raises(ValueError, match=r"normal map .* TEXCOORD_1, which is unrelated"):
        load(with_maps(UVS[[0, 1, 3, 2]]))


def test_an_unlit_material_emits_its_base_colour(load):
    unlit = {"colour": (0.5, 1, 1, 1), "extensions": {"KHR_materials_unlit": {}}}
    model = load(textured(material=unlit))
    emitted = model.materials["emissive"][0] * model.texel(0.25, 0.75, EMISSION_MAP)[:3] ** 2
    assert_allclose([emitted, model.colour(0.25, 0.75)], [(0.5, 0, 0), (0, 0, 0)])


def test_specular_glossiness_becomes_roughness(load):
    gltf = Gltf()
    gloss = gltf.texture(np.full((2, 2, 4), 204, np.uint8))
    glossy = {"diffuseTexture": gltf.texture(QUARTERS), "specularGlossinessTexture": gloss}
    extensions = {"KHR_materials_pbrSpecularGlossiness": glossy | {"glossinessFactor": 0.5}}
    model = load(gltf.card(gltf.add("materials", extensions=extensions)))
    assert model.quarters() == [RED, GREEN, BLUE, WHITE]
    roughness = model.materials["roughness"] * model.texel(0.5, 0.5, METALLIC_ROUGHNESS_MAP)[1]
    assert_allclose([roughness, model.materials["metallic"]], [[0.6], [0]], atol=0.005)


@pytest.mark.parametrize("mode", ["MASK", "BLEND"])
def test_a_cut_out_is_trimmed_to_its_outline_and_has_no_dark_edge(load, mode):
    model = load(textured(with_alpha(disc()), material={"alphaMode": mode}))
    assert (model.triangles()["see_through"] == CUT_OUT).all()
    assert_allclose(model.sizes, [(0.5, 0.5, 0)], atol=0.01)
    assert 1 < model.areas()[:, 2].sum() / (np.pi * 0.25**2) < 1.08
    (image,) = model.textures.values()
    assert (image[..., :3] == GREEN).all()


@pytest.mark.parametrize("seed", range(6))
def test_trimming_loses_no_solid_point(load, seed):
    """With holes in any place, and uvs that are turned and repeat."""
    random = np.random.default_rng(seed)
    alpha = np.roll(disc(0.08), random.integers(256, size=2), (0, 1))
    uvs = UVS @ random.normal(size=(2, 2)) * 2 + random.normal(size=2)
    model = load(textured(with_alpha(alpha), material={"alphaMode": "MASK"}, uvs=uvs))
    shares = random.random((4000, 2))
    points = uvs[0] + shares @ (uvs[[1, 3]] - uvs[0])
    column, row = np.floor(points % 1 * 256).astype(int).T
    solid = points[alpha[row, column] == 255]
    a, b, c = (model.corners("uv")[None] - solid[:, None, None]).transpose(2, 3, 0, 1)
    turns = np.array([p[0] * q[1] - p[1] * q[0] for p, q in [(a, b), (b, c), (c, a)]])
    assert len(solid) > 10
    assert ((turns.min(axis=0) > -1e-6) | (turns.max(axis=0) < 1e-6)).any(axis=1).all()


def test_a_tree_of_many_cards_has_the_box_of_its_leaves_and_few_more_triangles(load):
    gltf, random = Gltf(), np.random.default_rng(0)
    places = random.normal(size=(3000, 3))
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.accessor(places)}}}
    leaf = gltf.material(gltf.texture(with_alpha(disc())), alphaMode="MASK")
    model = load(gltf.card(leaf, node={"extensions": instancing}))
    assert_allclose(model.sizes[0], np.ptp(places, axis=0) + (0.5, 0.5, 0), atol=0.01)
    assert (model.meshes["triangle_count"] == len(model.triangles())).all()
    assert 6000 <= len(model.triangles()) < 7000


def test_the_alpha_factor_goes_into_the_cutoff(load):
    ramp = np.tile(np.arange(256), (256, 1))
    mask = {"alphaMode": "MASK", "alphaCutoff": 0.3, "colour": (1, 1, 1, 0.5)}
    model = load(textured(with_alpha(ramp), material=mask))
    assert model.materials["cutoff"] / 255 == pytest.approx(0.6, abs=0.003)
    assert model.sizes[0, 0] == pytest.approx(1, abs=0.01)  # it repeats, so its left edge is solid


def test_vertex_alpha_cuts_a_masked_face(load):
    gltf = Gltf()
    colours = np.column_stack([np.ones((4, 3)), UVS[:, 0]])
    model = load(gltf.card(gltf.material(alphaMode="MASK", alphaCutoff=0.25), COLOR_0=colours))
    assert_allclose(model.sizes, [(0.75, 1, 0)])
    assert not model.triangles()["see_through"].any()


def test_of_a_blended_atlas_only_the_windows_are_glass(load):
    """Its quarters are solid, half clear, clear, and half clear round a hole."""
    alpha = np.array([[255, 100], [0, 100]]).repeat(64, 0).repeat(64, 1)
    alpha[90:100, 90:100] = 0
    gltf = Gltf()
    material = gltf.material(gltf.texture(with_alpha(alpha)), alphaMode="BLEND")
    for n, corner in enumerate([(0.05, 0.05), (0.55, 0.05), (0.55, 0.55), (0.05, 0.55)]):
        gltf.card(material, 0.4 * UVS + corner, {"translation": [n, 0, 0]})
    model = load(gltf)
    order = np.argsort(model.corners()[..., 0].mean(axis=1))
    assert list(model.triangles()["see_through"][order]) == [
        0,
        0,
        GLASS,
        GLASS,
        *[GLASS | CUT_OUT] * 2,
    ]
    assert model.sizes[0, 0] == 3
    assert model.texel(1.5, 0.5)[3] == pytest.approx(100 / 255)


@pytest.mark.parametrize(
    ("material", "kind", "opacity", "transmission"),
    [
        ({"alphaMode": "BLEND"}, 0, 1, 0),
        ({"colour": (1, 1, 1, 0.25)}, 0, 1, 0),
        ({"colour": (1, 1, 1, 0.25), "alphaMode": "BLEND"}, GLASS, 0.25, 0),
        (
            {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 0.75}}},
            GLASS,
            1,
            0.75,
        ),
    ],
)
def test_what_is_glass(load, material, kind, opacity, transmission):
    model = load(textured(material=material))
    assert (model.triangles()["see_through"] == kind).all()
    assert model.materials[["opacity", "transmission"]].tolist() == [(opacity, transmission)]


def test_a_transmission_map_is_read_for_each_triangle(load):
    gltf = Gltf()
    through = {"transmissionFactor": 1, "transmissionTexture": gltf.texture(QUARTERS)}
    material = gltf.material(extensions={"KHR_materials_transmission": through})
    gltf.card(material, 0.4 * UVS).card(material, 0.4 * UVS + (0.55, 0), {"translation": [1, 0, 0]})
    model = load(gltf)
    assert [model.material(x, 0.5)["transmission"] for x in (0.3, 1.3)] == [1, 0]
