"""What a release's numbers stand for. It is stored, so reading needs no catalogue of today's."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from framegate.factory.store.spec import Name


class Classes(BaseModel, frozen=True):
    """The values of `semantic` and of an object's `label`."""

    names: dict[Annotated[int, Field(ge=0, le=255)], Name]
    countable: list[Name]  # each thing of these has an instance id and a row in `objects`
    keypoints: list[Name]  # in the order of an object's `keypoints`

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        names = set(self.names.values())
        if len(names) < len(self.names) or not names >= set(self.countable):
            raise ValueError("each class needs one id and one name")
        return self


class Draws(BaseModel, frozen=True):
    """One table of draws in the record."""

    seed: Literal["scene", "look", "sensor"]  # which of a frame's seeds it follows from
    # The declared distributions, as a config writes them: by the group's path in the config, and
    # then by column. A row's `group` is a position among these paths.
    groups: dict[str, dict[str, Any]]
    names: dict[str, list[str]] = {}  # by column: a named outcome is recorded as its position
