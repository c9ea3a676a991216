"""KITTI's stereo and flow folders, decoded by OpenCV with the devkit's formulas."""

import cv2
import numpy as np
import pytest

from framegate.factory import export, generate, load_config, open_release
from framegate.factory.exports.writers.kitti_2015 import coded_flow
from framegate.factory.exports.writers.kitti_files import in_256ths
from framegate.gate.errors import InputError
from framegate.renderer import Frame


def stored(root, kind, number, time=10):
    path = root / f"training/{kind}/{number:06d}_{time}.png"
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def flow_in(root, kind, number):
    valid, v, u = np.moveaxis(stored(root, kind, number), 2, 0)
    return (np.dstack([u, v]).astype(np.float32) - 2**15) / 64, valid > 0


def fetched(values, across, down=0):
    rows, columns = np.indices(values.shape[:2], np.float32)
    places = np.float32(columns + across), np.float32(rows + down)
    return cv2.remap(np.float32(values), *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def test_each_step_but_a_clips_last_has_a_pair_and_its_flow(driven, steps):
    root = driven("kitti-flow") / "train/KittiFlow"
    firsts = sorted(int(path.name[:6]) for path in root.glob("training/image_2/*_10.png"))
    assert firsts == [number for number in steps if number % 3 < 2]
    for number in firsts:
        flow, valid = flow_in(root, "flow_occ", number)
        assert valid.mean() > 0.99 and abs(flow - steps[number].flow)[valid].max() <= 1 / 128
        one, other = (stored(root, "image_2", number, time) for time in (10, 11))
        assert np.array_equal(other[..., ::-1], steps[number + 1].image)
        _, shows = flow_in(root, "flow_noc", number)
        along, against = (
            abs(fetched(other, *np.moveaxis(sign * flow, 2, 0)) - one)[shows].mean()
            for sign in (1, -1)
        )
        assert shows.sum() < valid.sum() and along < 0.7 * against


def test_the_next_disparity_is_what_the_next_step_has_where_the_flow_leads(driven, steps):
    root = driven("kitti-flow") / "train/KittiFlow"
    for number in (number for number in steps if number % 3 < 2):
        later, (flow, _) = (
            stored(root, "disp_noc_1", number) / 256,
            flow_in(root, "flow_occ", number),
        )
        found = fetched(steps[number + 1].disparity("right"), *np.moveaxis(flow, 2, 0))
        for part in (steps[number].instance == 0, steps[number].semantic == 26):
            assert np.median(abs(found - later)[part & (later > 0)]) < 0.02
        known = stored(root, "disp_occ_1", number) > 0
        assert known[steps[number].depth_mm > 0].mean() > 0.9


def test_disparity_leads_from_each_image_to_the_other_unless_it_is_occluded(driven, steps):
    root = driven("kitti-stereo") / "train/Kitti2015"
    for number, frame in steps.items():
        images = [stored(root, kind, number) for kind in ("image_2", "image_3")]
        assert (
            abs(stored(root, "disp_occ_0", number) / 256 - frame.disparity("right")).max() < 0.002
        )
        for side, sign in enumerate((-1, 1)):
            whole, shown = (stored(root, f"disp_{k}_{side}", number) / 256 for k in ("occ", "noc"))
            errors = abs(fetched(images[1 - side], sign * whole) - images[side]).mean(axis=2)
            assert errors[shown > 0].mean() < 0.7 * errors[whole != shown].mean()
    assert len({len(list(folder.iterdir())) for folder in root.glob("training/*")}) == 1


def test_what_16_bits_cannot_hold_is_invalid_and_does_not_wrap():
    assert in_256ths(np.array([255.99, 256, 300, np.nan, -1])).tolist() == [65533, 0, 0, 0, 0]
    flow = np.float32([[[-512, 511.98], [512, 0], [0, -513], [np.nan, np.nan]]])
    assert coded_flow(Frame(flow=flow)).tolist() == [[[0, 65535, 1], *[[0, 0, 0]] * 3]]


@pytest.mark.slow
def test_stills_give_stereo_if_their_pair_is_rectified(tmp_path):
    def stills(name, mount):
        config = load_config("lab", {"rig": {"second": mount}}, frames=4)
        return generate(config, tmp_path / name, workers=1).folder

    export(wide := stills("wide", {"left_m": -30}), "kitti-stereo", tmp_path / "out")
    due = open_release(wide, "train")
    number, pixels = due.manifest["frame"][0].as_py(), due[0].disparity("second")
    found = stored(tmp_path / "out/train/Kitti2015", "disp_occ_0", number) / 256
    assert pixels.max() > 256 and abs(found - pixels * (pixels < 256)).max() < 0.002
    with pytest.raises(InputError, match="no rectified pair"):
        export(stills("turned", {"left_m": -0.5, "yaw_deg": 2}), "kitti-stereo", tmp_path / "no")
