"""The BOP format for objects' poses, and NViSII's, which serves the same task."""

from framegate.factory.foreign.generators.listing import Listing, Recognised, present


def bop(listing: Listing) -> Recognised | None:
    cameras, image = listing.all(r"scene_camera\.json"), listing.first(r"(rgb|gray)/\d+(\.\w+)")
    if not (cameras and image):
        return None
    rows = [row for file in cameras for row in listing.document(file.string).values()]
    scales, unstated = {row.get("depth_scale", 1) for row in rows}, []
    has_depth = listing.first(r"depth/\d+\.png")
    if has_depth and len(scales) > 1:
        unstated += ["one depth_scale for all scenes: check those that share one by themselves"]
    data, has_masks = "**/scene_camera.json", listing.first(r"mask_visib/\d+_\d+\.png")
    pose = {"rotation": "{frame}.cam_R_w2c", "position": "{frame}.cam_t_w2c", "unit_m": 0.001}
    layout = {
        "image": {"files": f"**/{image[1]}/{{frame}}{image[2]}"},
        "depth": has_depth
        and len(scales) == 1
        and {
            "files": "**/depth/{frame}.png",
            "meaning": "planar",
            "unit_m": min(scales) / 1000,
            "empty": 65535,
        },
        "instance": has_masks and {"files": "**/mask_visib/{frame}_{object}.png"},
        # Versions of its toolkit differ on whether a box's last pixel counts in its width.
        "boxes": listing.first(r"scene_gt_info\.json")
        and {"format": "bop", "files": "**/scene_gt_info.json", "key": "{frame}", "within_px": 1},
        "camera": present(
            {
                "intrinsics": {"files": data, "key": "{frame}.cam_K"},
                "pose": all("cam_R_w2c" in row for row in rows)
                and {"files": data, **pose, "maps": "camera_from_world", "axes": "opencv"},
            }
        ),
        "lineage": "**/",
    }
    return Recognised("BOP", present(layout), unstated)


def nvisii(listing: Listing) -> Recognised | None:
    if not (seg := listing.first(r"(\d+)\.seg\.exr")):
        return None
    if "camera_data" not in listing.document(seg.string.removesuffix("seg.exr") + "json"):
        return None
    intrinsics = {"files": "**/{frame}.json", "key": "camera_data.intrinsics"}
    layout = {
        "image": {"files": "**/{frame}.png"},
        "depth": listing.first(r"\d+\.depth\.exr")
        and {"files": "**/{frame}.depth.exr", "meaning": "range"},
        "instance": {"files": "**/{frame}.seg.exr", "background": []},
        "camera": {"intrinsics": intrinsics, "origin": "corner"},
    }
    return Recognised("NViSII", present(layout), [])
