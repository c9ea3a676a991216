"""Lays one config over another, guided by the schema, and remembers where each key came from."""

import copy
import functools
import operator
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from framegate.factory.config.slips import NewNames
from framegate.factory.config.yamlfile import Document, Keys, Places, annotation_at
from framegate.renderer.spec.distributions import Distribution, Kind
from framegate.renderer.spec.lens import INTRINSICS, LensSection
from framegate.renderer.spec.look import FROM_A_PICTURE
from framegate.renderer.spec.relations import Place
from framegate.renderer.spec.rig import Mount

# Ways to say one thing: giving one drops what was inherited of the others.
_ALTERNATIVES = {
    "camera": [{"fov_deg"}, {"fx_px", "fy_px"}],
    "camera.ego": [{"shape"}, {"mask", "runs"}],
    "scene.assets": [{"length_m"}, {"height_m"}, {"unit_m"}],
}
# Which `null` removes.
_OPTIONAL_SECTIONS = ("calibration", "ego", "picture", "photos", "place", "clip")
# In a rig these stay as `null`, so that nothing is put in their place later.
_OPTIONAL_IN_A_RIG = ("camera", "sensor", "lidar", "calibration", "ego")


def _in_section(keys: Keys) -> Keys:
    """The keys of a rig's camera are those of the main one, under its entry."""
    return keys[2:] if keys[:1] == ("rig",) else keys


def _outdated(layer: dict[Any, Any], base: dict[Any, Any], under: Keys) -> list[Keys]:
    """The keys that describe another camera, sky or surface than this layer, if only inherited."""
    camera, section = under[:-1], _in_section(under)
    sizes = [(*camera, key) for key in ("width", "height")]
    intrinsics = [(*camera, key) for key in INTRINSICS]
    lens = [(*camera, "lens", key) for key in LensSection.model_fields]
    if section in (("camera", "calibration"), ("lidar", "calibration")) and layer.get("file"):
        return [*sizes, *intrinsics, *lens, *((*under, key) for key in ("name", "size", "unit_m"))]
    if section == ("camera", "lens") and layer.get("model") not in (None, base.get("model")):
        return lens + intrinsics * ("equirectangular" in (layer["model"], base.get("model")))
    is_a_mounts = under[:1] == ("rig",) and len(section) == 1
    if is_a_mounts and layer.get("calibration") and not base.get("calibration"):
        return [(*under[:2], key) for key in (*Mount.knobs(), "axes")]
    for key, replaced in (("picture", FROM_A_PICTURE), ("photos", ["pattern"])):
        if under[:1] == ("look",) and layer.get(key) and key not in base:
            return [(*under, name) for name in replaced]
    return []


