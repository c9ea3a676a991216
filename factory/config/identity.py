"""What makes two configs the same: each value that decides their frames, however it is written."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from framegate.factory.config.paths import file_holders
from framegate.renderer.spec.assets import Asset
from framegate.renderer.spec.camera import Ego
from framegate.renderer.spec.distributions import Distribution, Section
from framegate.renderer.spec.pictures import Pictures
from framegate.renderer.spec.program import Program

_DECIDING = (*Program.model_fields, "seed", "siblings", "splits")
_NOT_OF_A_FILE = {"file", "content"}  # it counts by its digest


def identity_of(config: Program, *more: object) -> str:
    """A hash that leaves out the defaults, so that a new key changes no config's."""
    chosen = {key: value for key, value in _chosen(config, None).items() if key in _DECIDING}
    return hashlib.sha256(json.dumps([chosen, *more], sort_keys=True).encode()).hexdigest()


def _chosen(value: Any, default: Any) -> Any:
    """As plain data, without the keys that are at their defaults."""
    if isinstance(value, Distribution):
        return value.model_dump()
    if isinstance(value, dict):
        return {name: _chosen(inner, None) for name, inner in value.items()}
    if isinstance(value, tuple):
        return [_chosen(inner, None) for inner in value]
    if not isinstance(value, Section):
        return value
    keys = set(type(value).model_fields)
    if isinstance(value, Asset | Pictures):
        default, keys = value.model_construct(), keys - _NOT_OF_A_FILE
    if isinstance(value, Ego):
        default = Ego.model_construct()
    default = default if type(default) is type(value) else type(value)()
    pairs = {key: (getattr(value, key), getattr(default, key, None)) for key in keys}
    return {key: _chosen(*pair) for key, pair in pairs.items() if pair[0] != pair[1]}


def differences(there: Program, here: Program) -> dict[str, str]:
    """By dotted key, how two configs differ in what decides their frames."""
    one, other = _values(there), _values(here)
    keys = sorted(one | other)
    # A value that is a constant on one side and a distribution on the other is compared whole.
    wholes = dict.fromkeys(
        next(outer for outer in keys if f"{key}.".startswith(f"{outer}."))
        for key in keys
        if one.get(key) != other.get(key)
    )
    return {key: f"{_shown(one, key)} there, {_shown(other, key)} here" for key in wholes}


def _values(config: Program) -> dict[str, Any]:
    plain = config.model_dump(mode="json", include=set(_DECIDING))
    for holder in file_holders(plain):
        del holder["file"]
    return dict(_leaves(plain, ""))


def _leaves(data: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value


def _shown(values: dict[str, Any], key: str) -> object:
    parts = {k.removeprefix(f"{key}."): v for k, v in values.items() if k.startswith(f"{key}.")}
    return values.get(key, parts or "not set")
