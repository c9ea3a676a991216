"""The lens: from a pixel to a ray in the camera's frame, and back.

Intrinsics map pixels onto the normalised image plane, and a *model* maps that onto directions.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from framegate.renderer.spec.constants import LEAST_PIXEL_RAD

if TYPE_CHECKING:
    from framegate.renderer.numeric.projections import Projection

_Array = NDArray[Any]
_GRID = 9  # pixels a side, at which the lens's resolution is measured


class Family(NamedTuple):
    """What a model's name stands for. `renderer/numeric/projections.py` has its formula."""

    coefficients: tuple[str, ...]
    counts: tuple[int, ...]  # how many of them may be given; the rest are 0
    is_wide: bool  # it can see 90 degrees from its axis, where planar depth has no meaning
    shape: int = 0  # how many of the first give its shape, which the rest distort


_OPENCV = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tau_x", "tau_y")
FAMILIES = {
    "pinhole": Family((), (0,), is_wide=False),
    "opencv": Family(_OPENCV, (4, 5, 8, 12, 14), is_wide=False),
    "fisheye": Family(("k1", "k2", "k3", "k4"), (0, 4), is_wide=True),
    "woodscape": Family(("k1", "k2", "k3", "k4"), (4,), is_wide=True, shape=1),
    "mei": Family(("xi", "k1", "k2", "p1", "p2"), (1, 5), is_wide=True, shape=1),
    "eucm": Family(("alpha", "beta"), (2,), is_wide=True, shape=2),
    "double_sphere": Family(("xi", "alpha"), (2,), is_wide=True, shape=2),
    "equirectangular": Family((), (0,), is_wide=True),
}


class LensModel(NamedTuple):
    """What all lenses of a run share."""

    name: str = "pinhole"  # one of `FAMILIES`
    coefficient_names: tuple[str, ...] = ()
    circle_deg: float | None = None  # the angle across its image circle
    # The field of a frame that says how far along its ray each pixel's point is.
    distance_map: Literal["depth_mm", "range_mm"] = "depth_mm"

    @property
    def is_pinhole(self) -> bool:
        """Then straight lines stay straight, and a matrix describes the whole lens."""
        return self.name == "pinhole"


PINHOLE = LensModel()


@dataclass(frozen=True, eq=False)
class Lens:
    """A pinhole's `intrinsics` may have leading axes, which broadcast against the pixels.

    NaN stands for a pixel that has no ray, and for a point that has no pixel.
    """

    intrinsics: _Array  # (3, 3), with the top-left pixel's centre at (0, 0)
    model: LensModel = PINHOLE
    coefficients: _Array = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(
        cls, fx: float, fy: float, cx: float, cy: float, model: LensModel = PINHOLE, *k: float
    ) -> Self:
        return cls(
            np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float), model, np.array(k, float)
        )

    @classmethod
    def from_key(cls, key: tuple[bytes, LensModel, bytes]) -> Self:
        return cls(np.frombuffer(key[0]).reshape(3, 3), key[1], np.frombuffer(key[2]))

    @property
    def focal_px(self) -> tuple[Any, Any]:
        return self.intrinsics[..., 0, 0], self.intrinsics[..., 1, 1]

    @property
    def principal_px(self) -> tuple[Any, Any]:
        return self.intrinsics[..., 0, 2], self.intrinsics[..., 1, 2]

    @property
    def key(self) -> tuple[bytes, LensModel, bytes]:
        """Equal for equal lenses, for keeping what is slow to work out from one."""
        return self.intrinsics.tobytes(), self.model, self.coefficients.tobytes()

    @property
    def projection(self) -> "Projection":
        # It imports numba, which a reader of pinhole frames does not need.
        from framegate.renderer.numeric.projections import projection_of

        return projection_of(self.model.name, tuple(map(float, self.coefficients)))

    def depth_rays(self, columns: Any, rows: Any) -> _Array:
        """(..., 3): a pixel's point is this times its value in the model's `distance_map`."""
        (fx, fy), (cx, cy) = self.focal_px, self.principal_px
        x, y = np.broadcast_arrays((columns - cx) / fx, (rows - cy) / fy)
        if self.model.is_pinhole:
            return np.stack([x, y, np.ones(x.shape)], axis=-1)
        rays = self.projection.rays(np.stack([x, y], axis=-1).reshape(-1, 2))
        if self.model.circle_deg:
            rays[~self.projection.within(rays, self.model.circle_deg / 2)] = np.nan
        if self.model.distance_map == "depth_mm":
            rays = rays / rays[:, 2:]
        return rays.reshape(*x.shape, 3)

    def ray_lengths(self, columns: Any, rows: Any) -> _Array:
        """Range over depth."""
        return _length(self.depth_rays(columns, rows))

    def rays(self, columns: Any, rows: Any) -> _Array:
        """(..., 3) unit rays."""
        rays = self.depth_rays(columns, rows)
        return np.asarray(rays / _length(rays)[..., None])

    def distances(self, points: _Array) -> _Array:
        """What the model's `distance_map` measures of (..., 3) points."""
        return _length(points) if self.model.distance_map == "range_mm" else points[..., 2]

    def project(self, points: _Array) -> _Array:
        """(..., 3) points in the camera's frame to (..., 2) columns and rows."""
        if self.model.is_pinhole:
            x, y = points[..., 0] / points[..., 2], points[..., 1] / points[..., 2]
        else:
            x, y = self.projection.places(points.reshape(-1, 3)).T.reshape(2, *points.shape[:-1])
        (fx, fy), (cx, cy) = self.focal_px, self.principal_px
        pixels = np.empty((*np.shape(x), 2))
        pixels[..., 0], pixels[..., 1] = x * fx + cx, y * fy + cy
        return pixels

    def px_per_radian(self, width: int, height: int) -> float:
        """The finest resolution, at the principal point and on a grid over the picture: one over
        the least angle that a pixel spans."""
        grid = np.meshgrid(np.linspace(0, width - 1, _GRID), np.linspace(0, height - 1, _GRID))
        columns, rows = map(np.append, grid, self.principal_px)
        across, down = np.array([[0.5, 0, -0.5, 0], [0, 0.5, 0, -0.5]])[..., None]
        ends = self.rays(columns + across, rows + down)
        least = np.fmin.reduce(_length(ends[:2] - ends[2:]), axis=None, initial=np.pi)
        return float(1 / max(least, LEAST_PIXEL_RAD))

    def zoomed(self, factor: float) -> Self:
        return replace(self, intrinsics=self.intrinsics * (1 + np.diag([factor - 1] * 2 + [0])))

    def shifted(self, columns: float, rows: float) -> Self:
        """With its principal point moved."""
        return replace(self, intrinsics=self.intrinsics + np.outer((columns, rows, 0), (0, 0, 1)))

    def matrix(self) -> _Array:
        """From a point to (column z, row z, z), for what can work with a pinhole alone."""
        if not self.model.is_pinhole:
            raise ValueError(f"no matrix describes a lens of the model {self.model.name!r}")
        return self.intrinsics

    def inverse_matrix(self) -> _Array:
        """From (column, row, 1) to that pixel's depth ray."""
        (fx, fy), (cx, cy), inverse = self.focal_px, self.principal_px, self.matrix() * 0.0
        inverse[..., 0, 0], inverse[..., 1, 1], inverse[..., 2, 2] = 1 / fx, 1 / fy, 1
        inverse[..., 0, 2], inverse[..., 1, 2] = -cx / fx, -cy / fy
        return inverse


def _length(vectors: _Array) -> _Array:
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.asarray(np.sqrt(x * x + y * y + z * z))
