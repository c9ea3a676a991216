"""The keys of `camera` that decide its lens, and the lenses that they can give."""

import math
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from framegate.renderer.data.lens import FAMILIES, Lens, LensModel
from framegate.renderer.spec.distributions import (
    Distribution,
    Drawable,
    Section,
    drawn,
    ends_of,
    values_of,
)

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 2304
DEFAULT_FOV_DEG = 60.0
INTRINSICS = ("fov_deg", "fx_px", "fy_px", "cx_px", "cy_px")

_WIDEST_PINHOLE_DEG = 150
_MOST_EXTREMES = 64
_NEAR_ITS_HORIZON_DEG = 5  # distortion moves the horizon of a lens a little, and that is no fold


def folds_inside(lens: Lens, width: int, height: int) -> bool:
    """Whether its distortion turns back before the picture's border, or its image circle."""
    shape = lens.coefficients[: FAMILIES[lens.model.name].shape]
    horizon_deg = Lens.of(1, 1, 0, 0, lens.model, *shape).projection.widest_deg
    lit_deg = min(horizon_deg - _NEAR_ITS_HORIZON_DEG, (lens.model.circle_deg or 360) / 2)
    along, ends = np.linspace(0, 1, 9).repeat(2), np.tile([0, 1], 9)
    border = np.append(along, ends) * (width - 1), np.append(ends, along) * (height - 1)
    return lens.projection.widest_deg < lit_deg and bool(np.isnan(lens.depth_rays(*border)).any())


class LensSection(Section):
    """How directions map onto the image plane."""

    model: str = Field(default="pinhole", description=f"One of: {', '.join(FAMILIES)}.")
    coefficients: tuple[Drawable, ...] = Field(
        default=(), description="In the model's order. Each may be drawn."
    )
    circle_deg: float | None = Field(
        default=None, ge=1, le=360, description="The angle across the image circle, if it has one."
    )

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.model not in FAMILIES:
            raise ValueError(f"model: {self.model!r} is not one of {', '.join(FAMILIES)}")
        family = FAMILIES[self.model]
        if len(self.coefficients) not in family.counts:
            takes = f"{' or '.join(map(str, family.counts))} ({', '.join(family.coefficients)})"
            given = f"{takes}, not {len(self.coefficients)}" if family.coefficients else "none"
            raise ValueError(f"coefficients: {self.model} has {given}")
        if self.circle_deg and self.model in ("pinhole", "equirectangular"):
            raise ValueError(f"circle_deg: {self.model} has no image circle")
        return self

    @property
    def lens_model(self) -> LensModel:
        family = FAMILIES[self.model]
        names = family.coefficients[: len(self.coefficients)]
        return LensModel(
            self.model, names, self.circle_deg, "range_mm" if family.is_wide else "depth_mm"
        )


class Size(Section):
    width: int = Field(default=640, ge=1, le=MAX_SIDE_PX, description="Columns.")
    height: int = Field(default=360, ge=1, le=MAX_SIDE_PX, description="Rows.")


