"""The `labels` section, which has a key for each output that is made only when asked for."""

from typing import Any

from pydantic import Field, create_model

from framegate.renderer.data.outputs import OUTPUTS, TABLES
from framegate.renderer.spec.camera import MAX_PIXELS
from framegate.renderer.spec.distributions import Section


class Labels(Section):
    """What is labelled, beyond depth, masks and objects."""

    visible_min_pixels: int = Field(
        default=20, ge=1, le=MAX_PIXELS, description="An object with this many pixels is `visible`."
    )

    def fields(self) -> frozenset[str]:
        """Those of `Frame` that are to be filled."""
        made = (name for name, o in OUTPUTS.items() if not o.switch or getattr(self, o.switch))
        return frozenset({*made, *TABLES})


_SWITCHES: dict[str, Any] = {
    output.switch: (bool, Field(False, description=f"Adds `{name}`."))
    for name, output in OUTPUTS.items()
    if output.switch
}
LabelsSection: Any = create_model(
    "LabelsSection", __base__=Labels, __module__=__name__, **_SWITCHES
)
