"""Each form that people store a thing in reads as the thing."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from framegate.gate.errors import InputError

IDS = np.zeros((40, 60), np.uint8)
IDS[5:20, 4:30], IDS[12:36, 25:50] = 1, 2
IMAGE = {"image": {"files": "{frame}.png"}}


@pytest.fixture
def read(check, tmp_path):
    """The first frame, and the check, of a folder with one picture of two boards."""
    Image.fromarray(IDS * 100).save(tmp_path / "007.png")

    def run(layout):
        found = check(IMAGE | layout)
        return found.folder.read(found.entries[0]), found

    return run


def test_flow_in_a_flo_file_and_in_kittis_png(read, tmp_path):
    flow = np.float32(np.random.default_rng(0).integers(-640, 640, (40, 60, 2)) / 64)
    cv2.writeOpticalFlow(str(tmp_path / "007.flo"), flow)
    assert np.array_equal(read({"flow": {"files": "{frame}.flo"}})[0].flow, flow)
    cv2.imwrite(
        tmp_path / "007.flow.png", np.uint16(np.dstack([IDS > 0, flow[..., ::-1] * 64 + 2**15]))
    )
    coded = {"zero": 2**15, "unit_px": 1 / 64, "valid": {"channel": "B", "value": 1}}
    found = read({"flow": {"files": "{frame}.flow.png"} | coded})[0].flow
    assert np.array_equal(found, np.where(IDS[..., None], flow, np.nan), equal_nan=True)


def test_normals_in_a_colour_pfm(read, tmp_path):
    normal = np.float32(np.eye(3)[IDS])
    cv2.imwrite(tmp_path / "007.pfm", normal[..., ::-1])
    frame, _ = read({"normal": {"files": "{frame}.pfm", "axes": "opengl"}})
    assert np.array_equal(frame.normal, normal * [127, -127, -127])


def test_ids_and_classes_as_floats_and_strings(read, tmp_path):
    np.save(tmp_path / "007.npy", np.where(IDS, IDS, np.finfo("f4").max).astype("f4"))
    (tmp_path / "007.txt").write_text(
        "0.0 0.2833333 0.3125 0.4333333 0.375\ncart 0.625 0.6 0.4166667 0.6 0.9"
    )
    classes = {"1.0": 7, 2.0: "cart", 3.4028235e38: "sky"}
    boxes = {"files": "{frame}.txt", "format": "yolo", "names": [7]}
    maps = {
        "instance": {"files": "{frame}.npy"},
        "semantic": {"files": "{frame}.npy", "classes": classes},
    }
    frame, found = read(maps | {"boxes": boxes})
    assert np.array_equal(frame.instance, IDS) and found.passed >= {"label", "ids"}


def test_a_mask_for_each_object_may_overlap_another(read, tmp_path):
    whole = np.zeros((2, 40, 60), np.uint8)
    whole[0, 5:20, 4:30] = whole[1, 12:36, 25:50] = 255
    for number, mask in enumerate(whole):
        Image.fromarray(mask).save(tmp_path / f"7_{number}.bmp")
    rows = [{"bbox_visib": box, "px_count_visib": 9} for box in ([4, 5, 26, 15], [25, 12, 25, 24])]
    (tmp_path / "boxes.json").write_text(json.dumps({"7": rows}))
    boxes = {"files": "boxes.json", "format": "bop", "key": "{frame}"}
    frame, found = read({"instance": {"files": "{frame}_{object}.bmp"}, "boxes": boxes})
    assert np.array_equal(frame.instance, np.where(whole[0], 1, IDS)) and "label" in found.passed


def coco(polygon, box):
    row = {"image_id": "1", "category_id": 1.0, "bbox": box, "segmentation": [polygon]}
    return {
        "images": [{"id": 1, "file_name": "007.png"}],
        "annotations": [row],
        "categories": [{"id": "1", "name": "a"}],
    }


@pytest.mark.parametrize("seed", range(4))
def test_a_polygon_covers_what_pycocotools_says(read, tmp_path, seed):
    corners = np.random.default_rng(seed).uniform(0, [60, 40], (7, 2))
    polygon, box = corners.ravel().tolist(), [*corners.min(axis=0), *np.ptp(corners, axis=0)]
    (tmp_path / "coco.json").write_text(json.dumps(coco(polygon, box)))
    layout = {"boxes": {"files": "coco.json", "format": "coco", "masks": True}}
    frame, found = read(layout)
    theirs = coco_masks.decode(coco_masks.frPyObjects([polygon], 40, 60))[..., 0]
    # It rounds the corners to fifths of a pixel, which moves a side by up to a tenth.
    perimeter = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).sum()
    assert np.sum(frame.instance != theirs) < 0.1 * perimeter and "label" in found.passed
    (tmp_path / "coco.json").write_text(json.dumps(coco(polygon, [box[0] + 3, *box[1:]])))
    assert "label" in read(layout)[1].failed


@pytest.mark.parametrize(
    ("row", "keys"),
    [
        ("0.5 0.5 0.5 0.5", {}),
        ("0.25 0.25 0.75 0.25 0.75 0.75 0.25 0.75", {}),
        ("0.5 0.5 0.5 0.5 0.4 0.4 2 0 0 0", {}),
        ("0.5 0.5 0.5 0.5 0.4 0.4 2.000000", {}),
        ("0.5 0.5 0.5 0.5 0.4 0.4 0.6 0.6", {"keypoints": True}),
    ],
)
def test_yolos_box_segment_and_pose_rows(read, tmp_path, row, keys):
    (tmp_path / "007.txt").write_text(f"0 {row}\r\n")
    frame, _ = read({"boxes": {"files": "{frame}.txt", "format": "yolo"} | keys})
    assert frame.objects["box"].tolist() == [[15, 10, 45, 30]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# time x y z qx qy qz qw\n" + "0 0 0 0 0 0 0 1\n" * 7 + "0.7 1 2 3 0 0 0 1\n", "{frame}"),
        ("x,y,z,qx,qy,qz,qw\n1,2,3,0,0,0,1\n0,0,0,0,0,0,1\n", "in_order"),
        ("1 0 0 1 0 1 0 2 0 0 1 3e0\n", "in_order"),
    ],
)
def test_poses_a_line_each(read, tmp_path, text, line):
    (tmp_path / "poses.txt").write_text(text)
    pose = {"files": "poses.txt", "line": line, "axes": "opencv"}
    frame, _ = read({"camera": {"fov_deg": 60, "pose": pose}})
    assert np.array_equal(frame.camera.world_from_camera[:3], np.c_[np.eye(3), [1, 2, 3]])


def test_a_photograph_is_turned_upright(check, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(IDS * 100)).save(tmp_path / "a.jpg", exif=exif)
    found = check({"image": {"files": "{frame}.jpg"}})
    assert abs(found.folder.read(found.entries[0]).image[..., 0] - 100.0 * IDS).mean() < 3


@pytest.mark.parametrize(
    ("layout", "says"),
    [
        ({"tracks": True}, "needs `sequence`"),
        ({"sequence": "{clip}"}, "is not a field"),
        ({"camera": {"fov_deg": 190}}, "add lens"),
        ({"camera": {"fov_deg": 60}, "rig": {"right": IMAGE}}, "needs baseline_m"),
        ({"normal": {"files": "{frame}.png", "axes": "world"}}, "needs camera.pose"),
    ],
)
def test_a_layout_that_does_not_hold_together_is_refused(read, layout, says):
    with pytest.raises(InputError, match=says):
        read(layout)