class Optics(Size):
    """A picture's size, and the lens that makes it."""

    fov_deg: Drawable | None = drawn(
        None, 1, 360, "Across, through the lens; 60, or a panorama's 360, unless `fx_px` is given."
    )
    fx_px: Drawable | None = drawn(None, 0.01, 1e6, "Focal length, across.")
    fy_px: Drawable | None = drawn(None, 0.01, 1e6, "Focal length, down; as across.")
    cx_px: Drawable | None = drawn(
        None, -MAX_SIDE_PX, MAX_SIDE_PX, "Principal column; (width - 1) / 2."
    )
    cy_px: Drawable | None = drawn(
        None, -MAX_SIDE_PX, MAX_SIDE_PX, "Principal row; (height - 1) / 2."
    )
    lens: LensSection = LensSection()

    @model_validator(mode="after")
    def _one_lens(self) -> Self:
        if self.fov_deg is not None and (self.fx_px, self.fy_px) != (None, None):
            raise ValueError("give fov_deg or the focal lengths fx_px and fy_px, not both")
        if self.fy_px is not None and self.fx_px is None:
            raise ValueError("fy_px needs fx_px")
        if self.width * self.height > MAX_PIXELS:
            raise ValueError(f"width x height is over the limit of {MAX_PIXELS:,} pixels")
        if not FAMILIES[self.lens.model].is_wide:
            self._not_too_wide()
        if not self.lens.lens_model.is_pinhole:
            for values in self.extremes():
                self._does_not_fold(values)
        return self

    def _not_too_wide(self) -> None:
        if ends_of(self.fov_deg or 0)[1] > _WIDEST_PINHOLE_DEG:
            raise ValueError(
                f"fov_deg: the model {self.lens.model} reaches {_WIDEST_PINHOLE_DEG}; for a wider "
                "view, add lens: {model: fisheye}"
            )
        if min(ends_of(f or self.width)[0] for f in (self.fx_px, self.fy_px)) < self.width / 8:
            raise ValueError("a focal length under width / 8 is too wide a lens; it is in pixels")

    def _does_not_fold(self, values: Mapping[str, float]) -> None:
        lens, model = self.lens_of(values), self.lens.lens_model
        widest = lens.projection.widest_deg
        named = ", ".join(f"{k} = {values[k]:g}" for k in model.coefficient_names if values[k])
        if not widest:
            raise ValueError(f"lens.coefficients: with {named or 'all 0'} there is no picture")
        if not np.isfinite(lens.intrinsics).all():
            raise ValueError(
                f"fov_deg: with {named}, the lens ends or folds over at {2 * widest:g} degrees "
                f"across, short of {values.get('fov_deg', DEFAULT_FOV_DEG):g}"
            )
        if lens.px_per_radian(self.width, self.height) < self.width / 16:
            raise ValueError("fx_px: the lens lights almost none of the picture; it is in pixels")
        if folds_inside(lens, self.width, self.height):
            raise ValueError(
                f"lens.coefficients: with {named}, the picture folds over {widest:g} degrees from "
                "the axis, inside its corners. Calibrate with the board in the corners too, or "
                f"leave them black with lens: {{circle_deg: {2 * widest:g}}}"
            )

    def drawables(self) -> dict[str, float | Distribution]:
        return self.lens_drawables()

    def lens_drawables(self) -> dict[str, float | Distribution]:
        given = {name: value for name in INTRINSICS if (value := getattr(self, name)) is not None}
        names = self.lens.lens_model.coefficient_names
        return given | dict(zip(names, self.lens.coefficients, strict=True))

    @property
    def lens_is_drawn(self) -> bool:
        return any(isinstance(value, Distribution) for value in self.lens_drawables().values())

    def lens_values(self, row: Any = None) -> dict[str, float]:
        """`values`, of the lens alone."""
        return values_of(self.lens_drawables(), row)

    def extremes(self) -> Iterator[dict[str, float]]:
        """The lens's values with each at an end of its range: every such set, or a sample."""
        ends = {name: sorted({*ends_of(value)}) for name, value in self.lens_drawables().items()}
        counts = [len(both) for both in ends.values()]
        sets = range(math.prod(counts))
        for number in Random(0).sample(sets, min(len(sets), _MOST_EXTREMES)):
            which = np.unravel_index(number, counts)
            yield {name: ends[name][end] for name, end in zip(ends, which, strict=True)}

    def lens_of(self, values: Mapping[str, float] | None = None) -> Lens:
        """The lens with these `values`. One that is not drawn needs none."""
        values, model = values or self.lens_values(), self.lens.lens_model
        coefficients = [values[name] for name in model.coefficient_names]
        fx = values.get("fx_px") or self._focal_px(
            values, Lens.of(1, 1, 0, 0, model, *coefficients)
        )
        # A panorama that is taller than half its width ends at the poles all the same.
        fy = max(fx, self.height / math.pi) if model.name == "equirectangular" else fx
        cx = values.get("cx_px", (self.width - 1) / 2)
        cy = values.get("cy_px", (self.height - 1) / 2)
        return Lens.of(fx, values.get("fy_px", fy), cx, cy, model, *coefficients)

    def _focal_px(self, values: Mapping[str, float], unit: Lens) -> float:
        # It imports numba, which loading a pinhole's config does not need.
        from framegate.renderer.numeric.exact import sin_cos

        if unit.model.name == "equirectangular":
            return self.width / (values.get("fov_deg", 360) * math.pi / 180)
        sin, cos = sin_cos(values.get("fov_deg", DEFAULT_FOV_DEG) / 2)
        if unit.model.is_pinhole:
            return float(self.width / 2 * cos / sin)
        left, right = unit.project(np.array([[-sin, 0, cos], [sin, 0, cos]]))[:, 0]
        return float(self.width / (right - left))