class Layers:
    """Sections and named entries merge key by key. Anything else is replaced whole."""

    def __init__(self, model: type[BaseModel], name: str) -> None:
        self.data: dict[Any, Any] = {}
        self.places = Places({(): name})
        self._model, self._new_names = model, NewNames()
        self._given: set[Keys] = set()  # in this layer

    def add_file(self, document: Document) -> None:
        self._merge(self.data, document.data, (), document.places, 0)
        self.end_layer()

    def add_setting(self, document: Document, path_length: int) -> None:
        """A `--set a.b.c=value`, whose path leads through `path_length` mappings."""
        self._merge(self.data, document.data, (), document.places, path_length)

    def end_layer(self) -> None:
        """A file is one layer, and all the settings together are another."""
        self._new_names.refuse_slips(self.places)
        self._new_names, self._given = NewNames(), set()

    def underlay(self, under: Keys, base: dict[Any, Any], written_at: Keys) -> None:
        """Put a copy of `base` beneath the mapping at `under`, as if it were an earlier layer."""
        holder = functools.reduce(operator.getitem, under[:-1], self.data)
        layer, holder[under[-1]] = holder[under[-1]], copy.deepcopy(base)
        for keys, line in list(self.places.lines.items()):
            if keys[: len(written_at)] == written_at:
                self.places.lines.setdefault((*under, *keys[len(written_at) :]), line)
        self._given = {(*under[:-1], key) for key in holder}
        self._merge(holder[under[-1]], layer, under, self.places, 0)

    def _merge(
        self, base: dict[Any, Any], layer: dict[Any, Any], under: Keys, places: Places, path: int
    ) -> None:
        given = {key for key, value in layer.items() if value is not None}
        ways = _alternatives(annotation_at(self._model, under), under)
        if any(way & given for way in ways):
            for key in (key for way in ways if not way & given for key in way):
                base.pop(key, None)
        self._given |= {(*under, key) for key in layer}
        self._drop(set(_outdated(layer, base, under)) - self._given)
        self._new_names.note(under, base, layer)
        for key, value in layer.items():
            keys = (*under, key)
            annotation = annotation_at(self._model, keys)
            named = get_origin(annotation) is dict
            if value is None and get_origin(annotation_at(self._model, under)) is dict:
                if key not in base and keys[0] != "renderer":
                    known = ", ".join(map(str, base)) or "none"
                    raise places.error(keys, f"is empty, but removes nothing; inherited: {known}")
                base.pop(key, None)
            elif value is None and keys[0] == "rig" and key in _OPTIONAL_IN_A_RIG:
                if key == "lidar" and base.get(key) is None and "camera" not in layer:
                    raise places.error(keys, "is empty, but removes nothing; write `lidar: {}`")
                base[key] = None
            elif value is None and key in _OPTIONAL_SECTIONS and _is_section(annotation):
                base.pop(key, None)
            elif value is None and (named or _is_section(annotation)):
                continue  # a heading with nothing under it
            elif isinstance(value, dict) and self._merges(keys, value, len(keys) <= path):
                if not isinstance(base.get(key), dict) or _is_distribution(keys, base[key]):
                    base[key] = self._default(keys) if len(keys) <= path or not named else {}
                self._note(keys, None, places)
                self._merge(base[key], value, keys, places, path)
            else:
                base[key] = value
                self._note(keys, value, places)

    def _drop(self, outdated: set[Keys]) -> None:
        for *parents, key in outdated:
            holder: Any = self.data
            for parent in parents:
                holder = holder.get(parent) if isinstance(holder, dict) else None
            if isinstance(holder, dict):
                holder.pop(key, None)

    def _merges(self, keys: Keys, value: dict[Any, Any], on_path: bool) -> bool:
        annotation = annotation_at(self._model, keys)
        if keys == ("splits",):
            return on_path
        if get_origin(annotation) is dict or keys[0] == "renderer":
            return bool(value) and not _is_distribution(keys, value)  # {} empties it
        return _is_section(annotation)

    def _default(self, keys: Keys) -> dict[Any, Any]:
        """What the schema gives a field that is left out, where that is a mapping."""
        fields = getattr(annotation_at(self._model, keys[:-1]), "model_fields", {})
        default = fields[keys[-1]].default if keys[-1] in fields else None
        return copy.deepcopy(default) if isinstance(default, dict) else {}

    def _note(self, keys: Keys, value: object, places: Places) -> None:
        self.places.lines[keys] = places.lines.get(keys, places.lines[()])
        if isinstance(value, dict):
            for key, inner in value.items():
                self._note((*keys, key), inner, places)


def _is_section(annotation: Any) -> bool:
    return hasattr(annotation, "model_fields") and annotation is not Distribution


def _alternatives(section: Any, under: Keys) -> list[set[str]]:
    if not _is_section(section):
        return []
    if issubclass(section, Place):
        return [{kind} for kind in section.KINDS]
    return _ALTERNATIVES.get(".".join(map(str, _in_section(under)[:2])), [])


def _is_distribution(keys: Keys, value: dict[Any, Any]) -> bool:
    """Among a plug-in's settings, which have no schema here, a distribution shows by its keys."""
    inside_plugin = keys[0] == "renderer" and len(keys) > 1
    return inside_plugin and any(kind in value for kind in get_args(Kind))
