import numpy as np
import pytest
from model_files import HALVES, SQUARE, UVS, Gltf, Loaded, about, grid
from numpy.testing import assert_allclose

from framegate.renderer.data.library import ONE_SIDED, REVERSED_BACK

UP_Z = np.tile((0, 0, 1), (4, 1))


@pytest.mark.parametrize("name", ["model.glb", "model.gltf"])
def test_interleaved_and_quantised_attributes(load, name):
    gltf = Gltf()
    rows = np.zeros(4, [("position", "i2", 4), ("normal", "i1", 4), ("colour", "u2", 4)])
    rows["position"][:, :3], rows["normal"][:, :3] = SQUARE * (300, 200, 0), (0, -128, 0)
    rows["colour"] = (65535, 16384, 0, 65535)
    shared = {"bufferView": gltf.view(rows.tobytes(), byteStride=20), "count": 4, "type": "VEC3"}
    scaled = shared | {"normalized": True}
    mesh = gltf.mesh(
        gltf.add("accessors", componentType=5122, **shared),
        NORMAL=gltf.add("accessors", componentType=5120, byteOffset=8, **scaled),
        COLOR_0=gltf.add("accessors", componentType=5123, byteOffset=12, **scaled),
    )
    gltf.add("nodes", mesh=mesh, scale=[0.01] * 3)
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    model = load(gltf, name)
    assert_allclose(model.sizes, [(3, 2, 0)], atol=1e-6)
    assert (model.corners("normal") == (0, -1, 0)).all()
    assert_allclose(model.colour(1, 1), (1, 0.25, 0), atol=0.005)


def test_morph_targets_count_by_their_nodes_weights_and_may_be_sparse(load):
    gltf = Gltf()
    indices = {"bufferView": gltf.view(bytes([2, 3])), "componentType": 5121}
    values = {"bufferView": gltf.view(np.array([(0, 2, 0)] * 2, "f4").tobytes())}
    sparse = {"count": 2, "indices": indices, "values": values}
    target = gltf.add("accessors", componentType=5126, count=4, type="VEC3", sparse=sparse)
    gltf.card(primitive={"targets": [{"POSITION": target}]})
    gltf.json["meshes"][0]["weights"] = [0.5]
    assert_allclose(load(gltf).sizes, [(1, 2, 0)])
    gltf.json["nodes"][0]["weights"] = [1]
    assert_allclose(load(gltf).sizes, [(1, 3, 0)])


