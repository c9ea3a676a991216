"""Reads YAML into a pydantic model. Every error names the file, the line and the key."""

import difflib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from framegate.gate.errors import InputError
from framegate.renderer.data.lens import FAMILIES

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 50_000  # with aliases expanded

Keys = tuple[Any, ...]
Model = TypeVar("Model", bound=BaseModel)

_TAG = "tag:yaml.org,2002:"
_MOST_ERRORS = 10


@dataclass
class Places:
    """Where each key was written, as "file:line". The empty path is the file itself."""

    lines: dict[Keys, str] = field(default_factory=dict, compare=False)

    def describe(self, keys: Keys, problem: str) -> str:
        written = next(keys[:n] for n in range(len(keys), -1, -1) if keys[:n] in self.lines)
        return ": ".join(filter(None, [self.lines[written], ".".join(map(str, keys)), problem]))

    def error(self, keys: Keys, problem: str) -> InputError:
        return InputError(self.describe(keys, problem))

    def validate(self, model: type[Model], data: object, under: Keys = ()) -> Model:
        """`data`, which was written at the keys `under`, as a `model`."""
        problems = [
            self.describe(under + keys, "needs a number, not true or false")
            for keys in _flags(data, ())
            if annotation_at(model, keys) in (int, float)
        ]
        try:
            valid = model.model_validate(data)
        except ValidationError as error:
            problems += [self._explain(model, details, under) for details in error.errors()]
        if problems:
            raise InputError("\n".join(list(dict.fromkeys(problems))[:_MOST_ERRORS]))
        return valid

    def _explain(self, model: type[BaseModel], error: ErrorDetails, under: Keys) -> str:
        keys = tuple(key for key in error["loc"] if key != "[key]")
        problem = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            problem = _unknown_key(model, keys)
        elif error["type"] == "missing":
            problem = "is missing"
        elif error["type"] in ("model_type", "dict_type"):
            problem = f"needs `key: value` lines, not {error['input']!r:.60}"
        elif error["type"] != "value_error":
            problem = problem.removeprefix("Input ")
            problem = f"{problem[0].lower()}{problem[1:]}, not {error['input']!r:.60}"
        elif named := re.match(r"([\w.-]+)(: )?", problem):
            # A check on a whole section may begin its message with the key that is at fault.
            deeper = (*keys, *named[1].split("."))
            if under + deeper in self.lines:
                keys, problem = deeper, problem[named.end() :].strip()
        return self.describe(under + keys, problem)


@dataclass
class Document:
    """A YAML text as plain dicts, lists and scalars."""

    data: Any
    places: Places

    def validate(self, model: type[Model]) -> Model:
        return self.places.validate(model, self.data)


