"""A config: the program, and how many frames of it to make and how to split them."""

import copy
import functools
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr, ValidationInfo, create_model, field_validator

from framegate.factory.config.identity import identity_of
from framegate.factory.config.merging import Layers
from framegate.factory.config.paths import file_holders, sensor_file_holders
from framegate.factory.config.sensors import complete_sensors, nest_lidar_keys
from framegate.factory.config.yamlfile import Document, Places, parse_yaml, read_yaml
from framegate.factory.store.spec import MAX_BATCH_SIZE, MAX_FRAMES, SplitName
from framegate.gate.errors import InputError
from framegate.renderer.data.numbering import Numbering
from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.scene import DEFAULT_WORLD, SceneSection, scene_section_of

BUNDLED = Path(__file__).parents[2] / "configs"
MAX_FILES = 32  # in one chain of `extends`
_SEED_DIGITS = 13  # in hexadecimal; a reader of JSON that has only doubles keeps them all


class GateSection(Section):
    """How much the audits look at. Tolerances are in the protocol."""

    replay_rows: int = Field(
        default=29,
        ge=29,
        le=MAX_BATCH_SIZE,
        description="How many rows of each batch are made again.",
    )


class Config(Program):
    """A program and the settings of a run."""

    extends: None = Field(None, exclude=True, description="A file or bundled name, or a list.")
    seed: int = Field(
        0, ge=0, lt=2**64, description="Decides the scenes. If left out, it follows from the rest."
    )
    frames: int = Field(
        1000,
        ge=1,
        le=MAX_FRAMES,
        description="How many, with siblings and steps; rounded up to whole clips.",
    )
    siblings: int = Field(
        1, ge=1, le=10_000, description="How many frames, or clips, share each scene."
    )
    batch_size: int = Field(
        256, ge=1, le=MAX_BATCH_SIZE, description="How many frames are gated and released at once."
    )
    splits: dict[SplitName, float] = Field(
        {"train": 0.8, "test": 0.2}, max_length=32, description="Each name's share of the scenes."
    )
    protocol: str | None = Field(None, description="A frozen protocol's file; else the built-in.")
    licence: str | None = Field(
        None, min_length=1, max_length=500, description="For the datasheet, such as CC-BY-4.0."
    )
    gate: GateSection = GateSection()

    _places: Places = PrivateAttr(default_factory=lambda: Places({(): "the config"}))
    _seed_is_derived: bool = PrivateAttr(False)
    _rounded_from: int | None = PrivateAttr(None)

    @field_validator("splits")
    @classmethod
    def _whole_run(cls, splits: dict[str, float]) -> dict[str, float]:
        if reserved := set(splits) & {"manifest", "all"}:
            raise ValueError(f"{min(reserved)} is a reserved name")
        if negative := [name for name, share in splits.items() if share < 0]:
            raise ValueError(f"{negative[0]} must be 0 or more")
        if abs((total := math.fsum(splits.values())) - 1) > 1e-6:
            raise ValueError(f"the fractions sum to {total:g}, not 1")
        return dict(sorted(splits.items()))

    @field_validator("frames", "batch_size")
    @classmethod
    def _of_whole_clips(cls, frames: int, info: ValidationInfo) -> int:
        """Rounded up."""
        steps = clip.length if (clip := info.data.get("clip")) else 1
        return (
            min(
                -(-frames // steps),
                (MAX_FRAMES if info.field_name == "frames" else MAX_BATCH_SIZE) // steps,
            )
            * steps
        )

    @property
    def program(self) -> Program:
        return Program(**{name: getattr(self, name) for name in Program.model_fields})

    @property
    def numbering(self) -> Numbering:
        return Numbering(self.siblings, self.steps)

    @property
    def places(self) -> Places:
        """Where each key was written, for errors that are found after loading."""
        return self._places

    @property
    def seed_is_derived(self) -> bool:
        """Whether nobody wrote its seed, which then changes with every edit."""
        return self._seed_is_derived

    @property
    def rounded_from(self) -> int | None:
        """The `frames` that were written, if they are no whole number of clips."""
        return self._rounded_from


def bundled_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.yaml"), key=lambda p: p.stem)}


def load_config(
    source: str | os.PathLike[str],
    overrides: Sequence[str] | Mapping[str, Any] = (),
    *,
    frames: int | None = None,
    seed: int | None = None,
) -> Config:
    """Read a file or a bundled name, with overrides as `["a.b=value"]` or `{"a.b": value}`.

    A seed that is written in this very file or in an override is the run's. Otherwise the run's is
    a hash of the config, an inherited seed included, so that no other config has its scenes.
    """
    path = _find(os.fspath(source), Path())
    if path is None:
        raise InputError(f"{source}: {_no_such_config()}")
    documents = _lineage(path, (), [])
    if isinstance(overrides, Mapping):
        settings = [(key, value, f"override {key}") for key, value in overrides.items()]
    else:
        settings = [parse_setting(text) for text in overrides]
    options = {"frames": frames, "seed": seed}
    settings += [(key, value, f"--{key}") for key, value in options.items() if value is not None]
    given = [(_as_document(*setting), setting[0].count(".")) for setting in settings]
    schema = _schema_for([*documents, *(document for document, _ in given)])
    layers = Layers(schema, str(path))
    for document in documents:
        layers.add_file(document)
    for document, path_length in given:
        layers.add_setting(document, path_length)
    layers.end_layer()
    written = "seed" in documents[-1].data or any(key == "seed" for key, _, _ in settings)
    if layers.data.get("seed") is None:
        layers.data["seed"], written = 0, False
    complete_sensors(layers)
    config = Config(**dict(layers.places.validate(schema, layers.data)))
    config._places = layers.places
    if (asked := int(float(layers.data.get("frames", config.frames)))) != config.frames:
        config._rounded_from = asked
    if config.scene.assets:
        # It imports numba, which is slow.
        from framegate.factory.assets.importing import load_assets

        config = load_assets(config, layers.places)
    if config.look.pictures():
        from framegate.factory.pictures.loading import load_pictures

        config = load_pictures(config, layers.places)
    if not written:
        config = config.model_copy(update={"seed": int(identity_of(config)[:_SEED_DIGITS], 16)})
        config._seed_is_derived = True
    return config


def as_config(
    config: Config | str | os.PathLike[str], frames: int | None = None, seed: int | None = None
) -> Config:
    """A config that may be loaded already, with another length or seed."""
    if not isinstance(config, Config):
        return load_config(config, frames=frames, seed=seed)
    changes = {key: v for key, v in {"frames": frames, "seed": seed}.items() if v is not None}
    changed = config.places.validate(Config, dict(config) | changes)
    changed._places = config.places
    changed._seed_is_derived = config.seed_is_derived and seed is None
    return changed


def _as_document(key: str, value: Any, place: str) -> Document:
    value = copy.deepcopy(value)  # later settings are merged into it
    for part in reversed(key.split(".")):
        value = {part: value}
    return _normalised(Document(value, Places({(): place})), Path())


def _schema_for(documents: Sequence[Document]) -> type[Config]:
    """With the `scene` of the last world that is named, which guides merging and the messages."""
    section = scene_section_of(DEFAULT_WORLD)
    for document in documents:
        scene = document.data.get("scene")
        if isinstance(scene, dict) and "world" in scene:
            try:
                section = scene_section_of(scene["world"])
            except ValueError as error:
                raise document.places.error(("scene", "world"), str(error)) from None
    return _with_scene(section)


@functools.cache
def _with_scene(section: type[SceneSection]) -> type[Config]:
    return create_model("Config", __base__=Config, scene=(section, {}))


def parse_setting(text: str) -> tuple[str, Any, str]:
    key, equals, value = text.partition("=")
    place = f"--set {text:.80}"
    if not equals or not all(key.strip().split(".")):
        raise InputError(f"{place}: write it as key=value, such as sensor.blur_px=0.8")
    return key.strip(), parse_yaml(value, place).data, place


def _find(name: str, folder: Path) -> Path | None:
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises on an unknown user)
    is_file = os.path.exists(path) and not path.is_dir()  # noqa: PTH110 (and on a long name)
    return path if is_file else bundled_configs().get(name)


