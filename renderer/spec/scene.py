"""What the `scene` section has in every world. Each module of `worlds/` adds its own keys."""

import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from framegate.renderer.spec.assets import Asset
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    Distribution,
    Name,
    Section,
    chosen,
    drawn,
)
from framegate.renderer.spec.models import MODELS

MAX_THINGS = 4000  # proposals in one frame

WORLDS = tuple(m.name for m in pkgutil.iter_modules([str(Path(__file__).with_name("worlds"))]))
DEFAULT_WORLD = "street"


class Population(Section):
    """Things of one sort. One that would touch another or the camera is proposed but not placed."""

    count: Distribution = drawn(1, 0, 1000, "How many are proposed.", whole=True)
    model: Distribution = chosen("person", None, "A built-in model, or one of `scene.assets`.")
    variant: Distribution = drawn(ANY_FRACTION, 0, 1, "Which of the model's shapes and poses.")
    scale: Distribution = drawn(1, 0.1, 5, "Times the model's real size; a person is 1.72 m.")
    girth: Distribution = drawn(1, 0.3, 3, "Times its length and width alone.")
    speed_mps: Distribution = drawn(0, -70, 70, "The way that it faces, while the shutter is open.")

    @property
    def placed_first(self) -> bool:
        """Whether it takes its room before the populations that do not."""
        return False


class SceneSection(Section):
    """A world, and what stands in it. Siblings share all of this."""

    FIXTURES: ClassVar[tuple[str, ...]]  # the models that the world itself is built from
    POPULATION: ClassVar[type[Population]]

    world: str = Field(
        default=DEFAULT_WORLD, description=f"Decides the other keys: {' or '.join(WORLDS)}."
    )
    things: Mapping[Name, Population] = Field(description="Populations, by names that you choose.")
    assets: dict[Name, Asset] = Field(default={}, max_length=200, description="Your own models.")

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if taken := set(self.assets) & set(MODELS):
            raise ValueError(f"assets.{min(taken)} has the name of a built-in model")
        known = [*MODELS, *self.assets]
        for name, population in self.things.items():
            if unknown := set(population.model.names) - set(known):
                raise ValueError(
                    f"things.{name}.model: {min(unknown)!r} is not one of {', '.join(known)}"
                )
        if sum(population.count.high for population in self.populations().values()) > MAX_THINGS:
            raise ValueError(f"the counts in things can add up to over the limit of {MAX_THINGS}")
        return self

    def populations(self) -> dict[str, Any]:
        """In the order of placing, which does not depend on the order in the file."""
        in_order = sorted(self.things, key=lambda name: (not self.things[name].placed_first, name))
        return {name: self.things[name] for name in in_order}

    def seen_from(self, camera: CameraSection) -> Self:
        """With whatever it leaves to the camera decided."""
        return self

    def model_names(self) -> tuple[str, ...]:
        return (*MODELS, *sorted(self.assets))


def scene_section_of(world: object) -> type[SceneSection]:
    """Only a built-in world can be named, so a config names no code to run."""
    if world not in WORLDS:
        raise ValueError(f"{world!r} is not one of {', '.join(WORLDS)}")
    section: type[SceneSection] = importlib.import_module(f"{__package__}.worlds.{world}").Scene
    return section
