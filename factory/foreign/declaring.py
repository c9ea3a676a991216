"""What a layout declares to the gate."""

from collections.abc import Iterable

from framegate.factory.foreign.decoding import class_labels
from framegate.factory.foreign.layout import Layout, Viewed
from framegate.gate.checks.assumptions import Assumptions
from framegate.renderer.classes import ROAD_USERS

# Classes are known by their names, in lower case.
_MOVABLE = {*ROAD_USERS, "pedestrian", "cyclist", "vehicle", "van", "train", "animal"}
_CARRIED = {"ego_vehicle", "ego"}
_ANY_DISTANCE_M = 0.001  # at the sides of a wide lens, planar depth gives no range at all
_UNLABELLED = {"unlabelled", "unlabeled", "void", "background"}


def assumptions_of(layout: Layout) -> Assumptions:
    labels, boxes, sky, ground = (
        class_labels(layout.semantic),
        layout.boxes,
        layout.sky,
        layout.ground,
    )

    def named(names: Iterable[str]) -> frozenset[int]:
        return frozenset(labels[name] for name in labels if name in names or name.lower() in names)

    required = boxes.required_for if boxes else None
    far_m = layout.depth.far_m if layout.depth else None
    is_wide = layout.camera and layout.camera.lens.lens_model.distance_map == "range_mm"
    if is_wide and layout.depth and layout.depth.meaning != "range":
        far_m = _ANY_DISTANCE_M
    return Assumptions(
        names={label: name for name, label in labels.items()},
        countable=named(ROAD_USERS if required is None else required),
        every_id_boxed=required is None,
        movable=named(_MOVABLE),
        carried=named(_CARRIED),
        sky=named(sky.classes if sky else ["sky"]),
        # Anything can lie past the farthest depth that a file can hold.
        hollow=frozenset(range(256)) if far_m else named(_CARRIED | _UNLABELLED),
        far_m=far_m,
        sky_blue_over_red=sky.blue_over_red if sky else None,
        ground=named(ground.classes if ground else ()),
        rough_m=ground.rough_m if ground else 0,
        slope=ground.slope if ground else 0,
        boxed_from_pixels=boxes.min_pixels if boxes else 1,
        amodal=bool(boxes and boxes.amodal),
    )


def facts_of_a_camera(viewed: Viewed, distance_map: str) -> frozenset[str]:
    holds = {"image": viewed.image, distance_map: viewed.depth, "intrinsics": viewed.camera}
    return frozenset(name for name, section in holds.items() if section)


def facts_of(layout: Layout) -> frozenset[str]:
    """Those that only the main camera can have."""
    camera, can_fit, boxes = layout.camera, layout.ground and layout.depth, layout.boxes
    holds = {
        "semantic": layout.semantic,
        "instance": layout.instance or (boxes and boxes.masks),
        "normal": layout.normal,
        "flow" if layout.flow and layout.flow.to == "next" else "flow_backward": layout.flow,
        "objects": boxes,
        "boxes_3d": boxes and boxes.format == "kitti",
        "camera": camera and (camera.pose or camera.is_tilted or (camera.height_m and can_fit)),
        "a trajectory": layout.is_posed,
        "a clip": layout.sequence,
        "tracks": layout.tracks,
        "a lidar": any(sensor.points for sensor in layout.rig.values()),
    }
    return frozenset(name for name, section in holds.items() if section)
