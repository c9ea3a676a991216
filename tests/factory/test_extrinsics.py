"""A rig is rendered where its calibration files say, by arithmetic of the tests' own."""

import json
import shutil

import cv2
import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation

from framegate.factory import load_config
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.clips.ego import sensor_pose
from framegate.renderer.data.scene import EGO

inv = np.linalg.inv
K = np.array([[500.0, 0, 319.5], [0, 500, 239.5], [0, 0, 1]])
KALIBR = {"camera_model": "pinhole", "intrinsics": [500, 500, 320, 240], "resolution": [640, 480]}


def matrix(rotation, translation):
    return np.block([[np.reshape(rotation, (3, 3)), np.reshape(translation, (3, 1))], [0, 0, 0, 1]])


def turned(vector, translation):
    return matrix(Rotation.from_rotvec(vector).as_matrix(), translation)


A, B = turned([0.1, -2.2, 0.3], [-0.3, 0.02, 0.1]), turned([0.02, 0.4, -1], [0.2, -0.1, 0.05])


@pytest.fixture
def files(test_data):
    return test_data / "calibrations"


def rig_of(main, own, kind="camera", **keys):
    """Each is a file and a name, and perhaps more keys."""
    main, own = ({"file": str(f), "name": n} | dict(*more) for f, n, *more in (main, own))
    camera = {"calibration": main, "width": 96, "pitch_deg": 4, "height_m": 2}
    return load_config("street", {"camera": camera, "rig.own": {kind: {"calibration": own}} | keys})


def main_from_own(config):
    """As the renderer mounts it."""
    mount, main, ego = config.rig["own"], turned([1, 2, 3], [4, 5, 6]), np.zeros(1, EGO)
    drawn = np.array(
        [tuple(draw.low for draw in mount.draws().values())], [(k, "f4") for k in mount.draws()]
    )
    kind = {"on_vehicle": mount.is_on_vehicle_axes, "is_camera": not mount.lidar}
    return inv(main) @ sensor_pose(main, ego[0], drawn[0], **kind)


def assert_placed(config, expected):
    np.testing.assert_allclose(main_from_own(config), expected, atol=3e-6)


def kitti_lines(path):
    pairs = (line.split(":", 1) for line in path.read_text().splitlines() if line)
    return {key: np.array(text.split(), float) for key, text in pairs if key != "calib_time"}


def rectified_from_raw(lines, projection, rotation):
    p = lines[projection].reshape(3, 4)
    return matrix(lines[rotation], inv(p[:, :3]) @ p[:, 3])


def test_kalibr_on_an_imu(files):
    path = files / "kalibr_equidistant_tumvi.yaml"
    chain = YAML(typ="safe").load(path.read_text().partition("\n")[2])
    expected = chain["cam0"]["T_cam_imu"] @ inv(chain["cam1"]["T_cam_imu"])
    config = rig_of((path, "cam0"), (path, "cam1"))
    assert_placed(config, expected)
    assert config.rig["own"].camera.width == 96
    assert config.rig["own"].camera.fx_px == pytest.approx(190.44237 * 96 / 512)


@pytest.mark.parametrize(
    ("key", "matrices", "expected"),
    [
        ("T_cn_cnm1", [None, A, B], inv(B @ A)),
        ("T_imu_cam", [A, np.eye(4), B], inv(A) @ B),
        (
            "T_imu_cam",
            [np.eye(4), A, turned([-np.pi / 2, 0, 0], [0, 0, 1]) @ turned([0, 0, 1], [0] * 3)],
            None,
        ),
    ],
    ids=["chain", "imu", "straight down"],
)
def test_kalibr(tmp_path, key, matrices, expected):
    chain = {
        f"cam{n}": KALIBR | ({} if m is None else {key: m.tolist()}) for n, m in enumerate(matrices)
    }
    (path := tmp_path / "chain.yaml").write_text(json.dumps(chain))
    assert_placed(rig_of((path, 0), (path, 2)), matrices[2] if expected is None else expected)


