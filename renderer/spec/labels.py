"""The `labels` section, which has a key for each output that is made only when asked for."""

from typing import Any

from pydantic import Field, create_model

from framegate.renderer.data.outputs import OUTPUTS, USUAL
from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.lens import MAX_PIXELS


class Labels(Section):
    """What is labelled, beyond depth, masks and objects."""

    visible_min_pixels: int = Field(
        default=20, ge=1, le=MAX_PIXELS, description="An object with this many pixels is `visible`."
    )
    lanes: bool = Field(default=False, description="Adds lane lines, as polylines.")

    def fields(self) -> frozenset[str]:
        """Those of `Frame` that are to be filled."""
        asked = (name for name, o in OUTPUTS.items() if o.switch and getattr(self, o.switch))
        return frozenset({*USUAL, *asked, "camera", "objects", "record"})


def _added_by(switch: str) -> str:
    return ", ".join(f"`{name}`" for name, output in OUTPUTS.items() if output.switch == switch)


_SWITCHES: dict[str, Any] = {
    output.switch: (bool, Field(False, description=f"Adds {_added_by(output.switch)}."))
    for output in OUTPUTS.values()
    if output.switch
}
LabelsSection: Any = create_model(
    "LabelsSection", __base__=Labels, __module__=__name__, **_SWITCHES
)
