import numpy as np
import pytest
from model_files import BLUE, GREEN, QUARTERS, RED, WHITE, Loaded, encoded
from numpy.testing import assert_allclose

from framegate.renderer.data.library import CUT_OUT, GLASS, METALLIC_ROUGHNESS_MAP, NORMAL_MAP

POINTS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
CARD = f"mtllib my card.mtl\n{POINTS}usemtl front side\nf 1/1 2/2 3/3 4/4\n"


@pytest.fixture
def load(tmp_path):
    def load(obj=CARD, mtl="", encoding="utf-8", **keys):
        (tmp_path / "maps").mkdir(exist_ok=True)
        ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
        half = 255 * (ramp < 128).astype(np.uint8)
        for name, image in {"2 by 2": QUARTERS, "ramp": ramp, "half": half}.items():
            (tmp_path / f"maps/{name}.png").write_bytes(encoded(image))
        (tmp_path / "my card.mtl").write_bytes(f"newmtl front side\n{mtl}".encode(encoding))
        (tmp_path / "card.obj").write_bytes(obj.encode(encoding))
        return Loaded(tmp_path / "card.obj", **keys)

    return load


@pytest.mark.parametrize(
    ("options", "shows"),
    [
        ("", [RED, GREEN, BLUE, WHITE]),
        ("-s 0.4 0.4 1 -blendu on", [BLUE] * 4),
        ("-o 0.5", [GREEN, RED, WHITE, BLUE]),
        ("-bm 1 -o 0 .5 0", [BLUE, WHITE, RED, GREEN]),
        ("-clamp on -o 1 0 0", [GREEN, GREEN, WHITE, WHITE]),
        ("-mm 1 0", [WHITE] * 4),
    ],
)
def test_texture_options(load, options, shows):
    assert load(mtl=f"Kd 0 0 0\nmap_Kd {options} maps\\2 by 2.png").quarters() == shows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_byte_order_marks_line_ends_comments_and_negative_indices(load, encoding):
    obj = CARD.replace("f 1/1 2/2 3/3 4/4", "# é\nf\t-4/-4 -3/-3 \\\n -2/-2 -1/-1 # a face")
    model = load(obj.replace("\n", "\r\n"), "map_Kd maps/2 by 2.png\r\n", encoding)
    assert model.quarters() == [RED, GREEN, BLUE, WHITE]


def test_utf_16_is_refused_as_that(load):
    with pytest.raises(ValueError, match="must be UTF-8 text"):
        load(encoding="utf-16")


def test_a_path_on_its_authors_disk_is_looked_for_beside_the_model(tmp_path, load):
    (tmp_path / "paint.png").write_bytes(encoded(QUARTERS))
    assert load(mtl="map_Kd C:\\Users\\me\\paint.png").quarters()[0] == RED


@pytest.mark.parametrize("start", range(8))
@pytest.mark.parametrize("way", [1, -1])
def test_a_concave_polygon_is_covered_once(load, start, way):
    outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    order = np.roll(np.arange(1, 9), start)[::way]
    model = load("".join(f"v {x} {y} 0\n" for x, y in outline) + "f " + " ".join(map(str, order)))
    assert (way * model.areas()[:, 2] > 0).all()
    assert model.areas()[:, 2].sum() == 7 * way


def test_a_quad_that_is_given_for_each_side_is_kept_once(load):
    assert len(load(f"{POINTS}f 1 2 3 4\nf 4 3 2 1").triangles()) == 2


@pytest.mark.parametrize(("groups", "normals"), [(("off", "off"), 2), ((1, 1), 3), ((1, 2), 2)])
def test_smoothing_groups(load, groups, normals):
    roof = "v 0 0 0\nv 1 0 1\nv 1 1 1\nv 2 0 0\ns {}\nf 1 2 3\ns {}\nf 2 4 3\n".format(*groups)
    assert len(np.unique(load(roof).corners("normal").reshape(-1, 3), axis=0)) == normals


def test_given_normals_are_kept(load):
    assert (load(f"{POINTS}vn 0 2 0\nf 1//1 2//1 3//1").corners("normal") == (0, 1, 0)).all()


@pytest.mark.parametrize("colour", ["1 0.502 0", "255 128 0"])
def test_vertex_colours_are_srgb(load, colour):
    model = load("".join(f"v {p} 0 {colour}\n" for p in ("0 0", "1 0", "0 1")) + "f 1 2 3")
    assert_allclose(model.colour(0.2, 0.2), (1, 0.216, 0), atol=0.003)


@pytest.mark.parametrize(
    ("mtl", "field", "value"),
    [
        ("Kd 0.5 0.25 0", "colour", (0.5, 0.25, 0)),
        ("Ke 2 1 0", "emissive", (2, 1, 0)),
        ("Ns 30", "roughness", 0.5),
        ("Ns 30\nPr 0.25", "roughness", 0.25),
        ("Pm 0.5", "metallic", 0.5),
        ("d 0.25", "opacity", 0.25),
        ("Tr 0.25", "opacity", 0.75),
        ("Tr 1", "opacity", 1),
        ("norm -bm 0.5 maps/2 by 2.png", "normal_scale", 0.5),
    ],
)
def test_material_statements(load, mtl, field, value):
    model = load(mtl=mtl)
    assert_allclose(model.materials[field][0], value)
    assert (model.triangles()["see_through"] == GLASS * (model.materials["opacity"] < 1)).all()


def test_an_opacity_map_cuts_out_the_colour_map(load):
    model = load(mtl="map_Kd -clamp on maps/2 by 2.png\nmap_d -clamp on maps/half.png")
    assert (model.triangles()["see_through"] == CUT_OUT).all()
    assert_allclose(model.sizes, [(0.5, 1, 0)], atol=0.01)
    assert_allclose(model.colour(0.25, 0.25), (0, 0, 1))


def test_roughness_metal_and_bump_maps(load):
    model = load(mtl="map_Pr maps/ramp.png\nmap_Pm maps/half.png\nbump maps/ramp.png")
    assert_allclose(model.texel(0.25, 0.5, METALLIC_ROUGHNESS_MAP)[1:3], (0.25, 1), atol=0.01)
    x, y, z, _ = 2 * model.texel(0.25, 0.5, NORMAL_MAP) - 1
    assert_allclose([x, y, z], (-0.01, 0, 1), atol=0.005)  # it rises to the right


def test_objects_and_groups_can_be_left_out(load):
    obj = f"{POINTS}v 5 5 0\no body\nf 1 2 3\ng flag pole\nf 3 5 4\ng rest\nf 1 3 4"
    assert_allclose(load(obj, omit="pole").areas()[:, 2], [0.5, 0.5])


@pytest.mark.parametrize(
    ("obj", "mtl", "says"),
    [
        (f"{POINTS}f 1 2 9", "", "at line 9, a face names v 9, but there are 4"),
        (f"{POINTS}f 1 2 x", "", "at line 9, 'x' is no corner"),
        ("v 0 nan 0", "", "at line 1, '0 nan 0' is not 3 or more finite numbers"),
        (CARD, "map_Kd -s 2 2 gone.png", "'front side', it needs gone.png, which is missing"),
        (CARD, "map_Kd ../paint.png", "outside its folder"),
        (CARD, "Kd spectral a.rfl", "'front side', 'spectral a.rfl' is not"),
        (CARD, "map_Kd -s 2 maps/ramp.png\nmap_d maps/half.png", "differ in -s"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, obj, mtl, says):
    with pytest.raises(ValueError, match=says):
        load(obj, mtl)
