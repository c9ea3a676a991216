"""Rewrites the reference tables of these pages from the source. Run by `make docs`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from framegate.factory.config.loading import Config, GateSection
from framegate.gate.clause import Clause, FrameClause
from framegate.gate.clauses import (
    FOR_ALL_FRAMES,
    OF_A_CAMERAS_PARTS,
    OF_CLIPS_AND_RIGS,
    OF_OPTIONAL_OUTPUTS,
    OF_REQUIREMENTS,
    WITH_A_RECORD,
    WITHOUT_A_RECORD,
)
from framegate.renderer.spec import (
    assets,
    camera,
    classes,
    clip,
    labels,
    lens,
    look,
    models,
    pictures,
    relations,
    requirements,
    rig,
    scene,
    sensor,
)
from framegate.renderer.spec.worlds import street

DOCS = Path(__file__).parent


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return " or ".join(map(str, get_args(field.annotation)))
    limits = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    if "names" in limits:
        names = limits["names"]
        return "drawn: " + ", ".join(map(str, names if isinstance(names, list) else ["a name"]))
    if limits:
        return f"drawn: {limits['low']:g} to {limits['high']:g}"
    ends = [getattr(rule, end, None) for end in ("ge", "gt", "le") for rule in field.metadata]
    numbers = [f"{end:,}".removesuffix(".0") for end in ends if end is not None]
    return " to ".join(numbers) if len(numbers) == 2 else ""


def _default(field: FieldInfo) -> str:
    text = "" if isinstance(field.default, BaseModel) else json.dumps(field.default, default=str)
    shown = not field.is_required() and text not in ("", "null") and len(text) < 50
    return f"`{text.replace(chr(34), '')}`" if shown else ""


def _keys(section: type[BaseModel], base: type[BaseModel] | None = None) -> str:
    """Those that it adds to its base."""
    fields = [
        (k, f) for k, f in section.model_fields.items() if not base or k not in base.model_fields
    ]
    rows = [(f"`{k}`", _default(f), _allowed(f), f.description) for k, f in fields if f.description]
    return _table(("Key", "Default", "Values", "Meaning"), rows)


def _clauses(clauses: Iterable[Clause]) -> str:
    def row(clause: Clause) -> tuple[str, ...]:
        value, unit, origin, statistical = clause.tolerance
        scope = "frame" if isinstance(clause, FrameClause) else "batch, run"
        limit = "one share" if statistical else f"{value:g} {unit}"
        return f"`{clause.name}`", scope, clause.statement, limit, origin

    return _table(
        ("Clause", "Scope", "What it holds", "Tolerance", "Its origin"), map(row, clauses)
    )


TABLES = {
    "run": _keys(Config),
    "gate": _keys(GateSection),
    "camera": _keys(camera.CameraSection),
    "lens": _keys(lens.LensSection),
    "calibration": _keys(camera.Calibration),
    "ego": _keys(camera.Ego),
    "clip": _keys(clip.ClipSection),
    "mount": _keys(rig.Mount),
    "lidar": _keys(rig.Lidar),
    "scene": _keys(scene.SceneSection),
    "population": _keys(scene.Population),
    **{world: _keys(scene.scene_section_of(world), scene.SceneSection) for world in scene.WORLDS},
    **{
        f"{world} population": _keys(scene.scene_section_of(world).POPULATION, scene.Population)
        for world in scene.WORLDS
    },
    "place": _keys(relations.Place),
    "street place": _keys(street.StreetPlace, relations.Place),
    "requirement": _keys(requirements.Requirement),
    "models": ", ".join(f"`{name}`" for name in models.MODELS) + "\n",
    "asset": _keys(assets.Asset),
    "class": _keys(classes.Class),
    "look": _keys(look.LookSection),
    "light": _keys(look.Light),
    "paints": _table(
        ("Paint", "What it covers"), [(f"`{name}`", row[-1]) for name, row in look.PAINTS.items()]
    ),
    "paint": _keys(look.Paint),
    "photos": _keys(pictures.Photos),
    "sensor": _keys(sensor.SensorSection),
    "labels": _keys(labels.LabelsSection),
    "all frames": _clauses(FOR_ALL_FRAMES),
    "with a record": _clauses(WITH_A_RECORD),
    "of a camera's parts": _clauses(OF_A_CAMERAS_PARTS.values()),
    "of requirements": _clauses(OF_REQUIREMENTS),
    "of clips and rigs": _clauses(c for own in OF_CLIPS_AND_RIGS.values() for c in own),
    "without a record": _clauses(WITHOUT_A_RECORD),
    "of optional outputs": _clauses(c for own in OF_OPTIONAL_OUTPUTS.values() for c in own),
}


def filled(page: str) -> str:
    marked = re.compile(r"(<!-- table: (.*) -->\n)(?s:.*?)(<!-- end -->)")
    return marked.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]}\n{found[3]}", page)


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(filled(path.read_text(encoding="utf-8")), encoding="utf-8")