def read_yaml(path: Path) -> Document:
    """A file that holds one mapping."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_BYTES // 1024} kB")
    document = parse_yaml(text, str(path))
    if document.data is None:
        raise InputError(f"{path}:1: is empty")
    if not isinstance(document.data, dict):
        raise InputError(f"{path}:1: needs `key: value` lines")
    return document


@functools.lru_cache(maxsize=8)
def _nodes_of(text: bytes | str) -> tuple[Node, Any]:
    """And the version that it states. Kept, since most configs extend the same long one."""
    yaml = YAML(typ="safe", pure=True)
    return yaml.compose(text), yaml.version


def parse_yaml(text: bytes | str, name: str) -> Document:
    """YAML 1.2 with no tags but the core ones, so that reading it can run nothing."""
    yaml = YAML(typ="safe", pure=True)
    try:
        root, yaml.version = _nodes_of(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        begun = error.context_mark
        context = f" ({error.context}, line {begun.line + 1})" if error.context and begun else ""
        hint = "; indent with spaces" if "'\\t'" in str(error.problem) else ""
        if isinstance(text, bytes) and "\xa0".encode() in text:
            hint += "; the file holds no-break spaces, which YAML does not take for spaces"
        raise InputError(f"{name}:{mark.line + 1}: {error.problem}{context}{hint}") from None
    except ReaderError as error:
        problem = f"{error.reason} at position {error.position}"
        raise InputError(f"{name}: {problem}; save it as UTF-8 text") from None
    except RecursionError:
        raise InputError(f"{name}: is nested deeper than the limit of {MAX_DEPTH}") from None
    except (YAMLError, AssertionError, ValueError) as error:
        raise InputError(f"{name}: is not YAML: {error}") from None
    reader = _Reader(yaml, name)
    return Document(root and reader.value(root, (), 0), reader.places)


class _Reader:
    """Turns nodes into plain data, counting them so that aliases cannot blow it up."""

    def __init__(self, yaml: YAML, name: str) -> None:
        self.places = Places({(): name})
        self._yaml, self._name, self._values = yaml, name, 0

    def _line(self, node: Node) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def value(self, node: Node, keys: Keys, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self.places.error(keys[:1], f"expands to over the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise self.places.error(keys[:1], f"is nested deeper than the limit of {MAX_DEPTH}")
        kind = str(node.tag).removeprefix(_TAG)
        if isinstance(node, MappingNode) and kind == "map":
            return self._mapping(node, keys, depth)
        if isinstance(node, SequenceNode) and kind == "seq":
            self.places.lines |= {(*keys, n): self._line(item) for n, item in enumerate(node.value)}
            return [self.value(item, (*keys, n), depth + 1) for n, item in enumerate(node.value)]
        if isinstance(node, ScalarNode) and kind in ("str", "timestamp", "value"):
            return node.value
        if isinstance(node, ScalarNode) and kind in ("int", "float", "bool", "null"):
            try:
                return self._yaml.constructor.construct_object(node)
            except (ValueError, LookupError):
                raise self.places.error(keys, f"{node.value!r:.60} is no {kind}") from None
        raise self.places.error(keys, f"the tag {node.tag} is not allowed")

    def _mapping(self, node: MappingNode, keys: Keys, depth: int) -> dict[Any, Any]:
        inherited: dict[Any, Any] = {}
        own: dict[Any, Any] = {}
        lines: dict[Any, int] = {}
        for key_node, value_node in sorted(node.value, key=lambda pair: pair[0].value != "<<"):
            if key_node.tag == f"{_TAG}merge":
                parents = value_node.value if isinstance(value_node, SequenceNode) else [value_node]
                for parent in parents:
                    if not isinstance(parent, MappingNode):
                        raise InputError(f"{self._line(key_node)}: << takes mappings")
                    inherited = self.value(parent, keys, depth + 1) | inherited
                continue
            if not isinstance(key_node, ScalarNode):
                raise InputError(f"{self._line(key_node)}: a key must be a name or a number")
            key = self.value(key_node, keys, depth)
            self.places.lines[*keys, key] = self._line(key_node)
            if key in own:
                raise self.places.error((*keys, key), f"duplicate key, first on line {lines[key]}")
            lines[key] = key_node.start_mark.line + 1
            own[key] = self.value(value_node, (*keys, key), depth + 1)
        return inherited | own


def annotation_at(annotation: Any, keys: Keys) -> Any:
    """The type that a model declares at a path of keys, less any `| None`; None if unknown."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        options = [option for option in get_args(annotation) if option is not NoneType]
        if get_origin(annotation) is not Annotated and len(options) > 1:
            return None
        annotation = options[0]
    if not keys:
        return annotation
    if get_origin(annotation) in (dict, list):
        return annotation_at(get_args(annotation)[-1], keys[1:])
    declared = getattr(annotation, "model_fields", {}).get(keys[0])
    return declared and annotation_at(declared.annotation, keys[1:])


def _flags(data: object, keys: Keys) -> Iterator[Keys]:
    """Where `data` holds true or false, which pydantic would take for 1 or 0."""
    if isinstance(data, bool):
        yield keys
    elif isinstance(data, Mapping):
        for key, value in data.items():
            yield from _flags(value, (*keys, key))


def _keys_at(model: type[BaseModel], keys: Keys) -> list[str]:
    return list(getattr(annotation_at(model, keys), "model_fields", {}))


def _unknown_key(model: type[BaseModel], keys: Keys) -> str:
    known = _keys_at(model, keys[:-1])
    given = str(keys[-1]).lower()
    entry = keys[:2] if keys[0] == "rig" else ()
    for name in _keys_at(model, entry):  # a right key at the wrong indentation
        if given not in known and given in _keys_at(model, (*entry, name)):
            return f"unknown key; did you mean {'.'.join(map(str, (*entry, name, given)))}?"
    if keys[len(entry) :][:1] == ("camera",) and any(
        given in family.coefficients for family in FAMILIES.values()
    ):
        return "unknown key; write lens: {model: opencv, coefficients: [k1, k2, p1, p2, k3]}"
    with_unit = [name for name in known if name.startswith(f"{given}_")]
    if nearest := with_unit or difflib.get_close_matches(given, known, n=1, cutoff=0.5):
        return f"unknown key; did you mean {nearest[0]}?"
    return f"unknown key; the keys here are {', '.join(known)}" if known else "unknown key"
