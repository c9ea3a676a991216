"""The sensors of a frame's rig, by kind."""

from contextlib import suppress

from framegate.renderer.frame import Frame, Sweep


def cameras_of(frame: Frame) -> dict[str, Frame]:
    return {name: each for name, each in _in_order(frame) if isinstance(each, Frame)}


def sweeps_of(frame: Frame) -> dict[str, Sweep]:
    return {name: each for name, each in _in_order(frame) if isinstance(each, Sweep)}


def _in_order(frame: Frame) -> list[tuple[str, Frame | Sweep]]:
    return sorted((frame.rig or {}).items())


def right_camera(frame: Frame) -> str | None:
    """The first by name that is to the right, has the same size, and makes a rectified pair."""
    for name, other in cameras_of(frame).items():
        assert frame.image is not None and other.image is not None
        with suppress(ValueError):
            if frame.baseline_m(name) > 0 and frame.image.shape == other.image.shape:
                return name
    return None