def _no_such_config() -> str:
    return f"is no file, nor one of the bundled configs ({', '.join(bundled_configs())})"


def _lineage(path: Path, children: tuple[Path, ...], read: list[Path]) -> list[Document]:
    """The files that `path` extends, oldest first, and then itself."""
    document = read_yaml(path)
    read.append(path)
    parents = document.data.pop("extends", None) or []
    documents = []
    for name in parents if isinstance(parents, list) else [parents]:
        parent = _find(name, path.parent) if isinstance(name, str) else None
        if parent is None:
            raise document.places.error(("extends",), f"{name!r} {_no_such_config()}")
        chain = (*children, path)
        if any(parent.samefile(child) for child in chain):
            cycle = " -> ".join(map(str, (*chain, parent)))
            raise document.places.error(("extends",), f"makes a cycle: {cycle}")
        if len(read) >= MAX_FILES:
            raise document.places.error(("extends",), f"is past the limit of {MAX_FILES} files")
        documents += _lineage(parent, chain, read)
    return [*documents, _normalised(document, path.parent)]


def _normalised(document: Document, folder: Path) -> Document:
    """Spell `licence` and lidars one way, and make paths absolute from the file's own folder."""
    data, lines = document.data, document.places.lines
    if "license" in data:
        if "licence" in data:
            raise document.places.error(("license",), "duplicate key: licence is given too")
        data["licence"], lines["licence",] = data.pop("license"), lines.get(("license",), lines[()])
    nest_lidar_keys(document)
    holders = [(holder, "file") for holder in file_holders(data)]
    for holder, key in [(data, "protocol"), *holders, *sensor_file_holders(data)]:
        if isinstance(holder.get(key), str):
            holder[key] = str((folder / os.path.expanduser(holder[key])).absolute())  # noqa: PTH111
    return document
