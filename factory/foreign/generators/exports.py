"""What `framegate export` writes. Its `export.json` says how."""

from collections.abc import Callable
from typing import Any

from framegate.factory.exports import SUMMARY
from framegate.factory.foreign.generators.listing import Listing, Recognised, present, template
from framegate.factory.foreign.readers.numbers import read_numbers
from framegate.gate.errors import InputError

Layout = dict[str, Any]


def _coco(listing: Listing, summary: Any) -> Layout:
    layout = template("coco")
    layout["boxes"]["amodal"] = summary["options"]["boxes"] == "amodal"
    return layout


def _yolo(listing: Listing, summary: Any) -> Layout:
    layout = template("yolo")
    kind = {
        "masks": summary["format"] == "yolo-segment",
        "keypoints": summary["format"] == "yolo-pose",
    }
    layout["boxes"] |= {"names": summary["options"]["classes"]} | present(kind)
    return layout


def _cityscapes(listing: Listing, summary: Any) -> Layout:
    layout, ids = template("cityscapes"), summary["class_ids"]
    layout["semantic"]["classes"] = {label: name for name, label in ids.items()}
    layout["instance"]["background"] = sorted(ids.values())
    return layout


def _kitti(listing: Listing, summary: Any) -> Layout:
    layout, calibration = template("kitti"), "{part}/calib/{frame}.txt"
    right = {
        "image": {"files": "{part}/image_3/{frame}.png"},
        "camera": {"intrinsics": {"files": calibration, "key": "P3"}},
    }
    mount = {"files": calibration, "key": ["R0_rect", "Tr_velo_to_cam"]}
    lidar = {"points": {"files": "{part}/velodyne/{frame}.bin"}, "camera_from_lidar": mount}
    return layout | {
        "rig": present({"right": listing.first(r"image_3/.*") and right, "lidar": lidar})
    }


def _kitti_stereo(listing: Listing, summary: Any) -> Layout:
    """A baseline that was drawn differs from frame to frame, and one disparity unit cannot hold."""
    folder = "{split}/Kitti2015/training/"
    calibrations = listing.all(r"calib_cam_to_cam/.*")
    baselines = {
        round(-read_numbers(listing.root / file.string, "T_03")[0], 9) for file in calibrations
    }
    disparity = {
        "files": folder + "disp_occ_0/{frame}_10.png",
        "meaning": "disparity",
        "unit_px": 1 / 256,
    }

    def camera(number: int) -> Layout:
        intrinsics = {"files": folder + "calib_cam_to_cam/{frame}.txt", "key": f"P_rect_0{number}"}
        return {
            "image": {"files": f"{folder}image_{number}/{{frame}}_10.png"},
            "camera": {"intrinsics": intrinsics},
        }

    depth = len(baselines) == 1 and disparity | {"baseline_m": float(baselines.pop())}
    return present(camera(2) | {"depth": depth, "rig": {"right": camera(3)}, "split": "{split}"})


def _kitti_flow(listing: Listing, summary: Any) -> Layout:
    folder, valid = "{split}/KittiFlow/training/", {"channel": "B", "value": 1}
    return {
        "image": {"files": folder + "image_2/{pair}_{step}.png"},
        "flow": {
            "files": folder + "flow_occ/{pair}_{step}.png",
            "zero": 2**15,
            "unit_px": 1 / 64,
            "valid": valid,
        },
        "sequence": "{pair}",
        "split": "{split}",
        "waive": ["dup"],  # a pair's second image is the next one's first
    }


def _mot(listing: Listing, summary: Any) -> Layout:
    boxes = {"format": "mot", "files": "framegate-{split}/{clip}/gt/gt.txt", "key": "{frame}"}
    image = {"files": "framegate-{split}/{clip}/img1/{frame}.png"}
    return {
        "image": image,
        "boxes": boxes,
        "sequence": "{clip}",
        "tracks": True,
        "split": "{split}",
    }


_LAYOUTS: dict[str, Callable[[Listing, Any], Layout]] = {
    "coco": _coco,
    **dict.fromkeys(("yolo", "yolo-segment", "yolo-pose"), _yolo),
    "cityscapes": _cityscapes,
    "kitti": _kitti,
    "kitti-stereo": _kitti_stereo,
    "kitti-flow": _kitti_flow,
    "mot": _mot,
}


def own_export(listing: Listing) -> Recognised | None:
    if "run.json" in listing.files and listing.first(r"batch-\d+/verdict\.json"):
        raise InputError(f"{listing.root}: is a framegate run; check it with `framegate verify`")
    summary = listing.document(SUMMARY) if SUMMARY in listing.files else {}
    if not {"format", "releases"} <= set(summary):
        return None
    if summary["format"] not in _LAYOUTS:
        raise InputError(
            f"{listing.root}: is an export in the format {summary['format']}, which is not "
            "a folder of pictures. It was read back as it was written; "
            f"check-folder reads {', '.join(_LAYOUTS)}"
        )
    layout = _LAYOUTS[summary["format"]](listing, summary)
    return Recognised(f"framegate export --format {summary['format']}", layout, [])
