"""Turns a config into a gated release, and a release into what people train on."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from framegate.factory.choosing.mixing import mix
    from framegate.factory.config.loading import load_config
    from framegate.factory.exports.exporting import export
    from framegate.factory.run.generating import generate
    from framegate.factory.store.frames import open_release
    from framegate.factory.training.streaming import stream
    from framegate.factory.verifying.verification import verify

__all__ = ["export", "generate", "load_config", "mix", "open_release", "stream", "verify"]

_MODULES = {
    "export": "exports.exporting",
    "generate": "run.generating",
    "load_config": "config.loading",
    "mix": "choosing.mixing",
    "open_release": "store.frames",
    "stream": "training.streaming",
    "verify": "verifying.verification",
}


def __getattr__(name: str) -> object:
    """Import each when it is first used, so that a command loads only what it needs."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
