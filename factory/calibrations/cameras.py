"""A camera as a file gives it, whatever the file's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from framegate.factory.calibrations.poses import Pose
from framegate.factory.calibrations.values import numbers
from framegate.renderer.frame import Array

RECTIFIED = "rectified"  # a camera that must be asked for by name, as it is not the one calibrated

_SKEW = 1e-6  # of the focal length, which moves no pixel of a 2,000 px picture by 0.001


class Calibrated(NamedTuple):
    intrinsics: Sequence[float]  # fx, fy, cx and cy, with the top-left pixel's centre at (0, 0)
    models: tuple[str, ...]  # those that it could be for; one if the file says
    coefficients: Sequence[float] = ()
    size: Sequence[float] | None = None  # width and height


# By name. Each is read only if it is chosen, so that one that cannot be used is in nobody's way.
Cameras = dict[str, Callable[[], Calibrated]]
Poses = dict[str, Callable[[], Pose]]


@dataclass(frozen=True)
class Sensors:
    """What a file holds."""

    cameras: Cameras
    poses: Poses = field(default_factory=dict)  # of those cameras that it places
    lidars: Poses = field(default_factory=dict)


def intrinsics_of(value: Any) -> list[float]:
    """From a 3x3 camera matrix, or from the 3x4 projection matrix of a rectified camera."""
    flat = numbers(value)
    if len(flat) not in (9, 12):
        raise ValueError(f"its camera matrix has {len(flat)} numbers, not 9")
    (fx, skew, cx), (zero, fy, cy), last = flat.reshape(3, -1)[:, :3].tolist()
    if zero or last != [0, 0, 1] or min(fx, fy) <= 0:
        raise ValueError("its camera matrix is not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    if abs(skew) > _SKEW * fx:
        raise ValueError(
            f"its camera matrix has a skew of {skew:g}, which framegate does not draw; calibrate "
            "with the skew fixed at 0"
        )
    return [fx, fy, cx, cy]


def unnamed_models(coefficients: Array) -> tuple[str, ...]:
    """OpenCV's two models both have a form with four."""
    return ("opencv", "fisheye") if len(coefficients) == 4 else ("opencv",)


def unknown_model(name: object, known: Sequence[str] | dict[str, Any]) -> ValueError:
    return ValueError(f"its lens model is {name!r:.40}, and framegate draws {', '.join(known)}")
