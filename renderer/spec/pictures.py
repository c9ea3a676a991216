"""The user's own pictures: photographs of surfaces, and panoramas of the sky."""

from typing import Any, Literal

from pydantic import Field

from framegate.renderer.spec.distributions import Section

MAX_PHOTOS = 64  # for one paint


class Pictures(Section):
    """Image files. Once they are loaded, they count by their hashes and not by their paths."""

    file: str = Field(description="Its path, from the config file that names it.")
    digests: tuple[str, ...] = Field(
        default=(), max_length=MAX_PHOTOS, description="Of the content, set when it is loaded."
    )
    content: Any = Field(default=None, exclude=True, repr=False)  # textures, by digest


class Photos(Pictures):
    """Photographs of a surface, taken straight on. They keep their own colours."""

    file: str = Field(description="An image, a folder of them, or a pattern such as `*.jpg`.")
    width_m: float = Field(ge=0.01, le=1000, description="How much of the surface each one shows.")
    mirrored: bool = Field(
        default=False,
        description="Mirrors every other copy, to hide seams if it does not tile.",
    )
    texture_side: Literal[128, 256, 512, 1024] = Field(
        default=1024, description="The most texels a side that each keeps."
    )
    shapes: tuple[float, ...] = Field(
        default=(), description="Each one's height over its width, set when it is loaded."
    )

    def tiles_m(self) -> list[tuple[float, float]]:
        """The width and height that each texture covers."""
        width_m = self.width_m * (1 + self.mirrored)
        return [(width_m, width_m * shape) for shape in self.shapes]
