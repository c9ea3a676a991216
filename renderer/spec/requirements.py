"""`scene.require` and `scene.quotas`: what frames must show."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from framegate.renderer.classes import Classes
from framegate.renderer.spec.distributions import Name, Section
from framegate.renderer.spec.look import Light

NO_REQUIREMENT = "none"  # what is recorded for a frame that a quota's shares leave free
MAX_COMBINATIONS = 256

# The keys that pick objects out, in the order in which they are applied.
OF_DRAWS = ("population", "age", "posture")
RANGES = ("truncation", "range_m", "amodal_height_px", "height_px", "visible_fraction")
OF_OBJECTS = ("label", *OF_DRAWS, *RANGES, "hidden_by")

_SHARE_ROUNDING = 1e-6
_RAREST_LIGHT = 1e-4  # of the weights; looks are drawn until one has the light


def _a_pair(written: object) -> object:
    if isinstance(written, str) or not isinstance(written, Sequence) or len(written) != 2:
        raise ValueError("write [least, most], with null for no limit, such as [25, null]")
    return written


def _in_order(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    least, most = limits_of(ends)
    if least > most:
        raise ValueError(f"needs its first number at or below its second, not {list(ends)}")
    return ends


def limits_of(ends: tuple[float | None, float | None]) -> tuple[float, float]:
    return -math.inf if ends[0] is None else ends[0], math.inf if ends[1] is None else ends[1]


_Size = Annotated[float, Field(ge=0)] | None
_Share = Annotated[float, Field(ge=0, le=1)] | None
_Whole = Annotated[int, Field(ge=0)] | None
_Sizes = Annotated[tuple[_Size, _Size], BeforeValidator(_a_pair), AfterValidator(_in_order)]
_Shares = Annotated[tuple[_Share, _Share], BeforeValidator(_a_pair), AfterValidator(_in_order)]
_Counts = Annotated[tuple[_Whole, _Whole], BeforeValidator(_a_pair), AfterValidator(_in_order)]


class Requirement(Section):
    """A frame meets it if `count` of its visible objects meet every key that is given."""

    share: float = Field(default=1, ge=0, le=1, description="Of the scenes, which must meet it.")
    label: Name | None = Field(default=None, description="The object's class.")
    population: Name | None = Field(default=None, description="The population that it is of.")
    age: Literal["child", "adult", "elderly"] | None = Field(
        default=None, description="The `age` that was drawn for it."
    )
    posture: Literal["standing", "walking", "running", "crouching", "sitting", "lying"] | None = (
        Field(default=None, description="The `posture` that was drawn for it.")
    )
    height_px: _Sizes | None = Field(default=None, description="Of its `box`: the part that shows.")
    amodal_height_px: _Sizes | None = Field(
        default=None, description="Of its `amodal_box`: all of it, hidden or not."
    )
    visible_fraction: _Shares | None = Field(default=None, description="How much of it shows.")
    truncation: _Shares | None = Field(
        default=None, description="How much of it is outside the image."
    )
    range_m: _Sizes | None = Field(default=None, description="From the camera to its middle.")
    hidden_by: Name | None = Field(
        default=None, description="The population, or else the class, that hides most of it."
    )
    count: _Counts = Field(default=(1, None), description="How many such objects there are.")
    light: Name | None = Field(default=None, description="The frame's group of `look.light`.")

    @property
    def object_keys(self) -> list[str]:
        """Those of `OF_OBJECTS` that it gives."""
        return [key for key in OF_OBJECTS if getattr(self, key) is not None]

    @property
    def is_about_objects(self) -> bool:
        return bool(self.object_keys) or self.count != Requirement.model_fields["count"].default


# By each one's path in the config. A frame is given at most one requirement of each quota, and an
# entry of `require` is a quota by itself.
Quotas = dict[str, dict[str, Requirement]]


def shares_of(quota: Mapping[str, Requirement]) -> dict[str, float]:
    """With the share that is left free."""
    shares = {path: requirement.share for path, requirement in quota.items()}
    rest = 1 - math.fsum(shares.values())
    return shares | {NO_REQUIREMENT: rest if rest > _SHARE_ROUNDING else 0.0}


def _key(path: str) -> str:
    return path.removeprefix("scene.")


def _lights(quota: Mapping[str, Requirement]) -> set[str]:
    return {each.light for each in quota.values() if each.light and each.share}


def check_shares(quotas: Quotas) -> None:
    """Raises ValueError unless every frame can be dealt its requirements."""
    for path, quota in quotas.items():
        if (total := math.fsum(each.share for each in quota.values())) > 1 + _SHARE_ROUNDING:
            raise ValueError(f"{_key(path)}: the shares sum to {total:g}, which is over 1")
    if math.prod(len(quota) for quota in quotas.values()) > MAX_COMBINATIONS:
        raise ValueError(f"quotas: their entries combine in over {MAX_COMBINATIONS} ways")
    for one, other in combinations([path for path in quotas if _lights(quotas[path])], 2):
        if len(_lights(quotas[one]) | _lights(quotas[other])) > 1:
            raise ValueError(
                f"{_key(other)}: may ask for another light than {one} does, in the same frame; "
                "make them entries of one quota"
            )


def check_names(
    quotas: Quotas, populations: Collection[str], classes: Classes, lights: Mapping[str, Light]
) -> None:
    """Raises ValueError at the first requirement that names what the program does not have."""
    total = math.fsum(light.weight for light in lights.values())
    known = {
        "label": classes.countable,
        "population": [*populations],
        "hidden_by": [*populations, *classes.ids],
        "light": [name for name, light in lights.items() if light.weight >= _RAREST_LIGHT * total],
    }
    hints = {"label": ", the classes of objects", "light": ", the lights that have a weight"}
    for path, requirement in (entry for quota in quotas.values() for entry in quota.items()):
        for key, names in known.items():
            if (name := getattr(requirement, key)) is not None and name not in names:
                raise ValueError(
                    f"{path}.{key}: {name!r} is not one of {', '.join(names)}{hints.get(key, '')}"
                )
