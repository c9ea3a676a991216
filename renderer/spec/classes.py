"""The `classes` section: the user's own classes, and changes to the built-in ones."""

from collections.abc import Mapping
from itertools import count
from typing import Literal

from pydantic import Field, field_validator

from framegate.renderer.classes import BUILT_IN_CLASSES, CLASSES, Classes
from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.models import MARKINGS, MODELS

FIRST_OWN_ID = 34  # after Cityscapes' last
LAST_OWN_ID = 254

# The gate knows where these lie, so no model may be given one, and they have no instances.
NO_MODELS = ("ego_vehicle", "road", "sidewalk", "terrain", "sky")

_ALL_MARKINGS = "markings"
_OF_TWO_CLASSES = ("cyclist", "motorcyclist", "sign", "direction_sign", "gantry", "traffic_light")


class Class(Section):
    """A new class, or a change to the built-in one of that name."""

    kind: Literal["object", "stuff"] | None = Field(
        default=None,
        description="Objects have instances and boxes. A new class is one, unless it is markings.",
    )
    id: int | None = Field(
        default=None,
        ge=FIRST_OWN_ID,
        le=LAST_OWN_ID,
        description="Its value in `semantic`; else the next that is free, in the order of names.",
    )
    models: tuple[str, ...] = Field(
        default=(), description="Built-in models that take this class, or `markings` for them all."
    )

    @field_validator("models")
    @classmethod
    def _built_in(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        known = dict.fromkeys((_ALL_MARKINGS, *MARKINGS, *MODELS))
        if unknown := [name for name in models if name not in known]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        if mixed := set(models) & set(_OF_TWO_CLASSES):
            raise ValueError(f"{min(mixed)} has parts of two classes; rename one in the export")
        return models

    @property
    def each_model(self) -> set[str]:
        return {
            name
            for listed in self.models
            for name in (MARKINGS if listed == _ALL_MARKINGS else [listed])
        }

    def is_countable(self, name: str) -> bool:
        if self.kind:
            return self.kind == "object"
        if name in CLASSES:
            return name in BUILT_IN_CLASSES.countable
        return not self.each_model & set(MARKINGS)


def check_classes(declared: Mapping[str, Class]) -> None:
    """Raises ValueError at the first entry that cannot hold."""
    taken: dict[object, str] = {}
    for name, entry in sorted(declared.items()):
        if name in (*NO_MODELS, "unlabelled"):
            raise ValueError(f"{name} is built in, and cannot be changed")
        if name in CLASSES and entry.id is not None:
            raise ValueError(f"{name} is built in, and keeps its id of {CLASSES[name]}")
        if entry.is_countable(name) and (lines := entry.each_model & set(MARKINGS) - set(MODELS)):
            raise ValueError(f"{name} must be stuff, since {min(lines)} is a part of the road")
        for claim in filter(None, [entry.id, *sorted(entry.each_model)]):
            if taken.setdefault(claim, name) != name:
                raise ValueError(f"{name} has {claim!r}, and so has {taken[claim]}")


def table_of(declared: Mapping[str, Class]) -> Classes:
    """The built-in classes, and after them the declared ones in the order of their ids."""
    given = {entry.id for entry in declared.values()}
    free = (label for label in count(FIRST_OWN_ID) if label not in given)
    own = {e.id or next(free): name for name, e in sorted(declared.items()) if name not in CLASSES}
    names = BUILT_IN_CLASSES.names | dict(sorted(own.items()))
    in_order = dict.fromkeys([*BUILT_IN_CLASSES.countable, *names.values()])
    countable = [name for name in in_order if declared.get(name, Class()).is_countable(name)]
    return BUILT_IN_CLASSES.model_copy(update={"names": names, "countable": countable})
