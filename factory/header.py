"""What identifies a run, and the header that records it."""

import functools
import hashlib
import json
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from framegate.factory.config import Config
from framegate.factory.store.release import Header
from framegate.factory.studio import Studio
from framegate.gate.protocol import Protocol
from framegate.gate.verdict import Checksum
from framegate.renderer.program import Program

_IDENTIFYING = (*Program.model_fields, "seed", "siblings", "splits")
_PACKAGES = ("framegate", "numpy", "numba", "llvmlite", "pyarrow", "isal")


def stored_config(config: Config) -> dict[str, Any]:
    """The resolved config as plain data. Files keep their names, but not their owner's folders."""
    plain = config.model_dump(mode="json")
    for holder, key in [
        (plain, "protocol"),
        *((a, "file") for a in plain["scene"]["assets"].values()),
    ]:
        holder[key] = holder[key] and Path(holder[key]).name
    return plain


def _identifying(stored: dict[str, Any], renderer: str) -> dict[str, Any]:
    """Each value that decides the frames, by its dotted key. An asset counts by its digest."""
    values = dict(_leaves({key: stored.get(key) for key in _IDENTIFYING}, ""))
    paths = [key for key in values if key.startswith("scene.assets.") and key.endswith(".file")]
    return {key: value for key, value in values.items() if key not in paths} | {
        "--renderer": renderer
    }


def _leaves(data: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


def identity_of(config: Config, renderer: str) -> str:
    values = _identifying(stored_config(config), renderer)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def differences(header: Header, config: Config, renderer: str) -> list[str]:
    """How a config's identity differs from a run's."""
    there = _identifying(header.config, header.renderer)
    here = _identifying(stored_config(config), renderer)
    keys = sorted(there | here)
    # A value that is a constant on one side and a distribution on the other is compared whole.
    wholes = dict.fromkeys(
        next(outer for outer in keys if f"{key}.".startswith(f"{outer}."))
        for key in keys
        if there.get(key) != here.get(key)
    )
    return [f"{key}: {_shown(there, key)} there, {_shown(here, key)} here" for key in wholes]


def _shown(values: dict[str, Any], key: str) -> object:
    parts = {k.removeprefix(f"{key}."): v for k, v in values.items() if k.startswith(f"{key}.")}
    return values.get(key, parts or "not set")


@functools.cache
def code_digest() -> str:
    """A hash of the source that makes, stores and judges frames."""
    digest = xxhash.xxh3_64()
    for package in ("renderer", "gate", "factory"):
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def header_of(
    config: Config, renderer: str, studio: Studio, library: dict[str, Checksum], protocol: Protocol
) -> Header:
    return Header(
        identity=identity_of(config, renderer),
        renderer=renderer,
        golden_digest=studio.golden_digest,
        code_digest=code_digest(),
        versions=versions(),
        protocol=protocol.stored(),
        splits=config.splits,
        form=studio.form,
        config=stored_config(config),
        library=library,
    )


def drift(header: Header, studio: Studio) -> str | None:
    """Why this installation does not make a run's golden frame, if it does not."""
    if studio.own_form != header.form:
        return f"its frames have other fields or columns{changes(header)}"
    if studio.golden_digest != header.golden_digest:
        part = "labels" if studio.golden_digest[:16] == header.golden_digest[:16] else "image"
        return f"its golden frame differs in the {part}{changes(header)}"
    return None


def changes(header: Header) -> str:
    """What is not as it was when a run began, as a remark in brackets."""
    found = [
        f"{name} was {header.versions.get(name)}, is {now}"
        for name, now in versions().items()
        if header.versions.get(name) != now
    ]
    if header.code_digest != code_digest():
        found.append("framegate's code has changed")
    return f" ({'; '.join(found)})" if found else ""
