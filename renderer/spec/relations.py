"""A population's `place`: where its things stand in relation to those of another."""

from typing import ClassVar

from pydantic import Field

from framegate.renderer.spec.distributions import ANY_FRACTION, Distribution, Name, Section, drawn

RELATIONS = ("between", "behind", "beside", "following", "on_path_of")
CAMERA = "camera"  # stands for the room that is kept for it, unless a population has that name
OF_THE_CAMERA = RELATIONS[2:]


class Place(Section):
    """It gives one relation. The *anchor* is the placed thing that a try is measured from."""

    KINDS: ClassVar[tuple[str, ...]] = RELATIONS  # a world may add its own

    between: Name | None = Field(default=None, description="Between two of that population.")
    behind: Name | None = Field(
        default=None, description="Beyond one of that population, as the camera sees it."
    )
    beside: Name | None = Field(default=None, description="To the left or the right of one.")
    following: Name | None = Field(default=None, description="At the back of one.")
    on_path_of: Name | None = Field(default=None, description="Straight ahead of one.")
    which: Distribution = drawn(ANY_FRACTION, 0, 1, "The anchor, from the first one to the last.")
    gap_m: Distribution = drawn({"uniform": [0.2, 1]}, 0, 200, "The clear space to the anchor.")
    aside_m: Distribution = drawn(0, -50, 50, "Moves it off the line that it would stand on.")
    on_left: Distribution = drawn(
        {"chance": 0.5}, 0, 1, "If 1, `beside` is on the anchor's left.", whole=True
    )

    def given(self) -> list[str]:
        """Those of `KINDS` that are not at their defaults."""
        unset = type(self)()
        return [kind for kind in self.KINDS if getattr(self, kind) != getattr(unset, kind)]

    @property
    def relation(self) -> str | None:
        return next((name for name in RELATIONS if getattr(self, name)), None)

    @property
    def other(self) -> str | None:
        """The name of the anchors' population."""
        return getattr(self, self.relation) if self.relation else None
