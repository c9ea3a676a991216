"""`scene.assets`: the user's own models."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.models import MODELS


class Asset(Section):
    """A model from a glTF, GLB or OBJ file."""

    file: str = Field(description="Its path, from the config file that names it.")
    label: str = Field(description="Its class: a built-in one, or one of `classes`.")
    length_m: float | None = Field(
        default=None, ge=0.01, le=100, description="Its real length, or:"
    )
    height_m: float | None = Field(default=None, ge=0.01, le=100, description="Its real height.")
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

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.length_m is None) == (self.height_m is None):
            raise ValueError("give the real size as one of length_m and height_m")
        return self
