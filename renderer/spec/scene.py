"""What the `scene` section has in every world. Each module of `worlds/` adds its own keys."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from framegate.renderer.spec.assets import Asset
from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    Distribution,
    Name,
    Section,
    chosen,
    drawn,
)
from framegate.renderer.spec.models import (
    AGES,
    ANY,
    MODELS,
    PLAIN,
    POSTURES,
    RESERVED,
    figure_name,
    figures_of,
)
from framegate.renderer.spec.relations import CAMERA, OF_THE_CAMERA, Place
from framegate.renderer.spec.requirements import Quotas, Requirement, check_shares

MAX_THINGS = 4000  # in one frame
MAX_TRIES = 100_000  # for all of them together
USUAL_TRIES = 50

WORLDS = tuple(m.name for m in pkgutil.iter_modules([str(Path(__file__).with_name("worlds"))]))
DEFAULT_WORLD = "street"

_UNUSED = Distribution.model_validate(0)


class Population(Section):
    """Things of one sort. One that has no room keeps the draws that are declared here, and is
    proposed again with new draws of its `place` and of the keys that its world adds."""

    PLACE: ClassVar[type[Place]] = Place

    count: Distribution = drawn(1, 0, 1000, "How many are placed, if there is room.", whole=True)
    model: Distribution = chosen("person", None, "A built-in model, or one of `scene.assets`.")
    age: Distribution = chosen(ANY, AGES, "Of a `person`.")
    posture: Distribution = chosen(ANY, POSTURES, "Of a `person`.")
    variant: Distribution = drawn(ANY_FRACTION, 0, 1, "Which of the model's shapes and poses.")
    scale: Distribution = drawn(1, 0.1, 5, "Times the model's real size; a person is 1.72 m.")
    girth: Distribution = drawn(1, 0.3, 3, "Times its length and width alone.")
    speed_mps: Distribution = drawn(
        0, -70, 70, "The way that it faces. In a clip, the speed that it tries for."
    )
    tries: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description=f"How often each is proposed before it is left out; {USUAL_TRIES}.",
    )
    place: Place | None = Field(default=None, description="Places them by a relation.")

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        for key in ("age", "posture"):
            if getattr(self, key).names != (ANY,) and "person" not in self.model.names:
                raise ValueError(f"{key}: is for the model person, which this does not draw")
        if self.place and len(self.place.given()) != 1:
            raise ValueError(f"place: needs exactly one of {', '.join(self.PLACE.KINDS)}")
        return self

    @classmethod
    def columns(cls) -> tuple[str, ...]:
        """What is drawn for each thing."""
        return tuple(knob for knob in (*cls.knobs(), *cls.PLACE.knobs()) if knob != "count")

    def draws(self) -> dict[str, Distribution]:
        of_place = self.place.draws() if self.place else dict.fromkeys(self.PLACE.knobs(), _UNUSED)
        return super().draws() | of_place

    @property
    def precedence(self) -> int:
        """Populations take their room from the lowest up. A world may give some less than 0."""
        return 0 if self.place else 1

    def figures(self) -> dict[str, dict[str, float]]:
        """The models, with weights, of each age and posture that it can draw for a `person`."""
        pairs = product(self.age.names, self.posture.names)
        return {figure_name(*pair): figures_of(*pair) for pair in pairs if pair != (ANY, ANY)}


class SceneSection(Section):
    """A world, and what stands in it. Siblings share all of this."""

    FIXTURES: ClassVar[tuple[str, ...]]  # the models that the world itself is built from
    POPULATION: ClassVar[type[Population]]

    world: str = Field(
        default=DEFAULT_WORLD, description=f"Decides the other keys: {' or '.join(WORLDS)}."
    )
    detail: Literal["full", "plain"] = Field(
        default="full", description="Plain houses, cars and trees suit frames that are tiny."
    )
    things: Mapping[Name, Population] = Field(description="Populations, by names that you choose.")
    assets: dict[Name, Asset] = Field(default={}, max_length=200, description="Your own models.")
    require: dict[Name, Requirement] = Field(
        default={}, max_length=16, description="What every frame, or a share of them, must show."
    )
    quotas: dict[Name, dict[Name, Requirement]] = Field(
        default={}, max_length=8, description="Sets of requirements that divide the frames up."
    )

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if taken := set(self.assets) & set(RESERVED):
            raise ValueError(f"assets.{min(taken)} has the name of a built-in model")
        known = self.model_names()
        for name, population in self.things.items():
            if unknown := set(population.model.names) - set(known):
                raise ValueError(
                    f"things.{name}.model: {min(unknown)!r} is not one of {', '.join(known)}"
                )
        if sum(population.count.high for population in self.populations().values()) > MAX_THINGS:
            raise ValueError(f"the counts in things can add up to over the limit of {MAX_THINGS}")
        if self.most_tries > MAX_TRIES:
            raise ValueError(
                f"the counts in things, times their tries, can add up to over {MAX_TRIES:,}"
            )
        return self

    @model_validator(mode="after")
    def _relations_lead_somewhere(self) -> Self:
        for name, population in self.things.items():
            if (place := population.place) and place.other:
                known = [*self.things, *[CAMERA] * (place.relation in OF_THE_CAMERA)]
                if place.other not in known:
                    raise ValueError(
                        f"things.{name}.place.{place.relation}: {place.other!r} is not one of "
                        f"{', '.join(known)}"
                    )
        if unplaced := set(self.things) - set(self.populations()):
            raise ValueError(
                f"things.{min(unplaced)}.place: these wait for one another, so none can be placed "
                f"first: {', '.join(sorted(unplaced))}"
            )
        return self

    @model_validator(mode="after")
    def _requirements_can_be_dealt(self) -> Self:
        for name, requirement in self.require.items():
            if not (requirement.is_about_objects or requirement.light):
                raise ValueError(f"require.{name}: asks for nothing; give it a label or a light")
        check_shares(self.all_quotas())
        return self

    def populations(self) -> dict[str, Any]:
        """In the order of placing, which does not depend on the order in the file.

        A world may list one again, under its name and a remark in brackets.
        """
        placed_by: dict[str | None, list[str]] = {}
        for name in sorted(self.things, key=lambda name: (self.things[name].precedence, name)):
            place = self.things[name].place
            other = place.other if place and place.other in self.things else None
            placed_by.setdefault(other, []).append(name)

        def after(other: str | None) -> Iterator[str]:
            for name in placed_by.get(other, ()):
                yield name
                yield from after(name)

        return {name: self.things[name] for name in after(None)}

    def groups_of(self, population: str) -> list[int]:
        """Its positions in `populations`, by which a record knows it."""
        return [at for at, name in enumerate(self.populations()) if name.split()[0] == population]

    def tries(self) -> list[int]:
        """By population. Unless they say, they have fewer where there are thousands of things."""
        populations = self.populations().values()
        things = max(int(sum(population.count.high for population in populations)), 1)
        return [each.tries or min(USUAL_TRIES, MAX_TRIES // things) for each in populations]

    @property
    def most_tries(self) -> int:
        counts = (int(population.count.high) for population in self.populations().values())
        return sum(count * tries for count, tries in zip(counts, self.tries(), strict=True))

    @property
    def steepest_deg(self) -> float:
        """Of its ground."""
        return 0

    @property
    def unevenness(self) -> tuple[float, float]:
        """How far its road can be from a plane: in metres, and more for each metre away."""
        return 0, 0

    @property
    def aims_the_camera(self) -> bool:
        """Whether it can tilt the camera beyond the camera's own angles."""
        return False

    def all_quotas(self) -> Quotas:
        alone = {f"scene.require.{name}": each for name, each in sorted(self.require.items())}
        return {path: {path: each} for path, each in alone.items()} | {
            f"scene.quotas.{name}": {
                f"scene.quotas.{name}.{entry}": each for entry, each in sorted(quota.items())
            }
            for name, quota in sorted(self.quotas.items())
            if quota
        }

    def seen(self, all_round: bool) -> Self:
        """With whatever it leaves to the sensors decided, by whether one can see beside itself."""
        return self

    def form_of(self, model: str) -> str:
        """The name of a built-in model, in the detail that this scene has."""
        return f"plain {model}" if self.detail == "plain" and model in PLAIN else model

    def fixtures(self) -> tuple[str, ...]:
        return self.FIXTURES

    def model_names(self) -> tuple[str, ...]:
        return (*MODELS, *sorted(self.assets.keys() - MODELS))

    def pool_names(self) -> tuple[str, ...]:
        """What a thing takes its mesh from: the models, then a person of each age and posture."""
        return (*self.model_names(), *(figure_name(*pair) for pair in product(AGES, POSTURES)))


def scene_section_of(world: object) -> type[SceneSection]:
    """Only a built-in world can be named, so a config names no code to run."""
    if world not in WORLDS:
        raise ValueError(f"{world!r} is not one of {', '.join(WORLDS)}")
    section: type[SceneSection] = importlib.import_module(f"{__package__}.worlds.{world}").Scene
    return section
