import numpy as np
import pytest
from model_files import MIXAMO, SQUARE, Gltf, about, figure
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

from framegate.renderer.classes import KEYPOINTS


def keypoints(model, mesh=0):
    """By name, in the file's axes, from the point between the hips."""
    points = dict(zip(KEYPOINTS, model.meshes["keypoints"][mesh][:, [1, 2, 0]], strict=True))
    return {k: p - (points["left_hip"] + points["right_hip"]) / 2 for k, p in points.items()}


def test_a_skinned_mesh_follows_its_joints_by_weight_and_not_its_own_node(load):
    gltf = Gltf()
    weights = gltf.accessor([(255, 0, 0, 0)] * 2 + [(204, 51, 0, 0)] * 2, "u1", normalized=True)
    joints = gltf.accessor([(0, 1, 0, 0)] * 4, "u1")
    gltf.card(node={"skin": 0, "rotation": about("x", 90)}, JOINTS_0=joints, WEIGHTS_0=weights)
    gltf.add("skins", joints=[gltf.add("nodes"), gltf.add("nodes", translation=[0, 5, 0])])
    assert_allclose(load(gltf).sizes, [(1, 2, 0)], atol=1e-6)


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_poses_are_spread_evenly_over_an_animation(load, interpolation):
    gltf, times, heights, slopes = Gltf().card(), [1, 2, 5], [1, 3, 2], [0, 1, -0.5]
    keys = [(1, height, 1) for height in heights]
    if interpolation == "CUBICSPLINE":
        keys = [
            row for key, s in zip(keys, slopes, strict=True) for row in [(0, s, 0), key, (0, s, 0)]
        ]
    gltf.animation("Grow", 0, "scale", times, keys, interpolation)
    at = [1.5, 2.5, 3.5, 4.5]
    expected = {
        "LINEAR": np.interp(at, times, heights),
        "STEP": [1, 3, 3, 3],
        "CUBICSPLINE": CubicHermiteSpline(times, heights, slopes)(at),
    }
    assert_allclose(
        load(gltf, animations="Grow", poses=4).sizes[:, 1], expected[interpolation], 1e-6
    )


def test_a_rotation_goes_the_short_way_at_an_even_pace(load):
    gltf = Gltf().card()
    gltf.animation("Turn", 0, "rotation", [0, 1], [about("y", 0), np.negative(about("y", 160))])
    model = load(gltf, animations="*", poses=4)
    x, _, z = np.array([model.areas(mesh=n)[0] for n in range(4)]).T
    assert_allclose(np.degrees(np.arctan2(x, z)), [20, 60, 100, 140], atol=1e-3)


def test_animated_morph_weights_and_an_animation_that_holds_still(load):
    gltf = Gltf()
    targets = [{"POSITION": gltf.accessor(SQUARE * way)} for way in [(1, 0, 0), (0, 1, 0)]]
    gltf.card(primitive={"targets": targets})
    gltf.animation("Swell", 0, "weights", [0, 1], [0, 0, 1, 2])
    gltf.animation("Still", 0, "weights", [0, 1], [3, 0, 3, 0])
    sizes = load(gltf, animations=["S*"], poses=2).sizes[:, :2]
    assert_allclose(sizes, [(1.25, 1.5), (1.75, 2.5), (4, 1)])


def test_a_pose_has_the_scale_of_the_figure_at_rest_and_moves_its_keypoints(load):
    gltf, nodes = figure()
    gltf.animation("Bow", nodes["head"], "rotation", [0], [about("x", 90)])
    gltf.animation("Wave", nodes["Leftshoulder"], "rotation", [0], [about("z", 90)])
    model = load(gltf, height_m=3.6, animations=["Bow", "Wave"])
    assert_allclose(model.sizes[:, 1], [2 * 1.65, 2 * 2.1], atol=1e-5)
    bow, wave = keypoints(model, 0), keypoints(model, 1)
    assert_allclose(
        [wave["left_wrist"], wave["right_wrist"]], [(0.4, 2.1, 0), (-1.5, 1, 0)], atol=1e-5
    )
    assert wave["nose"][2] == pytest.approx(0.2, abs=1e-5)  # on the front of the head's box
    assert bow["nose"][1] == pytest.approx(2 * 0.6 - 0.2, abs=1e-5)  # and now beneath it


@pytest.mark.parametrize(
    "names",
    [
        MIXAMO,
        "head upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s}",
        "DEF-spine.006 DEF-upper_arm.{S} DEF-forearm.{S} DEF-hand.{S} "
        "DEF-thigh.{S} DEF-shin.{S} DEF-foot.{S}",
        "J_Bip_C_Head J_Bip_{S}_UpperArm J_Bip_{S}_LowerArm J_Bip_{S}_Hand "
        "J_Bip_{S}_UpperLeg J_Bip_{S}_LowerLeg J_Bip_{S}_Foot",
        "head upperarm.{s} lowerarm.{s} wrist.{s} upperleg.{s} lowerleg.{s} foot.{s}",
        "Head_06 {Side}Arm_09 {Side}ForeArm_010 {Side}Hand_011 "
        "{Side}UpLeg_2 {Side}Leg_3 {Side}Foot_4",
        "head {s}ShldrBend {s}ForearmBend {s}Hand {s}ThighBend {s}Shin {s}Foot",
        "head {Side}_shoulder {Side}_elbow {Side}_wrist {Side}_hip {Side}_knee {Side}_ankle",
    ],
    ids=["Mixamo", "Unreal", "Rigify", "VRM", "KayKit", "numbered", "Daz", "SMPL"],
)
def test_common_rigs_get_keypoints(load, names):
    model = load(figure(names)[0])
    points = keypoints(model)
    assert model.meshes["has_keypoints"].all()
    limbs = [points[name][:2] for name in KEYPOINTS[5::2]]
    left = [(0.2, 0.5), (0.5, 0.5), (0.75, 0.5), (0.1, 0), (0.1, -0.45), (0.1, -0.85)]
    assert_allclose(limbs, left, atol=1e-5)
    assert points["left_ear"][0] > points["left_eye"][0] > 0 > points["right_eye"][0]


def test_other_rigs_and_four_legged_ones_get_none(load):
    assert not load(figure("top a{s} b{s} c{s} d{s} e{s} f{s}")[0]).meshes["has_keypoints"].any()
    gltf, nodes = figure()
    for side, x in (("Left", 0.2), ("Right", -0.2)):
        gltf.json["nodes"][nodes[f"{side}shoulder"]]["translation"] = [x, 0, 0.8]
    assert not load(gltf).meshes["has_keypoints"].any()