@pytest.mark.parametrize(
    ("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])]
)
@pytest.mark.parametrize("indexed", [False, True])
def test_lists_strips_and_fans_all_face_forwards(load, mode, order, indexed):
    gltf = Gltf()
    given = (SQUARE, order) if indexed else (SQUARE[order], None)
    gltf.add("nodes", mesh=gltf.mesh(*given, {"mode": mode}))
    assert_allclose(load(gltf).areas(), [(0, 0, 0.5)] * 2)


def test_nodes_compose_and_normals_stay_across_a_stretched_face(load):
    gltf, slope = Gltf(), SQUARE + SQUARE[:, [2, 2, 1]]
    gltf.card(positions=slope, NORMAL=np.tile((0, -(0.5**0.5), 0.5**0.5), (4, 1)))
    gltf.add("nodes", children=[0], scale=[1, 2, 3], rotation=about("y", 90))
    gltf.add("nodes", children=[1], matrix=np.diag([1.0, 5, 1, 1]).ravel().tolist())
    model = load(gltf)
    assert_allclose(model.sizes, [(3, 10, 1)], atol=1e-6)
    front = model.areas()[0] / np.linalg.norm(model.areas()[0])
    assert front[0] > 0
    assert_allclose(model.corners("normal")[0], [front] * 3, atol=1e-6)


@pytest.mark.parametrize("normals", [{}, {"NORMAL": UP_Z}])
def test_a_mirrored_node_keeps_its_front(load, normals):
    model = load(Gltf().card(node={"scale": [-1, 1, 1]}, **normals))
    assert_allclose(model.areas(), [(0, 0, 0.5)] * 2)
    assert (model.corners("normal") == (0, 0, 1)).all()


def test_a_mesh_with_no_normals_is_flat_shaded(load):
    model = load(Gltf().card(positions=SQUARE + [(0, 0, 0), (0, 0, 1), (0, 0, 0), (0, 0, 1)]))
    fronts = model.areas() / np.linalg.norm(model.areas(), axis=1, keepdims=True)
    assert_allclose(model.corners("normal"), np.stack([fronts] * 3, axis=1), atol=1e-6)


def test_only_the_default_scene_and_what_is_visible_in_it(load):
    gltf = Gltf().card(node={"scale": [9, 9, 9]}).card()
    gltf.card(node={"scale": [5, 5, 5], "extensions": {"KHR_node_visibility": {"visible": False}}})
    gltf.json |= {"scenes": [{"nodes": [0]}, {"nodes": [1, 2]}], "scene": 1}
    assert_allclose(load(gltf).sizes, [(1, 1, 0)])


def test_instances_are_each_placed(load):
    gltf = Gltf()
    places = {"TRANSLATION": gltf.accessor([(0, 0, 0), (2, 0, 0), (4, 0, 1)])}
    model = load(
        gltf.card(node={"extensions": {"EXT_mesh_gpu_instancing": {"attributes": places}}})
    )
    assert len(model.triangles()) == 6
    assert_allclose(model.sizes, [(5, 1, 1)])


def test_a_model_far_from_its_origin_keeps_its_detail(load):
    model = load(Gltf().card(node={"translation": [5e6, 0, 4e6], "scale": [0.123, 1, 1]}))
    assert_allclose(model.sizes, [(0.123, 1, 0)], atol=1e-6)


def test_a_face_has_one_side_unless_its_material_or_the_config_says(load):
    gltf = Gltf()
    gltf.card(gltf.material())
    assert (load(gltf).triangles()["two_sided"] == ONE_SIDED).all()
    assert (load(gltf, double_sided=True).triangles()["two_sided"] == REVERSED_BACK).all()
    gltf.json["materials"][0]["doubleSided"] = True
    assert (load(gltf).triangles()["two_sided"] == REVERSED_BACK).all()


@pytest.mark.parametrize("double_sided", [False, True])
def test_a_repeated_face_is_dropped_but_a_different_back_is_kept(load, double_sided):
    gltf = Gltf()
    red, blue = (
        gltf.material(colour=c, doubleSided=double_sided) for c in np.eye(4)[[0, 2]].tolist()
    )
    model = load(gltf.card(red).card(blue).card(blue, faces=np.fliplr(HALVES)))
    colours = model.materials["colour"][model.triangles()["material"]]
    assert_allclose(
        np.column_stack([colours, model.areas()[:, 2]]),
        [(1, 0, 0, 0.5)] * 2 + [(0, 0, 1, -0.5)] * 2,
    )
    assert (model.triangles()["two_sided"] == ONE_SIDED).all()


def _set(kind, number, **fields):
    return lambda gltf: gltf.json[kind][number].update(fields)


def _primitive(**fields):
    return lambda gltf: gltf.json["meshes"][0]["primitives"][0].update(fields)


def _doubling(gltf):
    for node in range(60):
        gltf.add("nodes", children=[node, node])


def _many_copies(gltf):
    mesh = gltf.mesh(*grid(50, 50))
    for _ in range(5000):
        gltf.add("nodes", mesh=mesh)


def _many_instances(gltf):
    places = gltf.add("accessors", componentType=5126, count=10**10, type="VEC3")
    instancing = {"attributes": {"TRANSLATION": places}}
    gltf.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": instancing}


def _optional_draco_with_no_fallback(gltf):
    _primitive(extensions={"KHR_draco_mesh_compression": {}})(gltf)
    del gltf.json["accessors"][0]["bufferView"]


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (_set("accessors", 0, count=10**11, bufferView=None), "100,000,000,000 elements of"),
        (_set("accessors", 0, count=400), "400 elements do not fit in bufferView 0"),
        (_set("accessors", 0, count=3), "an index beyond its 3 vertices"),
        (_set("accessors", 0, type="VEC2"), r"POSITION \(accessor 0\) is VEC2, not VEC3"),
        (_set("accessors", 0, count=-1), "not valid glTF at accessors.0.count"),
        (_set("accessors", 2, count=10**9), "over the limit of 250,000 triangles"),
        (_set("bufferViews", 0, byteLength=10**6), "buffer 0 is cut short"),
        (_set("nodes", 0, children=[0]), "node 0 lies on or under a cycle"),
        (_set("nodes", 0, mesh=7), "refers to mesh 7, but has 1"),
        (_set("nodes", 0, scale=[0, 0, 0]), "none of its triangles has any area"),
        (_set("nodes", 0, scale=[1e300, 1e300, 1]), "NaN or infinity"),
        (_set("nodes", 0, scale=[1000, 1, 1]), r"1e\+03 m across.*unit_m"),
        (_primitive(mode=1), "0 triangles; points and lines"),
        (_primitive(material=3), "refers to material 3"),
        (_doubling, "node 0 has two parents"),
        (_many_copies, "over the limit of 250,000 triangles"),
        (_many_instances, "over the limit of 250,000 triangles"),
        (_optional_draco_with_no_fallback, "KHR_draco_mesh_compression.*without Draco"),
        (lambda g: g.card(positions=SQUARE * np.nan), "NaN|finite"),
        (
            lambda g: g.json.update(extensionsRequired=["ACME_fur"]),
            "requires the extension ACME_fur",
        ),
        (lambda g: g.json.update(asset={"version": "1.0"}), "is glTF 1.0"),
        (lambda g: g.json.update(buffers=[{"uri": "../a.bin"}]), "outside its folder"),
        (lambda g: g.json.update(buffers=[{"uri": "%2E%2E/a.bin"}]), "outside its folder"),
        (
            lambda g: g.json.update(buffers=[{"uri": "a%20b.bin"}]),
            "needs a b.bin, which is missing",
        ),
    ],
)
def test_a_bad_or_hostile_file_is_refused_with_its_cause(load, spoil, says):
    spoil(gltf := Gltf().card(uvs=UVS))
    with pytest.raises(ValueError, match=says):
        load(gltf)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:6], "cut short"),
        (lambda data: b"<html>", "its JSON cannot be read"),
        (lambda data: b"[]", "no asset.version"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_a_file_that_is_not_whole_gltf_is_refused(tmp_path, content, says):
    path = Gltf().card().save(tmp_path / "model.glb")
    path.write_bytes(content(path.read_bytes()))
    with pytest.raises(ValueError, match=says):
        Loaded(path)


def test_a_link_out_of_the_models_folder_is_refused(tmp_path, load):
    (tmp_path / "in").mkdir()
    gltf = Gltf().card()
    (tmp_path / "data.bin").write_bytes(gltf.data)
    (tmp_path / "in/link.bin").symlink_to(tmp_path / "data.bin")
    gltf.json["buffers"] = [{"uri": "link.bin"}]
    with pytest.raises(ValueError, match="outside its folder"):
        load(gltf, "in/model.gltf")
