"""Which frames of a run share which draws."""

from typing import Literal, NamedTuple

from framegate.renderer.frame import Array

Seed = Literal["scene", "look", "sensor"]


class Numbering(NamedTuple):
    """A frame is one step of a clip, and a still is a clip of one step. Frames are numbered step
    by step, and the clips that share a scene (its *siblings*) follow one another.

    The draws of each seed have a scope: the scene, or the clip. Only the noise is a frame's own.
    """

    siblings: int = 1
    steps: int = 1

    def frames_sharing(self, seed: Seed) -> int:
        return self.steps * (self.siblings if seed == "scene" else 1)

    def scope(self, seed: Seed, frames: Array) -> Array:
        """The number of each frame's scene, or of its clip."""
        return frames // self.frames_sharing(seed)

    def is_first(self, seed: Seed, frames: Array) -> Array:
        """Whether each frame is the first with its seed, and so the one whose draws count."""
        first: Array = frames % self.frames_sharing(seed) == 0
        return first


STILLS = Numbering()  # with a scene each