def test_basalt(files):
    path = files / "basalt_double_sphere.json"
    first, second = (
        matrix(
            Rotation.from_quat([t[f"q{k}"] for k in "xyzw"]).as_matrix(),
            [t[f"p{k}"] for k in "xyz"],
        )
        for t in json.loads(path.read_text())["value0"]["T_imu_cam"]
    )
    assert_placed(rig_of((path, "cam1"), (path, "cam0")), inv(second) @ first)


def test_kitti_raw(files, tmp_path):
    lines = kitti_lines(path := files / "kitti_calib_cam_to_cam.txt")
    second, third = (matrix(lines[f"R_0{n}"], lines[f"T_0{n}"]) for n in (2, 3))
    assert_placed(rig_of((path, "K_02"), (path, "K_03")), second @ inv(third))
    r, t = (" ".join(map(str, part.ravel())) for part in (A[:3, :3], A[:3, 3]))
    (lidar := tmp_path / "calib_velo_to_cam.txt").write_text(f"R: {r}\nT: {t}\ndelta_f: 0 0\n")
    expected = rectified_from_raw(lines, "P_rect_02", "R_rect_00") @ A
    assert_placed(rig_of((path, "P_rect_02"), (lidar, None), "lidar"), expected)


def test_a_kitti_rig_is_rendered_as_its_file_has_it(files, tmp_path):
    lines = kitti_lines(path := files / "kitti_object_000000.txt")
    shutil.copy(path, tmp_path / "c.txt")
    (tmp_path / "rig.yaml").write_text(
        "extends: drive\nclip: null\nlabels: {flow: false}\n"
        "camera: {calibration: {file: c.txt, name: P2, size: [1224, 370]}, width: 204}\n"
        "rig:\n  right: {camera: {calibration: {name: P3}}}\n"
        "  lidar: {firings: 16, calibration: {file: c.txt}}"
    )
    frame = StreetRenderer(load_config(tmp_path / "rig.yaml").program).render(Seeds(1, 2, 3))
    left, right = (rectified_from_raw(lines, name, "R0_rect") for name in ("P2", "P3"))
    expected = left @ np.vstack([lines["Tr_velo_to_cam"].reshape(3, 4), [0, 0, 0, 1]])
    rendered = inv(frame.camera.world_from_camera) @ frame.rig["lidar"].world_from_sensor
    np.testing.assert_allclose(rendered, expected, atol=3e-6)
    baseline_mm = 1000 * (left - right)[0, 3]
    due = lines["P2"][0] / 6 * baseline_mm / frame.depth_mm[-1]
    np.testing.assert_allclose(frame.disparity("right")[-1], due, rtol=1e-5)


def test_nuscenes(files):
    path = files / "nuscenes_calibrated_sensor.json"
    rows, size = json.loads(path.read_text())[5:12], {"size": [1600, 900]}
    lidar, front, *others = (
        (
            row["token"],
            matrix(
                Rotation.from_quat(np.roll(row["rotation"], -1)).as_matrix(), row["translation"]
            ),
        )
        for row in rows
    )
    for kind, (token, pose) in [("lidar", lidar), ("camera", others[0]), ("camera", others[-1])]:
        assert_placed(rig_of((path, front[0], size), (path, token), kind), inv(front[1]) @ pose)
    with pytest.raises(InputError, match=r"rig\.own\.lidar\.calibration.*give a token"):
        rig_of((path, front[0], size), (path, "LIDAR_TOP"), "lidar")


def test_woodscape(files, tmp_path):
    document = json.loads((path := files / "woodscape_front.json").read_text())
    placed = document["extrinsic"]
    front = matrix(Rotation.from_quat(placed["quaternion"]).as_matrix(), placed["translation"])
    assert front[0, 2] > 0.9  # it looks ahead
    rear = turned([0, 0, 3], [3, 0, 0.2]) @ front
    placed["quaternion"] = Rotation.from_matrix(rear[:3, :3]).as_quat().tolist()
    placed["translation"] = rear[:3, 3].tolist()
    (other := tmp_path / "rear.json").write_text(json.dumps(document))
    assert_placed(rig_of((path, None), (other, None)), inv(front) @ rear)


