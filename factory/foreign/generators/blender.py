"""What is built on Blender: BlenderProc and Kubric."""

from typing import Any

from framegate.factory.foreign.generators.listing import NO_LENS, Listing, Recognised, present
from framegate.factory.foreign.readers.errors import blaming

_FAR_M = 10_000  # Blender writes 1e10 where nothing is hit, and filters blend that into outlines
_INTRINSICS = ("K", "cam_K", "camera_K", "intrinsics")  # what scripts call it
_POSES = ("cam2world", "cam2world_matrix", "camera_pose")


def blenderproc_hdf5(listing: Listing) -> Recognised | None:
    if not (first := listing.first(r"\d+\.hdf5")):
        return None
    with blaming(first.string):
        import h5py

        with h5py.File(listing.root / first.string, "r", locking=False) as file:
            held = set(file)
    if not held & {"blender_proc_version", "colors"}:
        return None

    def array(*keys: str, **more: Any) -> dict[str, Any] | None:
        key = next((key for key in keys if key in held), None)
        return {"files": "**/{frame}.hdf5", "key": key} | more if key else None

    intrinsics = array(*_INTRINSICS)
    layout = {
        "image": array("colors"),
        "depth": array("depth", meaning="planar", far_m=_FAR_M)
        or array("distance", meaning="range", far_m=_FAR_M),
        "semantic": array("category_id_segmaps", "class_segmaps"),
        "instance": array("instance_segmaps", background=[0]),
        "normal": array("normals", encoding="unsigned", axes="opengl"),
        "flow": array("forward_flow"),
        "camera": intrinsics
        and present({"intrinsics": intrinsics, "pose": array(*_POSES, axes="opengl")}),
        "sequence": "forward_flow" in held and "**/",
    }
    return Recognised(
        "BlenderProc", present(layout), [NO_LENS] * bool(layout["depth"] and not intrinsics)
    )


def blenderproc_coco(listing: Listing) -> Recognised | None:
    if not (
        listing.first(r"coco_annotations\.json")
        and (image := listing.first(r"images/[^/]+(\.\w+)"))
    ):
        return None
    boxes = {"format": "coco", "files": "**/coco_annotations.json", "masks": True}
    return Recognised(
        "BlenderProc", {"image": {"files": "**/images/{frame}" + image[1]}, "boxes": boxes}, []
    )


def kubric(listing: Listing) -> Recognised | None:
    """Its depth is range, and its flow is rows and then columns."""
    if not (
        listing.first(r"rgba_\d{5}\.png") and listing.first(r"(depth|segmentation)_\d{5}\.\w+")
    ):
        return None

    def files(name: str, suffix: str = "png", **keys: Any) -> dict[str, Any] | None:
        return (
            {"files": f"**/{name}_{{frame}}.{suffix}"} | keys
            if listing.first(rf"{name}_\d+\.{suffix}")
            else None
        )

    metadata, data = listing.first(r"metadata\.json"), "**/metadata.json"
    stated = listing.document(metadata.string).get("camera", {}) if metadata else {}
    pose = {"position": "camera.positions.{frame}", "quaternion": "camera.quaternions.{frame}"}
    camera = {"K", "positions", "quaternions"} <= set(stated) and {
        "intrinsics": {"files": data, "key": "camera.K", "form": "normalised"},
        "pose": {"files": data, **pose, "order": "wxyz", "axes": "opengl"},
    }
    ends = {"files": "**/data_ranges.json", "key": "forward_flow"}
    layout: dict[str, Any] = {
        "image": files("rgba"),
        "depth": files("depth", "tiff", meaning="range", far_m=_FAR_M),
        "instance": files("segmentation", background=[0]),
        "normal": camera and files("normal", axes="world"),
        "flow": files("forward_flow", channels="GR", range=ends),
        "camera": camera,
        "sequence": "**/",
        "lineage": "**/",
    }
    layout["tracks"] = bool(layout["instance"])
    return Recognised("Kubric", present(layout), [NO_LENS] * (not camera))
