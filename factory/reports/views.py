"""Every overlay by name, and the views of a frame's other sensors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from PIL import ImageOps

from framegate.factory.reports import drawing, lidar, motion
from framegate.factory.reports.drawing import Layer, Picture, Size
from framegate.factory.store.spec import FrameSpec
from framegate.renderer.frame import Frame


def overlays(names: Mapping[int, str], keypoints: Sequence[str]) -> dict[str, Layer]:
    """From the lowest, for frames with these classes and keypoints."""
    labels = drawing.layers_for(names, keypoints)
    under = {"depth": labels.pop("depth"), "flow": motion.flow_layer, "masks": labels.pop("masks")}
    return under | {"lidar": lidar.lidar_layer, "lanes": motion.lanes_layer} | labels


def optional_overlays(spec: FrameSpec) -> list[str]:
    """Those that only some runs have the outputs for."""
    held = {"flow": "flow" in spec.outputs, "lidar": spec.lidars, "lanes": "lanes" in spec.record}
    return [name for name, is_held in held.items() if is_held]


def rig_cameras(frame: Frame) -> dict[str, Frame]:
    """Each with the rig's lidars, whose points can then be drawn over it."""
    sensors, sweeps = (frame.rig or {}).items(), lidar.sweeps_of(frame)
    return {name: replace(one, rig=sweeps) for name, one in sensors if name not in sweeps}


def rig_views(frame: Frame, size: Size, layers: Iterable[Layer] = ()) -> dict[str, Picture]:
    """By caption. A camera of another shape has black bars."""
    views = {
        name: ImageOps.pad(drawing.overlay(camera, drawing.fitted(camera, size), layers), size)
        for name, camera in rig_cameras(frame).items()
    }
    return views | lidar_views(frame, size)


def lidar_views(frame: Frame, size: Size) -> dict[str, Picture]:
    return {
        f"{name} from above, {2 * lidar.ABOVE_REACH_M} m across": lidar.from_above(sweep, size)
        for name, sweep in lidar.sweeps_of(frame).items()
    }