def write_opencv(path, **matrices):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in matrices.items():
        storage.write(name, np.array(value, float))
    storage.release()
    return path


def test_opencv_stereo_needs_its_unit(tmp_path):
    pair = {"M1": K, "D1": np.zeros(5), "M2": K, "D2": np.zeros(5), "size": [640, 480]}
    path = write_opencv(tmp_path / "intrinsics.yml", **pair)
    with pytest.raises(InputError, match="does not say where this camera is; place it with"):
        rig_of((path, "M1"), (path, "M2"))
    assert rig_of((path, "M1"), (path, "M2"), left_m=-0.2).rig["own"].left_m.low == -0.2
    write_opencv(tmp_path / "extrinsics.yml", R=A[:3, :3], T=1000 * A[:3, 3])
    with pytest.raises(InputError, match="does not state its unit of length; add unit_m"):
        rig_of((path, "M1"), (path, "M2"))
    assert_placed(rig_of((path, "M1"), (path, "M2", {"unit_m": 0.001})), inv(A))
    path = write_opencv(tmp_path / "pair.xml", **pair, R=2 * A[:3, :3], T=A[:3, 3])
    with pytest.raises(InputError, match="no rotation"):
        rig_of((path, "M1"), (path, "M2", {"unit_m": 1}))


def test_a_ros_pair(tmp_path):
    between, flat = turned([0.01, 0.03, -0.02], [-0.12, 0.004, 0.002]), np.zeros(5)
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        K, flat, K, flat, (640, 480), between[:3, :3], between[:3, 3:]
    )
    left, right = (
        write_opencv(tmp_path / name, K=K, D=flat, R=r, P=p, size=[640, 480])
        for name, r, p in (("left.yaml", r1, p1), ("right.yaml", r2, p2))
    )
    assert_placed(rig_of((left, None), (right, None)), inv(between))
    baseline = matrix(np.eye(3), [np.linalg.norm(between[:3, 3]), 0, 0])
    assert_placed(rig_of((left, "rectified"), (right, "rectified")), baseline)
    with pytest.raises(InputError, match="in the main camera's own place"):
        rig_of((left, None), (shutil.copy(left, right), None))


def test_a_colmap_rig(tmp_path):
    (path := tmp_path / "cameras.txt").write_text(
        "".join(f"{n} PINHOLE 640 480 500 500 320 240\n" for n in (1, 2, 3))
    )
    values = *np.roll(Rotation.from_matrix(A[:3, :3]).as_quat(), 1), *A[:3, 3] / 2
    (tmp_path / "rigs.txt").write_text(
        f"# Rig calib list\n1 3 CAMERA 1 CAMERA 3 0 CAMERA 2 1 {' '.join(map(str, values))}\n"
    )
    assert_placed(rig_of((path, 1), (path, 2, {"unit_m": 2})), inv(A))
    with pytest.raises(InputError, match="does not say where this camera is"):
        rig_of((path, 1), (path, 3, {"unit_m": 2}))


def test_files_that_share_no_frame_place_nothing(files):
    kalibr, basalt = files / "kalibr_equidistant_tumvi.yaml", files / "basalt_double_sphere.json"
    with pytest.raises(InputError, match="does not say where this camera is from the main camera"):
        rig_of((kalibr, 0), (basalt, 1))
    with pytest.raises(InputError, match=r"give camera\.calibration too"):
        load_config("drive", {"rig.right.camera.calibration": {"file": str(basalt), "name": 1}})
    with pytest.raises(InputError, match="holds no lidar"):
        rig_of((kalibr, 0), (kalibr, None), "lidar")
