"""What a renderer is given and what it returns. docs/conventions.md states the conventions."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from framegate.renderer.classes import EGO_VEHICLE
from framegate.renderer.data.lens import PINHOLE, Lens, LensModel
from framegate.renderer.data.outputs import OUTPUTS

Array = NDArray[Any]

_RECTIFIED = 1e-6  # metres and radians


def blank_rows(count: int, dtype: np.dtype) -> Array:
    """Zeroed structured rows. `np.zeros` takes microseconds over each field."""
    return np.frombuffer(bytearray(count * dtype.itemsize), dtype)


def copy_rows(rows: Array) -> Array:
    """So does `ndarray.copy`."""
    return np.frombuffer(bytearray(rows.tobytes()), rows.dtype)


class Seeds(NamedTuple):
    """Three unsigned 64-bit integers that decide a frame, given the code and the program.

    In a clip, the frame's step is its sensor seed modulo the clip's length.
    """

    scene: int
    look: int
    sensor: int


@dataclass
class Camera:
    """A lens in the world. In its own frame x points right, y down and z forward."""

    intrinsics: Array  # (3, 3) float64, with the top-left pixel's centre at (0, 0)
    world_from_camera: Array  # (4, 4) float64; the world's z is up, in metres
    model: LensModel = PINHOLE
    coefficients: Array = field(default_factory=lambda: np.zeros(0))  # as the model names them

    @classmethod
    def of(cls, lens: Lens, world_from_camera: Array) -> Self:
        return cls(lens.intrinsics.copy(), world_from_camera, lens.model, lens.coefficients.copy())

    @property
    def lens(self) -> Lens:
        return Lens(self.intrinsics, self.model, self.coefficients)

    def matrices(self) -> dict[str, Array]:
        """Its numbers by name. A lens without coefficients has no such entry."""
        arrays = {"intrinsics": self.intrinsics, "world_from_camera": self.world_from_camera}
        return arrays | ({"coefficients": self.coefficients} if len(self.coefficients) else {})

    def rays(self, columns: Array, rows: Array) -> Array:
        """(..., 3) rays through these pixels in the camera's frame, at a depth of 1; or at a range
        of 1, if the lens stores range. They are NaN outside the image circle."""
        return self.lens.depth_rays(columns, rows)

    def project(self, points_m: Array) -> Array:
        """(..., 3) points in the camera's frame to (..., 2) columns and rows.

        Except through a pinhole, they are NaN for a point that the lens cannot image.
        """
        return self.lens.project(np.asarray(points_m, float))


# A row of `Frame.objects`. Another renderer may give any of these fields that include the first
# four. Boxes are half-open pixel ranges (left, top, right, bottom).
OBJECT = np.dtype(
    [
        ("instance", "u2"),  # its value in `Frame.instance`
        ("label", "u1"),  # its value in `Frame.semantic`
        ("box", "i4", 4),  # of its visible pixels; zeros if it has none
        ("pixels", "i4"),  # how many are visible
        ("range_m", "f4"),  # from the camera to `centre_m`
        ("visible", "?"),  # pixels >= labels.visible_min_pixels
        ("amodal_box", "i4", 4),  # of the whole object, hidden or outside the image
        ("amodal_pixels", "i4"),  # how many it would cover in the image with nothing in front
        ("visible_fraction", "f4"),  # pixels / amodal_pixels
        ("truncation", "f4"),  # the share of `amodal_box` that is outside the image
        ("centre_m", "f4", 3),  # of its upright 3D box, in the world
        ("size_m", "f4", 3),  # length (along its heading), width, height
        ("heading_deg", "f4"),  # anticlockwise from world x, seen from above
        ("keypoints", "f4", (17, 3)),  # COCO's: column, row, flag (0 none, 1 hidden, 2 visible)
        ("rotation", "f4", (3, 3)),  # its own axes in the world, as columns: ahead, left, up
        ("extent_m", "f4", 3),  # along those axes, about `centre_m`
        ("state", "u1"),  # what a traffic light shows: 1 red, 2 amber, 3 green; else 0
        ("velocity_mps", "f4", 3),  # in the world
        ("base_width_m", "f4"),  # of its lower part, and so without wing mirrors
        ("rides", "u2"),  # the `instance` of a rider's bicycle; else 0
    ]
)


# A row of `Sweep.points`.
POINT = np.dtype(
    [
        ("position_m", "f4", 3),  # in the lidar's frame
        ("range_m", "f4"),  # as measured, from where the lidar was as it fired
        ("intensity", "f4"),  # from 0 to 1
        ("time_s", "f4"),  # after the step's own instant
        ("firing", "u2"),  # counted through the turn
        ("ring", "u1"),  # counted from the lowest beam
        ("label", "u1"),
        ("instance", "u2"),
    ]
)


@dataclass
class Sweep:
    """One turn of a lidar. In its own frame x points ahead, y left and z up."""

    points: Array  # structured rows, see POINT
    world_from_sensor: Array  # (4, 4) float64, at the step's own instant

    @property
    def points_m(self) -> Array:
        """(N, 3) in its own frame."""
        return self.points["position_m"]


@dataclass
class Frame:
    """One picture and its labels. A field that the renderer does not provide is None."""

    image: Array | None = None  # (H, W, 3) uint8 RGB
    depth_mm: Array | None = None  # (H, W) uint32 planar z, 0 where nothing is hit
    instance: Array | None = None  # (H, W) uint16, 0 for no object
    semantic: Array | None = None  # (H, W) uint8 class ids
    camera: Camera | None = None
    objects: Array | None = None  # structured rows, see OBJECT
    record: dict[str, Array] | None = None  # tables of structured rows, see record.py
    range_mm: Array | None = None  # (H, W) uint32 along the ray, if asked or the lens is wide
    normal: Array | None = None  # (H, W, 3) int8, 127 x the camera-frame normal, if labels.normals
    raw: Array | None = None  # (H, W) uint16, before an image processor, behind a colour filter
    raw_rgb: Array | None = None  # (H, W, 3) uint16, before one, with no colour filter
    flow: Array | None = None  # (H, W, 2) float32 pixels to the next step, if labels.flow
    flow_backward: Array | None = None  # likewise, to the previous step
    occlusion: Array | None = None  # (H, W) uint8, 0 where the point can be seen at the next step
    occlusion_backward: Array | None = None
    rig: dict[str, Any] | None = None  # by name: a camera's `Frame`, or a lidar's `Sweep`

    @property
    def distance_mm(self) -> Array | None:
        """The map that its camera's rays are scaled for: depth, or through a wide lens range."""
        held: Array | None = getattr(
            self, (self.camera.model if self.camera else PINHOLE).distance_map
        )
        return held

    def points_m(self) -> Array:
        """(H, W, 3): each pixel's point in the camera's frame, or NaN where nothing is hit."""
        if self.camera is None or (distance_mm := self.distance_mm) is None:
            raise ValueError("points need a frame with a camera, and with depth or range")
        rows, columns = np.arange(len(distance_mm))[:, None], np.arange(distance_mm.shape[1])
        metres = np.where(distance_mm > 0, distance_mm / 1000, np.nan)
        return np.asarray(self.camera.rays(columns, rows) * metres[..., None])

    def baseline_m(self, name: str) -> float:
        """How far to the right a camera of the rig is, if the two are a rectified pair."""
        own, other = self.camera, getattr((self.rig or {}).get(name), "camera", None)
        if own is None or other is None:
            raise ValueError(f"the frame's rig has no camera {name!r}")
        between = np.linalg.solve(own.world_from_camera, other.world_from_camera)
        baseline_m, between[0, 3] = float(between[0, 3]), 0
        if not (
            own.model.is_pinhole
            and own.lens.key == other.lens.key
            and np.allclose(between, np.eye(4), rtol=0, atol=_RECTIFIED)
            and abs(baseline_m) > _RECTIFIED
        ):
            raise ValueError(
                f"{name} and the main camera are no rectified pair: that takes pinholes with the "
                "same intrinsics, which differ only in `left_m`"
            )
        return baseline_m

    def disparity(self, name: str) -> Array:
        """(H, W) float32: how many pixels further left each pixel's point is in that camera.

        It is 0 for the sky, and NaN for the ego vehicle.
        """
        baseline_mm = 1000 * self.baseline_m(name)
        if self.camera is None or self.depth_mm is None:
            raise ValueError("disparity needs a frame with depth")
        depth_mm = np.where(self.depth_mm > 0, self.depth_mm, np.inf)
        depth_mm[self.semantic == EGO_VEHICLE] = np.nan
        return np.asarray(self.camera.lens.focal_px[0] * baseline_mm / depth_mm, np.float32)


# Every registered output is a field, though only those above can be given by position.
for _name in OUTPUTS:
    setattr(Frame, _name, None)


class Renderer(Protocol):
    """Anything built from a `Program` that makes the same frame from the same seeds."""

    def render(self, seeds: Seeds) -> Frame: ...
