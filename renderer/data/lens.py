"""The lens: from a pixel to a ray in the camera's frame, and back.

Intrinsics map pixels onto the normalised image plane, and a *projection* maps that plane onto
directions. A projection that feeds frames may use only + - * / and sqrt.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[Any]
_GRID = 9  # pixels a side, at which the lens's resolution is measured


class Projection(NamedTuple):
    """Both functions take arrays of coordinates, and then the coefficients."""

    coefficients: int  # how many it has
    # From x and y on the plane to a direction. Depth counts in lengths of it, so z = 1 gives
    # planar depth.
    direction: Callable[..., tuple[Any, Any, Any]]
    position: Callable[..., tuple[Any, Any]]  # from a point's x, y and z to the plane


PROJECTIONS = {
    "pinhole": Projection(0, lambda x, y: (x, y, 1.0), lambda x, y, z: (x / z, y / z)),
}


class LensModel(NamedTuple):
    """One of `PROJECTIONS`, with its coefficients."""

    name: str = "pinhole"
    coefficients: tuple[float, ...] = ()

    @property
    def is_pinhole(self) -> bool:
        """Then straight lines stay straight, and a matrix describes the whole lens."""
        return self.name == "pinhole"


PINHOLE = LensModel()


@dataclass(frozen=True, eq=False)
class Lens:
    """Leading axes of `intrinsics` stand for several lenses, and broadcast against the pixels."""

    intrinsics: _Array  # (..., 3, 3), with the top-left pixel's centre at (0, 0)
    model: LensModel = PINHOLE

    @classmethod
    def of(cls, fx: float, fy: float, cx: float, cy: float, model: LensModel = PINHOLE) -> Self:
        return cls(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]], float), model)

    @property
    def focal_px(self) -> tuple[Any, Any]:
        return self.intrinsics[..., 0, 0], self.intrinsics[..., 1, 1]

    @property
    def principal_px(self) -> tuple[Any, Any]:
        return self.intrinsics[..., 0, 2], self.intrinsics[..., 1, 2]

    @property
    def key(self) -> tuple[bytes, LensModel]:
        """Equal for equal lenses, for keeping what is slow to work out from one."""
        return self.intrinsics.tobytes(), self.model

    def depth_rays(self, columns: Any, rows: Any) -> _Array:
        """(..., 3): a pixel's point is its depth times this."""
        (fx, fy), (cx, cy) = self.focal_px, self.principal_px
        direction = PROJECTIONS[self.model.name].direction
        parts = direction((columns - cx) / fx, (rows - cy) / fy, *self.model.coefficients)
        return np.stack(np.broadcast_arrays(*parts), axis=-1)

    def ray_lengths(self, columns: Any, rows: Any) -> _Array:
        """Range over depth."""
        return _length(self.depth_rays(columns, rows))

    def rays(self, columns: Any, rows: Any) -> _Array:
        """(..., 3) unit rays."""
        rays = self.depth_rays(columns, rows)
        return np.asarray(rays / _length(rays)[..., None])

    def project(self, points: _Array) -> _Array:
        """(..., 3) points in the camera's frame to (..., 2) columns and rows."""
        (fx, fy), (cx, cy) = self.focal_px, self.principal_px
        position = PROJECTIONS[self.model.name].position
        x, y = position(points[..., 0], points[..., 1], points[..., 2], *self.model.coefficients)
        pixels = np.empty((*np.shape(x), 2))
        pixels[..., 0], pixels[..., 1] = x * fx + cx, y * fy + cy
        return pixels

    def px_per_radian(self, width: int, height: int) -> float:
        """The finest resolution in the picture: one over the least angle that a pixel spans."""
        columns, rows = np.linspace(0, width - 1, _GRID), np.linspace(0, height - 1, _GRID)[:, None]
        spans = (
            self.rays(columns + x, rows + y) - self.rays(columns - x, rows - y)
            for x, y in ((0.5, 0), (0, 0.5))
        )
        return float(1 / min(_length(span).min() for span in spans))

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
