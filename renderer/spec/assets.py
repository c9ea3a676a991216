"""`scene.assets`: the user's own models."""

import re
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.look import PAINTS
from framegate.renderer.spec.models import MODELS

Axis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]


class Asset(Section):
    """A model from glTF, GLB or OBJ files. Each file, and each pose, is one of its variants."""

    file: str = Field(description="A file, a folder or a pattern, from the config that names it.")
    label: str = Field(description="Its class: a built-in one, or one of `classes`.")
    length_m: float | None = Field(
        default=None, ge=0.01, le=100, description="Its real length, or:"
    )
    height_m: float | None = Field(
        default=None, ge=0.01, le=100, description="Its real height, or:"
    )
    unit_m: float | None = Field(
        default=None, ge=1e-6, le=1000, description="The file's unit: 1 keeps a size in metres."
    )
    up: Axis = Field(default="+y", description="The file's axis that points up.")
    front: Axis | None = Field(
        default=None, description="The axis that it faces: +z, or -y if z is up."
    )
    double_sided: bool = Field(
        default=False, description="Draws the back of every face, whatever its material says."
    )
    omit: tuple[str, ...] = Field(
        default=(), description="Names or patterns of nodes to leave out, with their children."
    )
    recolour: dict[str, str] = Field(
        default={}, description="For a material's name or pattern: a paint, or sRGB as '#rrggbb'."
    )
    animations: tuple[str, ...] = Field(
        default=(),
        description="Names or patterns of animations to pose it from; else it is at rest.",
    )
    poses: int = Field(default=8, ge=1, le=256, description="How many, from each animation.")
    texture_side: int = Field(
        default=1024, ge=16, le=1024, description="The most texels a side that a texture keeps."
    )
    joins: str | None = Field(
        default=None,
        description="The built-in model that it stands in for; the one named as its class.",
    )
    weight: float = Field(
        default=1, ge=0, le=1e6, description="Against 1 for all that model's own shapes."
    )
    digest: str | None = Field(
        default=None, description="A hash of its content, set when it is loaded."
    )
    content: Any = Field(
        default=None, exclude=True, repr=False
    )  # a library.Imported, set with `digest`

    @field_validator("joins")
    @classmethod
    def _known_model(cls, joins: str | None) -> str | None:
        if joins is not None and joins not in MODELS:
            raise ValueError(f"{joins!r} is not one of {', '.join(MODELS)}")
        return joins

    @field_validator("up", "front", mode="before")
    @classmethod
    def _signed(cls, axis: object) -> object:
        return f"+{axis}" if axis in ("x", "y", "z") else axis

    @field_validator("omit", "animations", mode="before")
    @classmethod
    def _listed(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("recolour")
    @classmethod
    def _paints_or_colours(cls, recolour: dict[str, str]) -> dict[str, str]:
        for colour in recolour.values():
            if colour not in PAINTS and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
                raise ValueError(f"{colour!r} is not '#rrggbb', nor one of {', '.join(PAINTS)}")
        return recolour

    @field_validator("texture_side")
    @classmethod
    def _power_of_two(cls, side: int) -> int:
        if side.bit_count() != 1:
            raise ValueError("must be a power of 2")
        return side

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.length_m, self.height_m, self.unit_m].count(None) != 2:
            raise ValueError("give the real size as one of length_m and height_m, or give unit_m")
        if self.facing[1] == self.up[1]:
            raise ValueError("up and front must be different axes")
        if not self.animations and self.poses != Asset.model_fields["poses"].default:
            raise ValueError("poses needs `animations`; write '*' for all of them")
        return self

    @property
    def facing(self) -> str:
        return self.front or ("-y" if self.up[1] == "z" else "+z")
