"""Draws one labelled street frame from a program and three seeds."""

from typing import TYPE_CHECKING

from framegate.renderer.frame import Camera, Frame, Seeds, Sweep
from framegate.renderer.spec.program import Program

if TYPE_CHECKING:
    from framegate.renderer.pipeline import StreetRenderer

__all__ = ["Camera", "Frame", "Program", "Seeds", "StreetRenderer", "Sweep"]


def __getattr__(name: str) -> object:
    """Import numba only for callers that render: reading a release does not need it."""
    if name == "StreetRenderer":
        from framegate.renderer.pipeline import StreetRenderer

        return StreetRenderer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
